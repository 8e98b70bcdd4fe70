# %% [markdown]
# ## The field's own benchmarks
#
# These programs are unmodified, and each kernel runs the same bytes. `cnw matrix` runs them all.
#
# ### HPC Challenge
#
# A job gives figures only if it passed HPCC's own checks. These problems are small enough to fit
# in the caches, so their rates mostly count instructions and messages. The section on fidelity has
# a larger one.

# %%
from IPython.display import display

from cnw.analysis.lineups import exhibits
from cnw.results.catalogue import HPCC_TESTS

display(*exhibits("hpcc", "HPCC", {"rate": "all", "bandwidth": "all"}, "|".join(HPCC_TESTS)))

# %% [markdown]
# ### OSU, IMB and NetPIPE

# %%
shown = {"time": "smallest", "message_rate": "smallest", "bandwidth": "largest"}
display(*exhibits("osu", "OSU Micro-Benchmarks", shown))
shown = {"time": "smallest", "time_max": "smallest", "bandwidth": "largest"}
display(*exhibits("imb", "IMB-MPI1: time is the ranks' mean, and time max the slowest's", shown))
display(*exhibits("npmpi", "NetPIPE", {"time": "smallest", "bandwidth": "largest"}))
