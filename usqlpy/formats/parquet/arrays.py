"""What reading and writing share: converting a whole array, and finding the value that stops that."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

Array = Any
"""An array of Arrow, which is imported only when a job needs it."""

Conversion = Callable[[Array], Array]
"""Raises ValueError or ArithmeticError if some value does not fit."""


def first_unfit(convert: Conversion, array: Array) -> int:
    """The position of the first value in `array` that `convert` refuses."""

    def fails_by(position: int) -> bool:
        try:
            convert(array[: position + 1])
        except (ValueError, ArithmeticError):
            return True
        return False

    return bisect_left(range(len(array)), True, key=fails_by)


def require_all(truths: Array) -> None:
    """Nulls pass."""
    if truths.false_count:
        raise ValueError
