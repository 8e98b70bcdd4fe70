"""Machines whose nodes are elsewhere: real ones on Ethernet, or emulated ones on Slurm's hosts."""
