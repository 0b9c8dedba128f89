"""Run a plan on DuckDB. `steps` is the way in."""
