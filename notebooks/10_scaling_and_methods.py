# %% [markdown]
# ## Scaling and methods
#
# Brightwell, Underwood and Vaughan (2006) asked what Red Storm gained from a second core in each
# socket. Efficiency is one rank's time over that of many, for the same work on each rank.

# %%
from IPython.display import display

from cnw.analysis import scaling, variants
from cnw.results.latest import read_latest

ours = read_latest(scaling.CHECKS).rows
display(scaling.efficiency_plot(ours), scaling.efficiency(ours), scaling.gain_per_socket(ours))

# %% [markdown]
# Worley's gains came on thousands of cores, where sums and remapping took much of the time. These
# jobs have eight ranks.

# %%
ours = read_latest(list(variants.CHANGES)).rows
display(variants.methods(ours, "pop_options", "The POP proxy's options"))
display(variants.methods(ours, "cam_options", "The CAM proxy's options"))
display(variants.methods(ours, "pop_flags", "The POP proxy's compiler flags"))
display(variants.methods(ours, "pstswm_flags", "The PSTSWM proxy's compiler flags"))
