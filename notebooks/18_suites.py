# %% [markdown]
# ## Test suites by mode
#
# The 2008 report lists these parts of MPICH's suite as run in SN, VN2 and VN4, with no unresolved
# failure. Here they run unmodified, in GP and AP too. A case of a large part runs in one of the six
# modes, and one of a small part in all. A time-out is a failure.

# %%
from IPython.display import display

from cnw.analysis import suites

display(*suites.exhibits())
