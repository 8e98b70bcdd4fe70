# %% [markdown]
# ## Overlap, collectives and traps
#
# Overlap is the share of a transfer's time that is hidden while its receiver computes, outside MPI.
# An expected message finds its receive posted, and an unexpected one came first. `rendezvous` is
# MPICH's own protocol for long messages, which yod does not use unless asked to.

# %%
from IPython.display import display

from cnw.analysis.lineups import exhibits

display(*exhibits("overlap", "Overlap", {"overlap": "all", "time": "largest"}))

# %% [markdown]
# With `MPI_COLL_OPT_ON` the collectives are `node-aware`: one rank of each node uses the network.

# %%
title = "Collectives, with MPI_COLL_OPT_ON and without"
display(*exhibits("collectives", title, {"time": "ends"}))

# %% [markdown]
# On the XT3 a null trap took about 75 ns, and an interrupt at least 2 us (Brightwell and others,
# 2005). The node model is calibrated so that CNW's take as long, and Linux pays the same for the
# hardware.

# %%
display(*exhibits("oscost", "Traps, interrupts and first touches", {"time": "all"}))
