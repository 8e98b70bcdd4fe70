# %% [markdown]
# ## NetPIPE
#
# Portals' put and get, and MPI on top of them, between two nodes, as in figures 4 to 7 of the 2005
# paper. Latency is half a round trip. A stream of puts overlaps its messages, but each get waits
# for the one before. Two-way bandwidth is the sum of both directions.
#
# Up to 32 bytes ride in a message's header. Beyond that GP takes a second interrupt, and a get
# keeps its source until the reply has arrived. Above 16 KB an MPI send waits for an
# acknowledgement.
#
# `cnw reframe -r netpipe` makes a run for this section, and `cnw survey` does not. Add
# `-S machine=xt3 -S executable_opts=--max-bytes=8M` for the paper's machine and sizes.

# %%
from IPython.display import display

from cnw.analysis import netpipe, netpipe_plots
from cnw.results.latest import read_latest
from cnw.results.reader import read_published

ours = read_latest(["netpipe"])
display(netpipe.table(ours.rows, read_published(), "netpipe", "Two ranks on two nodes"))

# %%
if len(ours.rows):
    display(*netpipe_plots.plots(ours.rows))
