# %% [markdown]
# ## Utilization
#
# How much of each core do four ranks use when they share a node, against a node each? It is SN's
# time over VN4's, or VN4's rate over SN's, and four times that is the cores effectively used.
# Above 100%, sharing a node helped, as it does when messages no longer cross the network.
# The exact clock has no memory bus for ranks to contend for, and by the wall clock emulated nodes
# share the host's in every mode.

# %%
from cnw.analysis import applications, papers, views
from cnw.results.latest import read_latest

applications.utilization(read_latest(applications.CHECKS).rows)

# %%
ours = read_latest(["pallas", "streams"]).rows
views.utilization(
    ours, "utilization", "Cores effectively used by the micro-benchmarks", views.HEADLINES
)

# %% [markdown]
# The same functions, given the measurements of the 2008 report's section 4.1.3, recompute its
# summary. The report does not name its cases: CTH is `shaped4`, POP is `tmpfs`, and PARTISN is
# the mean of six (erratum 9).

# %%
papers.utilization_summary()

# %%
published = papers.section(papers.UTILIZATION)
views.utilization(published, "published-utilization", "Four quad-core XT4 nodes, 2008")
