# %% [markdown]
# # CNW and Linux, side by side
#
# The same MPI programs, byte for byte, on a lightweight kernel and on Linux, over the same
# network stack. CNW is an independent reimplementation of Sandia's Catamount N-Way.

# %%
from IPython.display import display

from cnw.analysis import answers, overview
from cnw.results.catalogue import PROXIES
from cnw.results.latest import read_latest

display(*answers.answers(read_latest(PROXIES).rows))

# %% [markdown]
# ## Overview

# %%
ours = read_latest().rows
display(*overview.sources(read_latest(None)), *overview.cautions(ours), *overview.headlines(ours))

# %% [markdown]
# | Word | Meaning |
# |---|---|
# | CNW GP, CNW AP | Generic Portals, matched by the kernel; accelerated, matched by the NIC |
# | cnl | Linux as the papers had it: a 250 Hz tick, 4 KB pages, every message through Portals |
# | cnl-tuned | Linux with isolated, tickless cores, huge pages and MPI's shared memory |
# | SN, VN2, VN4 | One, two and four ranks on each four-core node |
# | measured | Ours, by the wall clock |
# | simulated | Ours, by the exact clock, which counts instructions, stalls and network delays |
# | projected | Ours, by `cnw project`, for machines too large to run |
# | published | Printed in the papers, from a Cray XT4 or XT3. Such columns are shaded |
# | n | The samples behind a figure, which is their median. A simulated sample is one seed |
# | proxy | Our small solver with an application's kind of work. It is not that application |
#
# A figure links to its raw output, and has its interval below it. A ratio is blue above 1, and red
# below.
