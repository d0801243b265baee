"""Measurements for the manual. Run a module from the repository root, as in `python -m benchmarks.run`."""
