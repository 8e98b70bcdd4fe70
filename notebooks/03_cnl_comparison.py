# %% [markdown]
# ## CNW against Linux
#
# The speed-up is Linux's time over CNW's, or CNW's rate over Linux's, and the improvement is that
# less 1. Each kernel has its usual pages, as in the papers: 4 KB on cnl, and 2 MB on the others.
#
# **At the short size HPCC fits in the caches**, and some of its tests last only microseconds. Its
# rows then say little about memory, and one interrupt or page fault can move them.

# %%
from cnw.analysis import applications, papers, views
from cnw.results.latest import read_latest

ours = read_latest(applications.CHECKS).rows
applications.mean_improvements(ours)

# %%
applications.cnl_comparison(ours)

# %% [markdown]
# Here times are for one operation, on the rank that took longest, and memory bandwidth is for all
# ranks together.

# %%
ours = read_latest(["pallas", "streams"]).rows
views.side_by_side(ours, "cnl-comparison", "The micro-benchmarks on four ranks", views.EVERY_TEST)

# %% [markdown]
# The same functions, given the measurements of the 2008 report's section 4.1.4, recompute its
# comparison. VH1 failed on CNL. The report's PARTISN figures differ from those of its companion
# paper (erratum 3 in `results/published/README.md`).

# %%
published = papers.section(papers.CNL_COMPARISON)
views.side_by_side(published, "published-cnl-comparison", "Four quad-core XT4 nodes, 2008")
