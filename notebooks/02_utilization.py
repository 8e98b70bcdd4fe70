# %% [markdown]
# ## Utilization
#
# How much of each core do four ranks use when they share a node, against a node each? It is SN's
# time over VN4's, or VN4's rate over SN's, and four times that is the cores effectively used.
# Above 100%, sharing a node helped, as it does when messages no longer cross the network.
#
# By the exact clock the ranks contend for the node model's shared cache and memory bus. **The wall
# clock cannot show this under emulation**: nodes in SN all run on one host, and so share its memory
# bus just as the ranks of one node do. HPCC is `hpcc_large` here, if that was run.

# %%
from cnw.analysis import applications, papers, variants, views
from cnw.results.latest import read_latest

ours = read_latest([*applications.CHECKS, applications.LARGE_HPCC]).rows
applications.utilization(applications.with_large_hpcc(ours))

# %%
ours = read_latest(["pallas", "streams"]).rows
views.utilization(
    ours, "utilization", "Cores effectively used by the micro-benchmarks", views.HEADLINES
)

# %% [markdown]
# Real cores can show it. As in Worley's paper, one copy of a program runs alone on the host, and
# then with a copy on every other core.

# %%
variants.copies(read_latest(["copies"], on_host=True).rows)

# %% [markdown]
# The same functions, given the measurements of the 2008 report's section 4.1.3, recompute its
# summary. The report does not name its cases: CTH is `shaped4`, POP is `tmpfs`, and PARTISN is
# the mean of six (erratum 9).

# %%
papers.utilization_summary()

# %%
published = papers.section(papers.UTILIZATION)
views.utilization(published, "published-utilization", "Four quad-core XT4 nodes, 2008")
