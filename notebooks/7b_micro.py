# %% [markdown]
# ## Overlap and collectives
#
# Overlap is the share of a transfer's time that is hidden while its receiver computes, outside MPI.
# An expected message finds its receive posted, and an unexpected one came first. `rendezvous` is
# MPICH's own protocol for long messages, which yod does not use unless asked to.

# %%
from IPython.display import display

from cnw.analysis.lineups import exhibits
from cnw.analysis.plots import spectrum_plot
from cnw.results.reader import read_latest

display(*exhibits("overlap", "Overlap", {"overlap": "all", "time": "largest"}))

# %% [markdown]
# With `MPI_COLL_OPT_ON` the collectives are `node-aware`: one rank of each node uses the network.

# %%
title = "Collectives, with MPI_COLL_OPT_ON and without"
display(*exhibits("collectives", title, {"time": "ends"}))

# %% [markdown]
# ## Protocols, BLAS and the kernels' costs
#
# The first three follow Worley's comparison of the XT3 and XT4 (2007).

# %%
shown = {"time": "smallest", "bandwidth": "largest"}
display(*exhibits("commtest", "One pair and many", shown, ".*-bidirectional-isend-irecv"))
display(*exhibits("halo", "The halo exchange, by placement and protocol", {"time": "smallest"}))
display(*exhibits("dgemm", "The largest matrix product, for each copy", {"rate": "all"}, ""))
display(*exhibits("oscost", "Traps, interrupts and first touches", {"time": "all"}))

# %% [markdown]
# `ftq` counts work in fixed intervals, and `fwq` times fixed work. These are the median core's.

# %%
shown = {"disturbance_rate": "all", "time_lost": "all"}
display(*exhibits("ftq", "Noise in fixed intervals", shown))
display(*exhibits("fwq", "Noise in fixed work", shown))

# %% [markdown]
# In the spectrum of `ftq`'s counts, a periodic detour is a line at its frequency, with harmonics.

# %%
display(spectrum_plot(read_latest(["ftq"]).rows, "spectrum", "The spectrum of noise, by core"))
