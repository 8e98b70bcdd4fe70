# %% [markdown]
# ## Projected to 100,000 nodes
#
# `cnw project` replays a proxy's measured phases on every node of a large machine, with the
# kernel's measured message costs and noise. **Nothing here has run at these sizes.** Each point is
# a mean.
#
# The stars are Red Storm's, where CNW was 9.8% ahead for CTH and 49% for PARTISN on 8,192 nodes in
# SN. There CNW had large pages and CNL small ones, as here. But CNW's jobs were scattered and CNL's
# compact, the problems were far larger than ours, and that Linux was of 2008.
#
# Where our CTH meets its star, that is chance. Its lead is there on two nodes and is gone against
# `cnl-tuned`, which points to page size and not to noise. Our Linux's ticks take a few
# microseconds, which is far too little to give PARTISN's 49%.

# %%
from IPython.display import display

from cnw.analysis import projected
from cnw.projection import curves, validation
from cnw.results.latest import read_latest

ours = read_latest([curves.BENCHMARK]).rows
display(*projected.kernels(ours))

# %% [markdown]
# ### Equal noise at different frequencies
#
# By default each of these takes 2.5% of every core. Short, frequent detours cost little more than
# that. Long, rare ones cost far more on many nodes, since some node is always in one, and each sum
# or exchange waits for it.

# %%
projected.noises(ours)

# %% [markdown]
# ### Validation
#
# The first table holds the simulation to a closed form. In the second, small problems ran on 2 to
# 32 nodes with `yod -noise`. Their projections know only the phases of one job on four nodes, the
# message costs, and the noise as `selfish` saw it.

# %%
projected.barrier()

# %%
latest = read_latest([validation.CHECK])
projected.trials(latest.runs[-1] if len(latest.rows) else None)
