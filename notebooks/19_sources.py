# %% [markdown]
# ## Errata and sources
#
# Our functions recompute each figure that the papers derive from numbers that they print.

# %%
from cnw.analysis import recomputed

recomputed.errata()

# %% [markdown]
# | Key | Source |
# |---|---|
# | sandia2008 | Sandia's report of the XT4 Catamount Light Weight Kernel Risk Mitigation Project |
# | vaughan2008 | Vaughan, Van Dyke and Kelly, Cray User Group, 2008 |
# | worley2007 | Worley, "Comparison of Cray XT3 and XT4 Scalability", 2007 |
# | brightwell2006 | Brightwell, Underwood and Vaughan, on Red Storm's upgrade |
# | brightwell2005 | Brightwell, Hudson, Pedretti, Riesen and Underwood, IEEE Cluster, 2005 |
#
# `results/published/README.md` has the full credits, and the errata that are not sums. The
# notebooks in `notebooks/` made this page.
