"""The field's own benchmarks: those that we build from source, and those that a site installs."""
