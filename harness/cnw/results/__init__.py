"""Results: from a benchmark's output to tidy rows, and run folders that hold both."""
