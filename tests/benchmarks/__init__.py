"""Time whole jobs against the same work by hand in DuckDB, Polars and pandas: `python -m tests.benchmarks`."""
