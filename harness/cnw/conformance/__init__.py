"""MPICH's own test suite, run on CNW. docs/conformance.md has the rules."""
