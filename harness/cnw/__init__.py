"""CNW's harness: it boots machines, runs checks on them and reports the results."""
