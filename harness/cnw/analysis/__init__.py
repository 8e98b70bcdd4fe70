"""From single measurements to tables and plots, by the same functions for the papers and for us."""
