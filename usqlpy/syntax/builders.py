"""The registry of the functions that the grammar's arrows name, and those that only gather their children."""

from collections.abc import Callable
from typing import Any, TypeVar

from usqlpy.diagnostics import Span
from usqlpy.syntax import ast
from usqlpy.syntax.tokens import Token

# Takes a rule's children, and its span by keyword.
Builder = Callable[..., object]
_Function = TypeVar("_Function", bound=Builder)
_Item = TypeVar("_Item")

_BUILDERS: dict[str, Builder] = {}


def builder(function: _Function) -> _Function:
    _BUILDERS[function.__name__] = function
    return function


def builder_named(name: str) -> Builder:
    """`in_list` is the function of that name or, if there is none, the class `InList`."""
    return _BUILDERS.get(name) or getattr(ast, name.title().replace("_", ""))


@builder
def start_list(*items: _Item, span: Span) -> list[_Item]:
    return list(items)


@builder
def extend_list(items: list[_Item], item: _Item, *, span: Span) -> list[_Item]:
    items.append(item)
    return items


@builder
def freeze(items: list[_Item], *, span: Span) -> tuple[_Item, ...]:
    return tuple(items)


@builder
def single(item: _Item, *, span: Span) -> tuple[_Item]:
    return (item,)


@builder
def nothing(*, span: Span) -> tuple[()]:
    return ()


@builder
def absent(*_: Any, span: Span) -> None:
    return None


@builder
def yes(*, span: Span) -> bool:
    return True


@builder
def no(*, span: Span) -> bool:
    return False


@builder
def words(*tokens: Token, span: Span) -> str:
    return " ".join(token.text for token in tokens)
