"""The operators, constructors and static methods of decimal."""

from decimal import Decimal

from usqlpy.dotnet.declare import declare
from usqlpy.dotnet.numbers import decimals, native_decimals

for _symbol, _name, _body, _native in (
    ("+", "Add", decimals.add, native_decimals.add),
    ("-", "Subtract", decimals.subtract, native_decimals.subtract),
    ("*", "Multiply", decimals.multiply, native_decimals.multiply),
    ("/", "Divide", decimals.divide, None),
    ("%", "Remainder", decimals.remainder, None),
):
    declare(
        f"decimal operator {_symbol}(decimal left, decimal right)",
        f"static decimal decimal.{_name}(decimal d1, decimal d2)",
        body=_body,
        native=_native,
    )

declare("decimal operator +(decimal value)", body=Decimal, native=lambda value: value)
declare(
    "decimal operator -(decimal value)",
    "static decimal decimal.Negate(decimal d)",
    body=decimals.negate,
    native=native_decimals.negate,
)
