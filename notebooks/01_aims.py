# %% [markdown]
# ## Aims
#
# `docs/figures.md` has a profile of both sides for each, and says why any is missed.

# %%
from cnw.analysis import aims, arrangements
from cnw.results.latest import read_latest

latest = read_latest([*aims.CHECKS, "spare_core"])
ours = latest.rows
aims.table(ours, latest.runs)

# %% [markdown]
# cnl-tuned's MPI shares memory within a node. `yod -shm` lets CNW's do so too.

# %%
arrangements.table(ours, "sharing", "A full node, with and without shared memory")

# %% [markdown]
# Here the node has five cores, and no rank has core 0, which takes every kernel's interrupts.

# %%
arrangements.table(ours, "spare_core", "A node with a core to spare")
