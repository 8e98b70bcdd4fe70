"""`cnw compare`: the user's own program on each kernel, repeated, with a verdict."""
