# %% [markdown]
# ## This host
#
# `cnw reframe -r NAME --system host` runs a check on this machine's own Linux, on real cores.
# Nothing here is set against CNW, since no ratio mixes two clocks.

# %%
from IPython.display import display

from cnw.analysis import lineups, overview
from cnw.results.latest import read_latest

ours = read_latest(None, on_host=True)
display(*overview.sources(ours)[len(ours.unreadable) :], lineups.of_host(ours.rows))
