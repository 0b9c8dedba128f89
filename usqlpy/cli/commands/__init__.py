"""A module for each subcommand. Its `command` is a function, or a Typer for one that has subcommands of its own."""
