"""`usqlpy shell`."""

import sys

import typer

from usqlpy.cli import options
from usqlpy.job import SHOWN_ROWS


def command(
    data_root: options.DataRoot = None,
    param: options.Params = None,
    mount: options.Mounts = None,
    assembly: options.Assemblies = None,
    config: options.Config = None,
    no_user_code: options.NoUserCode = False,
    engine: options.Engine = "duckdb",
    master: options.Master = None,
    threads: options.Threads = None,
    memory_limit: options.MemoryLimit = None,
    rows: options.Rows = SHOWN_ROWS,
) -> None:
    """Type statements and see rows, as if in a script in the current folder."""
    from usqlpy.cli.shell import Shell
    from usqlpy.session import Session

    with Session(
        data_root,
        params=options.pairs("--param", param),
        mounts=options.pairs("--mount", mount),
        assemblies=options.pairs("--assembly", assembly),
        config=config,
        user_code=not no_user_code,
        engine=engine,
        master=master,
        threads=threads,
        memory_limit=memory_limit,
    ) as session:
        shell = Shell(session, rows)
        if sys.stdin.isatty():
            shell.converse()
        else:
            raise typer.Exit(shell.read(sys.stdin.buffer))
