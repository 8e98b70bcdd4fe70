# %% [markdown]
# ## STREAM and IOR
#
# The 2008 report found that four ranks on a node kept 30.7% of STREAM's rate. The node model's
# bus is calibrated on HPCC's STREAM, so our agreement here is no prediction.

# %%
from IPython.display import display

from cnw.analysis import papers, views
from cnw.analysis.lineups import exhibits
from cnw.results.latest import read_latest

beside = {"Utilization in 2008": lambda _: papers.quoted("utilization", benchmark="stream")}
ours = read_latest(["streams"]).rows
views.utilization(ours, "stream", "STREAM, for four ranks together", None, beside, "streams")

# %% [markdown]
# IOR measures yod's I/O service, and on Linux its FUSE client too. It says nothing of a parallel
# file system, and the papers print no figure for it. A write is timed through `fsync`, and a rank
# reads and compares what another node wrote. IOR times that comparison, and so understates reads.
# Our `iobench`, for a machine without IOR, leaves it out of the time.

# %%
display(*exhibits("ior", "IOR, on yod's I/O service", {"bandwidth": "all"}))
display(*exhibits("iobench", "iobench, on yod's I/O service", {"bandwidth": "all"}))
