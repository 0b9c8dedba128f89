"""The form in which every engine stores each type.

DateTime is 64 bits of ticks with the kind in the top two, since a timestamp loses the seventh digit. A decimal is its
whole part and its fraction, both signed, and its scale, since no single SQL decimal holds them all. A map is its
keys, sorted, beside their values.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from usqlpy.plan import types
from usqlpy.plan.types import Kind, Type

CATALOG_FOLDER = "_catalog"
"""Where, under the data root, tables are stored. No path of a script can reach it."""


@dataclass(frozen=True, slots=True)
class StoredType:
    """A SQL type, under Arrow's name for it. A list has one field."""

    name: str
    fields: tuple[tuple[str, StoredType], ...] = ()
    precision: int = 0
    scale: int = 0


def fixed_point(precision: int, scale: int) -> StoredType:
    return StoredType("decimal", precision=precision, scale=scale)


def _list_of(item: StoredType) -> StoredType:
    return StoredType("list", (("item", item),))


WHOLE = fixed_point(38, 0)
FRACTION = fixed_point(38, 28)

_SIMPLE = {
    types.BOOL: StoredType("bool"),
    types.SBYTE: StoredType("int8"),
    types.BYTE: StoredType("uint8"),
    types.SHORT: StoredType("int16"),
    types.USHORT: StoredType("uint16"),
    types.INT: StoredType("int32"),
    types.UINT: StoredType("uint32"),
    types.LONG: StoredType("int64"),
    types.ULONG: StoredType("uint64"),
    types.FLOAT: StoredType("float32"),
    types.DOUBLE: StoredType("float64"),
    types.CHAR: StoredType("uint16"),
    types.STRING: StoredType("string"),
    types.GUID: StoredType("string"),
    types.BYTES: StoredType("binary"),
    types.DATETIME: StoredType("int64"),
    types.TIMESPAN: StoredType("int64"),
    types.DECIMAL: StoredType("struct", (("whole", WHOLE), ("fraction", FRACTION), ("scale", StoredType("int8")))),
}


@cache
def stored_as(type: Type) -> StoredType | None:
    """None for a type whose values exist only in Python, such as Regex or object."""
    type = type.plain
    if type in _SIMPLE:
        return _SIMPLE[type]
    if type.kind is Kind.ENUM:
        return _SIMPLE[types.INT]
    parts = [part for argument in type.arguments if (part := stored_as(argument))]
    if not parts or len(parts) < len(type.arguments):
        return None
    if type.name in types.LISTS:
        return _list_of(parts[0])
    if type.name == "SqlMap":
        return StoredType("struct", (("keys", _list_of(parts[0])), ("values", _list_of(parts[1]))))
    if type.name in ("Tuple", "KeyValuePair") or type.field_names:
        return StoredType("struct", tuple((f"item{index}", part) for index, part in enumerate(parts)))
    return None
