"""External data sources: tables and queries in other databases, read and written as Arrow batches.

Start at `Sources`, in `session`. It finds each `Definition`'s database (`targets`) and opens a `Link` to it (`odbc`,
`sqlite_file`). A `Database` is what one product needs said over that link: `postgresql`, `sql_server`, `sqlite`, or
`standard` for the rest. `reading` and `writing` convert columns, and refuse any value that would change.

Importing this package loads neither Arrow nor a driver.
"""

from usqlpy.sources.definitions import Command, Definition, Kind, Location, Request, validate
from usqlpy.sources.session import Sources

__all__ = ["Command", "Definition", "Kind", "Location", "Request", "Sources", "validate"]
