"""Run each from the root of the clone, as `python -m benchmarks.NAME`."""
