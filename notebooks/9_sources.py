# %% [markdown]
# ## Sources
#
# Published figures are from Sandia National Laboratories' 2008 report of the XT4 Catamount Light
# Weight Kernel Risk Mitigation Project, and NetPIPE's from Brightwell, Hudson, Pedretti, Riesen and
# Underwood, "Implementation and Performance of Portals 3.3 on the Cray XT3", 2005.
# `results/published/README.md` has the full credits and the errata. The notebooks in `notebooks/`
# made this page.
