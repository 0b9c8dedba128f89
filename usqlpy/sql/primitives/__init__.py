"""The SQL functions from which native forms are built, by topic. Each says exactly what an engine must do."""
