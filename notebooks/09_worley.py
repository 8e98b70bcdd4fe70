# %% [markdown]
# ## HALO, COMMTEST, DGEMM and PSTSWM
#
# These follow Worley's comparison of the XT3 and XT4 (2007), most of whose figures are graphs.
# He found HALO twice as slow in VN as in SN for small halos, and 1.6 times for large ones.

# %%
from IPython.display import display

from cnw.analysis import variants, worley
from cnw.analysis.lineups import exhibits
from cnw.results.latest import read_latest

ours = read_latest(["halo", "commtest", "dgemm", "pstswm_sizes"]).rows
display(worley.halo_plot(ours))
display(*exhibits("halo", "The halo exchange, by placement and protocol", {"time": "smallest"}))

# %%
display(worley.commtest_plot(ours), worley.commtest_pairs(ours))
shown = {"time": "smallest", "bandwidth": "largest"}
display(*exhibits("commtest", "One pair and many", shown, ".*-bidirectional-isend-irecv"))

# %%
display(worley.dgemm_plot(ours), worley.dgemm_table(ours))

# %%
display(worley.pstswm_plot(ours), variants.contention(ours))
