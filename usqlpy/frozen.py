"""Frozen dataclasses that cost little to define.

`dataclass` compiles up to eight methods for each class, and with hundreds of classes that would be a quarter of our
start-up. These share their methods. `fields`, `replace`, `match` and type checkers treat them as any other dataclass.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: _Class) -> _Class:
    """As `@dataclass(frozen=True)`, for fields that have no default or a plain one. A method of `cls` itself stays."""
    # Or else `dataclass` works one out, slowly.
    cls.__doc__ = cls.__doc__ or cls.__name__
    dataclass(cls, init=False, repr=False, eq=False)
    assert not hasattr(cls, "__post_init__") and all(f.init and f.default_factory is MISSING for f in fields(cls))
    key = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))
    methods = {
        "__init__": _initializer(cls),
        "__eq__": lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented,
        "__hash__": lambda self: hash(key(self)),
        "__repr__": _describe,
        "__setattr__": _refuse,
        "__delattr__": _refuse,
    }
    for name, method in methods.items():
        if vars(cls).get(name) is None:
            setattr(cls, name, method)
    return cls


def _initializer(cls: type) -> Callable[..., None]:
    names = {each.name for each in fields(cls)}
    positional = [each.name for each in fields(cls) if not each.kw_only]
    defaults = {each.name: each.default for each in fields(cls) if each.default is not MISSING}

    def initialize(self: object, /, *arguments: Any, **named: Any) -> None:
        values = self.__dict__
        values.update(defaults)
        values.update(zip(positional, arguments, strict=False), **named)
        if len(arguments) > len(positional) or values.keys() != names:
            raise TypeError(f"{cls.__name__} takes {', '.join(each.name for each in fields(cls))}")

    return initialize


def _describe(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse(self: object, name: str, value: object = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot change the field {name!r}")
