# %% [markdown]
# # CNW and Linux, side by side
#
# The same MPI programs, byte for byte, on a lightweight kernel and on Linux, over the same
# network stack. CNW is an independent reimplementation of Sandia's Catamount N-Way.

# %%
from IPython.display import display

from cnw.analysis import overview
from cnw.analysis.exhibits import Remark
from cnw.results.reader import read_latest

ours = read_latest()
display(*(Remark(f"A run was left out: {why}", warning=True) for why in ours.unreadable))
display(*(remark for run in ours.runs for remark in overview.describe(run)))

# %% [markdown]
# ## Overview

# %%
display(*overview.cautions(ours.rows), *overview.headlines(ours.rows))

# %% [markdown]
# | Word | Meaning |
# |---|---|
# | CNW GP, CNW AP | Generic Portals, matched by the kernel; accelerated, matched by the NIC |
# | cnl | Linux as the papers had it: a 250 Hz tick, 4 KB pages, every message through Portals |
# | cnl-tuned | Linux with isolated, tickless cores, huge pages and MPI's shared memory |
# | SN, VN2, VN4 | One, two and four ranks on each four-core node |
# | measured | Ours, by the wall clock |
# | simulated | Ours, by the exact clock, which counts instructions |
# | seed | Sets the nodes' phases. One seed repeats, and each further seed is another sample |
# | published | Printed in the papers, from a Cray XT4 or XT3 |
