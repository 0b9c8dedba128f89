"""Run a plan on DuckDB. `actions` is the way in."""
