# %% [markdown]
# ## Proxies for the applications
#
# These are our proxies, and not the applications of the papers. Each job verified itself, and gave
# the same answer as the others with its problem. `make matrix` runs them at a size that only
# verifies; `reframe -r proxies` runs the size that is meant for timing.

# %%
from IPython.display import display

from cnw.analysis.lineups import exhibits
from cnw.results.schema import PROXIES

for name in PROXIES:
    shown = {"time": "all", "rate": "all", "grind_time": "all"}
    display(*exhibits(name, f"The {name.upper()} proxy", shown, ""))

# %% [markdown]
# ### Scaling, methods and compiler flags

# %%
for name in ("cth_scaling", "partisn_scaling", "sage_scaling", "pop_scaling"):
    display(
        *exhibits(
            name, f"The {name.partition('_')[0].upper()} proxy's scaling", {"time": "all"}, "[^/]*"
        )
    )
for name in ("pop_options", "cam_options", "pop_flags", "pstswm_flags"):
    proxy, _, what = name.partition("_")
    display(*exhibits(name, f"The {proxy.upper()} proxy's {what}", {"time": "all"}, "[^/]*"))
