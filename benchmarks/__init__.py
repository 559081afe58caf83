"""Speed, each figure beside its alternative from the same run. Run with `python -m benchmarks`."""
