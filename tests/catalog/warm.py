"""Imported by the process from which test processes are forked, so that none of them pays for the lazy imports."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.catalog.support import make_table, rows_of

with TemporaryDirectory() as folder:
    make_table(Path(folder))
    rows_of(Path(folder))
