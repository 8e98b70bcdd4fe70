# %% [markdown]
# ## Pages and Portals
#
# By the exact clock, large pages save misses in the node model's TLB, and the kernel's own work.
# HPCC is `hpcc_large` in this table, if that was run.

# %%
from cnw.analysis import applications
from cnw.results.latest import read_latest

ours = read_latest([*applications.CHECKS, applications.LARGE_HPCC]).rows
applications.pages(applications.with_large_hpcc(ours))

# %% [markdown]
# AP takes no trap to send and no interrupt to receive. Within a node, though, its messages pass
# through the NIC, where GP's are copied.

# %%
applications.portals(ours)
