# %% [markdown]
# ## Pallas
#
# These are the tests of the 2008 report's section 5.2.1. Lower is better, except for bandwidth.

# %%
from IPython.display import display

from cnw.analysis import pallas, papers
from cnw.analysis.plots import pallas_curves
from cnw.results.catalogue import PALLAS_OF_PAPERS, PALLAS_TESTS
from cnw.results.latest import read_latest

ours = read_latest(pallas.CHECKS).rows
display(*(pallas.table(ours, test) for test in PALLAS_OF_PAPERS))

# %% [markdown]
# Lines are medians, and bands their intervals. Empty messages and Barrier have no place on a
# logarithmic axis.

# %%
four, sixteen = (ours[ours["benchmark"] == check] for check in pallas.CHECKS)
transfers = ["pingpong", "pingping", "sendrecv", "exchange"]
pallas_curves(four, transfers, "pallas-transfers", "Point-to-point transfers")

# %%
collectives = ["bcast", "reduce", "allreduce", "allgather", "alltoall"]
pallas_curves(four, collectives, "pallas-collectives", "Collectives on four ranks")

# %%
pallas_curves(sixteen, collectives, "pallas-sixteen", "Collectives on 16 ranks", "pallas16")

# %%
published = papers.section(papers.PALLAS).query("ranks == 4")
pallas_curves(published, PALLAS_TESTS, "published-pallas", "Four ranks on the XT4, 2008")
