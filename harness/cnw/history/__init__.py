"""Runs against earlier runs: `cnw regress` and `cnw dashboard`."""
