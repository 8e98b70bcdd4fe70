# %% [markdown]
# ## Noise
#
# `selfish` reads the cycle counter in a tight loop. A gap of more than a microsecond is a detour:
# time that something else took from the program. Each dot is one detour. The 2008 report found
# 250 a second on Compute Node Linux, and 10 a second on Catamount, which still had a tick.

# %%
from cnw.analysis.plots import noise_plot
from cnw.results.reader import read_latest

ours = read_latest(["selfish"]).rows
noise_plot(ours, "simulated", "noise-exact", "Detours on one core, by the exact clock")

# %% [markdown]
# The wall clock also sees every moment that the host takes from the emulator. To tell the
# kernel's noise from the host's, read the interrupt counts in the overview.

# %%
noise_plot(ours, "measured", "noise-wall", "Detours on four ranks, by the wall clock")
