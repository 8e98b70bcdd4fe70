# %% [markdown]
# ## Fidelity of the node model
#
# The model is calibrated on three published things. All else here is a prediction, made with no
# further tuning of the model or of a proxy. The publications are of the XT4, so the comparison
# means something only for the machine file `xt4`. A difference of over 20% is marked.

# %%
from IPython.display import display

from cnw.analysis import fidelity
from cnw.results.latest import read_latest

ours = read_latest(fidelity.CHECKS).rows
fidelity.calibration(ours)

# %% [markdown]
# ### HPCC
#
# The report's HPCC filled gigabytes, and ours has 4 MB a rank, which is the likely cause of the
# misses. Our PTRANS moves 1 MB a rank, so small pages cost it fewer misses of the TLB. Our FFT
# has 1 MB a rank in each array, so it passes through memory fewer times than a large one, and has
# less to contend for. PTRANS in VN4 runs the same instructions as in SN, and about half of its
# loss is stalls for memory. The rest is waiting, probably for the node's one NIC, which carries
# its messages both ways.

# %%
fidelity.hpcc(ours)

# %% [markdown]
# ### The applications
#
# The applications had up to gigabytes a rank, and the proxies have a few megabytes. SAGE's and
# S3D's, with 19 and 7 MB, do contend for the bus. PARTISN's and CTH's have about 3 MB, and do so
# much arithmetic on each line, at one instruction a cycle, that the bus keeps up with four of them.
# So they miss: they lack their originals' traffic at this size. POP's is above 100% because its
# many short messages are quicker within a node.

# %%
display(*fidelity.utilization(ours))

# %% [markdown]
# ### Pallas
#
# Ours are too quick nearly everywhere, and most of all within a node. Only the hardware is
# modelled, and the software is not theirs. Our Linux driver is CNW's own source, on a Linux of
# today, so it has little of CNL's extra cost. **AP is a changed design**: the model charges the NIC
# nothing for matching but the entries that it walks, where the SeaStar's slow processor took about
# what it saved the host. Within a node, our GP matches and copies in the sender's trap, with no
# interrupt. Nor does the NIC's DMA contend for memory.

# %%
display(*(fidelity.pallas_column(ours, kernel) for kernel in fidelity.PALLAS_COLUMNS))
