"""Say what went wrong in a query, in the script's terms."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from usqlpy.diagnostics import Code, fault
from usqlpy.runtime.exceptions import DotNetError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except DotNetError as error:
        raise error.as_fault() from None
    except (duckdb.OutOfMemoryException, MemoryError):
        raise fault(Code.DATA_LIMIT, "the job ran out of memory, or of room for its temporary files") from None
    except (duckdb.IOException, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else _reason(error).rpartition(": ")[2]
        raise fault(Code.STORAGE, f"a file of the job could not be written or read: {reason}") from error
    except duckdb.Error as error:
        raise fault(Code.ENGINE, f"the job failed: {_reason(error)}") from error


def _reason(error: Exception) -> str:
    """The engine's first line, without the name of its exception."""
    return str(error).partition("\n")[0].partition("Error: ")[2] or str(error)
