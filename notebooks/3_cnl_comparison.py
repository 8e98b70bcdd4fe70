# %% [markdown]
# ## CNW against Linux
#
# The speed-up is Linux's time over CNW's, or CNW's rate over Linux's. Times are for one
# operation, on the rank that took longest; memory bandwidth is for all ranks together.

# %%
from cnw.analysis import papers, views
from cnw.results.reader import read_latest

ours = read_latest(["pallas", "streams"]).rows
views.side_by_side(ours, "cnl-comparison", "Our runs, four ranks", views.EVERY_TEST)

# %% [markdown]
# The same functions, given the measurements of the 2008 report's section 4.1.4, recompute its
# comparison. VH1 failed on CNL. The report's PARTISN figures differ from those of its companion
# paper (erratum 3 in `results/published/README.md`).

# %%
papers.mean_improvements()

# %%
published = papers.section(papers.CNL_COMPARISON)
views.side_by_side(published, "published-cnl-comparison", "Four quad-core XT4 nodes, 2008")
