"""`cnw profile`: where the simulated time of a job goes, function by function, on each kernel."""
