# %% [markdown]
# ## Noise
#
# `selfish` reads the cycle counter in a tight loop. A gap of more than 100 ns by the exact clock,
# or 1 us by the wall clock, is a detour: time that something else took from the program. Each dot
# is one detour. The 2008 report found 250 a second on Compute Node Linux, and 10 a second on
# Catamount, which still had a tick. The wall clock also sees every moment that the host takes from
# the emulator; the interrupt counts in the overview tell the kernel's noise from the host's.

# %%
from IPython.display import display

from cnw.analysis.lineups import exhibits
from cnw.analysis.noise_plots import distribution_plot, noise_plot, spectrum_plot
from cnw.results.catalogue import BUSY_CASES, QUIET_CASES
from cnw.results.latest import read_latest

ours = read_latest(["selfish"]).rows
noise_plot(ours, QUIET_CASES, "noise-quiet", "Detours on a quiet network")

# %%
distribution_plot(ours, "noise-distribution", "The lengths of detours on a quiet network")

# %% [markdown]
# Now a rank on another node sends to every rank of a full node, into receives that were posted
# beforehand. In GP each message interrupts core 0, whoever it is for. In AP the NIC delivers it.

# %%
noise_plot(ours, BUSY_CASES, "noise-busy", "Detours under incoming messages")

# %% [markdown]
# `ftq` counts work in fixed intervals, and `fwq` times fixed work. The tables have the median core.
# In the spectrum of `ftq`'s counts, a periodic detour is a line at its frequency, with harmonics.
# A core with no disturbance is grey: its faint lines are the rounding of whole counts.

# %%
shown = {"disturbance_rate": "all", "time_lost": "all"}
display(*exhibits("ftq", "Noise in fixed intervals", shown))
display(*exhibits("fwq", "Noise in fixed work", shown))
display(spectrum_plot(read_latest(["ftq"]).rows, "spectrum", "The spectrum of noise, by core"))
