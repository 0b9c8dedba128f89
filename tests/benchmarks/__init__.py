"""Time whole usqlpy jobs against the same work written by hand for DuckDB: `python -m tests.benchmarks`."""
