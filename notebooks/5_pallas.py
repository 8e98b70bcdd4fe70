# %% [markdown]
# ## Pallas
#
# Lines are medians and bands their 95% intervals, which by the exact clock need six seeds. Lower is
# better, except for bandwidth. Empty messages and Barrier have no place on a logarithmic axis, and
# are in the tables above.

# %%
from cnw.analysis import papers
from cnw.analysis.plots import pallas_curves
from cnw.results.reader import read_latest
from cnw.results.schema import PALLAS_TESTS

ours = read_latest(["pallas"]).rows
transfers = ["pingpong", "pingping", "sendrecv", "exchange"]
pallas_curves(ours, transfers, "pallas-transfers", "Point-to-point transfers")

# %%
collectives = ["bcast", "reduce", "allreduce", "allgather", "alltoall"]
pallas_curves(ours, collectives, "pallas-collectives", "Collectives on four ranks")

# %% [markdown]
# For their shape, here are the curves that the 2008 report tabulates in its section 5.2.1.

# %%
published = papers.section(papers.PALLAS).query("ranks == 4")
pallas_curves(published, PALLAS_TESTS, "published-pallas", "Four ranks on the XT4, 2008")
