"""`cnw project`: run time against machine size, from what was measured on a few nodes.

noise.py, costs.py and timeline.py hold the three inputs, and simulation.py replays them.
Times are nanoseconds throughout.
"""
