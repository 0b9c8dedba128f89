"""Choose the type that loses nothing of a column's values, given as they are written. In doubt it is `string`."""

import re
from collections.abc import Collection
from datetime import date
from decimal import Decimal

from usqlpy.diagnostics import shown
from usqlpy.plan.types import BOOL, DATETIME, DECIMAL, DOUBLE, INT, INTEGER_RANGES, LONG, STRING, Type

Choice = tuple[Type, str]
"""A type, and what a reader of the script should know about it."""

_DECIMAL_DIGITS = 28
_INTEGER = r"0|-?[1-9]\d{0,27}"
_FIXED = rf"{_INTEGER}|-?(?:0|[1-9]\d*)?\.\d+"
_NUMBER = rf"(?:{_FIXED})(?:[eE][+-]?\d{{1,3}})?"
_MOMENT = r"\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,7})?)?%s)?"
_KEPT_AS_TEXT = {
    r"\d+": "text, to keep leading zeros and every digit",
    r"\d{1,2}[/.-]\d{1,2}[/.-](?:\d\d){1,2}(?:[ T].*)?": (
        "dates such as {} may be day first or month first: convert them with DateTime.ParseExact"
    ),
    _MOMENT % r"(?:Z|[+-]\d\d:?\d\d)?": "text, since DateTime would not keep such a date as {}: see DateTime.Parse",
    r"\d{4}/\d\d?/\d\d?(?: .*)?|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}": "convert dates such as {} with DateTime.Parse",
    r"-?\d[\d.,]*": "numbers such as {} depend on the culture: convert them with decimal.Parse",
}


def text_type(texts: Collection[str], is_complete: bool) -> Choice:
    """For fields of delimited text, none of them empty."""
    trimmed = {text.strip(" ") for text in texts}
    if trimmed and {text.lower() for text in trimmed} <= {"true", "false"}:
        return BOOL, ""
    if number := number_type(trimmed, is_complete):
        return number, ""
    type, note = string_type(trimmed)
    strays = [text for text in trimmed if not re.fullmatch(_NUMBER, text)]
    if not note and strays and 2 * len(strays) < len(trimmed):
        return type, f"mostly numbers, but also {shown(min(strays))}"
    return type, note if trimmed else "always empty"


def number_type(texts: Collection[str], is_complete: bool) -> Type | None:
    """Integers are `int` only if every value has been seen."""
    if _all_match(_INTEGER, texts):
        numbers = list(map(int, texts))
        for type in (INT, LONG) if is_complete else (LONG,):
            if min(numbers) in INTEGER_RANGES[type] and max(numbers) in INTEGER_RANGES[type]:
                return type
    if _all_match(_FIXED, texts) and all(sum(map(str.isdigit, text)) <= _DECIMAL_DIGITS for text in texts):
        return DECIMAL
    if _all_match(_NUMBER, texts) and all(_is_double(text) for text in texts):
        return DOUBLE
    return None


def string_type(texts: Collection[str]) -> Choice:
    """For text that is not taken for a number."""
    if _all_match(_MOMENT % "Z?", texts) and all(map(_is_date, texts)):
        return DATETIME, ""
    for pattern, note in _KEPT_AS_TEXT.items():
        if _all_match(pattern, texts):
            return STRING, note.format(shown(max(texts, key=lambda text: (len(text), text))))
    return STRING, ""


def _all_match(pattern: str, texts: Collection[str]) -> bool:
    return bool(texts) and all(map(re.compile(pattern, re.ASCII).fullmatch, texts))


def _is_double(text: str) -> bool:
    """Whether `text` is some double, written briefly or to 17 digits."""
    return Decimal(text) in (Decimal(repr(float(text))), Decimal(f"{float(text):.17g}"))


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text[:10])
    except ValueError:
        return False
    return True
