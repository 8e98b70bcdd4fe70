# %% [markdown]
# ## At large scale
#
# These are published, and we have measured nothing of such a size. LSMS on CNW was a debugging
# build, and so is not comparable.

# %%
from cnw.analysis import papers, views

jaguar = papers.section("table1").query("not note.str.contains('not comparable')")
views.side_by_side(jaguar, "published-jaguar", "Applications on Jaguar, 2008")

# %%
red_storm = papers.section("table2", "vaughan2008")
views.side_by_side(red_storm, "published-red-storm", "HPCC on Red Storm, 2008")
