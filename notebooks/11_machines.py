# %% [markdown]
# ## Machines and nodes
#
# The machine file `jaguar` has nodes of both generations. These jobs are in VN2.

# %%
from cnw.analysis import variants
from cnw.results.latest import read_latest

ours = read_latest(["generations", "allocation"]).rows
variants.generations(ours)

# %% [markdown]
# Here four ranks in SN have four of 16 nodes, as close together as can be or as far apart.

# %%
variants.allocation(ours)
