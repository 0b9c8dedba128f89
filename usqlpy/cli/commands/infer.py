"""`usqlpy infer`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A JSON, CSV or Parquet file, which may be a .gz.")],
    data_root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that the script's paths start from. Default: here.")
    ] = None,
) -> None:
    """Sample a data file, and print a script that reads it."""
    from usqlpy.porting.infer import infer_script

    # A script is UTF-8 whatever the console's encoding, since this is usually redirected to a file.
    sys.stdout.buffer.write(infer_script(file, data_root).encode())
