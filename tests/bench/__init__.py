"""The benchmarks. Only `race` is in Python."""
