"""How large a value an expression may make. Past that it fails as .NET does when its memory runs out."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from usqlpy.runtime.exceptions import DotNetError

LONGEST_STRING = 2**27
MOST_ITEMS = 10_000_000


def require_string_length(length: int) -> None:
    if length > LONGEST_STRING:
        raise out_of_memory(f"a string of {length:,} characters is over the limit of {LONGEST_STRING:,}")


def require_item_count(count: int) -> None:
    if count > MOST_ITEMS:
        raise out_of_memory(f"an array or a sequence of {count:,} items is over the limit of {MOST_ITEMS:,}")


def within_limit(items: Iterable[Any], count: int) -> Iterator[Any]:
    """The `count` items of a lazy sequence, which may be of any length so long as only its start is read."""
    yield from islice(items, MOST_ITEMS)
    require_item_count(count)


def out_of_memory(message: str) -> DotNetError:
    return DotNetError("OutOfMemoryException", message)
