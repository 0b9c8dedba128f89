"""Give a plug-in's class the C# constructor that the annotations of its `__init__` describe."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin
from uuid import UUID

from usqlpy.diagnostics import Code, UsqlError, fault
from usqlpy.formats import Extractor, Outputter
from usqlpy.formats.fitting import UNFIT, fitter
from usqlpy.formats.operators import Applier, Combiner, Processor, Reducer
from usqlpy.plan import types
from usqlpy.plan.members import Form, Member, Parameter
from usqlpy.plan.types import Kind, Type
from usqlpy.plugins.failures import Blame
from usqlpy.plugins.guards import GuardedExtractor, GuardedOperator, GuardedOutputter
from usqlpy.plugins.values import to_python

_GUARDS: dict[type, Callable[[str, Any], object]] = {
    Extractor: GuardedExtractor,
    Outputter: GuardedOutputter,
    **dict.fromkeys([Processor, Applier, Reducer, Combiner], GuardedOperator),
}
_SIMPLE: dict[object, Type] = {
    str: types.STRING,
    bool: types.BOOL,
    int: types.INT,
    float: types.DOUBLE,
    Decimal: types.DECIMAL,
    datetime: types.DATETIME,
    UUID: types.GUID,
    bytes: types.BYTES,
}
_ANNOTATIONS = "annotate it as str, bool, int, float, Decimal, datetime, UUID, bytes, or a list or dict of those"


def constructor(name: str, plugin: object) -> Member:
    bases = [base for base in _GUARDS if isinstance(plugin, type) and issubclass(plugin, base)]
    if len(bases) != 1 or not isinstance(plugin, type):
        raise _bad(name, f"must be a class that derives from one of {', '.join(base.__name__ for base in _GUARDS)}")
    if inspect.isabstract(plugin):
        raise _bad(name, f"does not define `{min(vars(plugin)['__abstractmethods__'])}`")
    with Blame(name).during("has annotations that cannot be read", Code.CONFIGURATION):
        declared = list(inspect.signature(plugin, eval_str=True).parameters.values())
    # In C#, `params` comes last.
    declared.sort(key=lambda each: each.kind is each.VAR_POSITIONAL)
    parameters = tuple(_parameter(name, each) for each in declared)

    def create(*arguments: Any) -> object:
        positional, named = list[Any](), {}
        for python, parameter, argument in zip(declared, parameters, arguments, strict=True):
            value = to_python(parameter.type)(argument)
            if python.kind is python.KEYWORD_ONLY:
                named[python.name] = value
            else:
                positional += value if python.kind is python.VAR_POSITIONAL else [value]
        with Blame(name).during("refused its arguments", Code.BAD_ARGUMENT):
            return _GUARDS[bases[0]](name, plugin(*positional, **named))

    signature = f"new {name}({', '.join(map(_written, parameters))})"
    owner, interface = Type(name, Kind.CLASS), Type(f"I{bases[0].__name__}", Kind.CLASS)
    return Member(signature, Form.CONSTRUCTOR, owner, "new", True, (), parameters, interface, False, create)


def _parameter(plugin: str, python: inspect.Parameter) -> Parameter:
    type = _type(python.annotation)
    if type is None or python.kind is python.VAR_KEYWORD:
        raise _bad(plugin, f"has a parameter `{python.name}` that no script can give", _ANNOTATIONS)
    if python.kind is python.VAR_POSITIONAL:
        return Parameter(python.name, types.array_of(type), False, "params")
    accepts_null = NoneType in get_args(python.annotation) or python.default is None
    # Alone, a long takes any integer. In a collection it would refuse `new [] {1, 2}`.
    type = types.LONG if type.plain == types.INT else type
    type = type.nullable if accepts_null else type
    if python.default is python.empty:
        return Parameter(python.name, type, accepts_null)
    try:
        return Parameter(python.name, type, accepts_null, None, True, fitter(type)(python.default))
    except UNFIT:
        raise _bad(plugin, f"has a parameter `{python.name}` whose default is no {type}") from None


def _type(annotation: object) -> Type | None:
    origin, arguments = get_origin(annotation), get_args(annotation)
    given = [_type(each) for each in arguments if each is not NoneType]
    if len(parts := [each for each in given if each]) < len(given):
        return None
    if origin in (Union, UnionType) and len(parts) == 1:
        return parts[0].nullable
    if origin in (list, Sequence, Iterable) and len(parts) == 1:
        return types.enumerable_of(parts[0])
    if origin in (dict, Mapping) and len(parts) == 2:
        return types.sql_map_of(parts[0], parts[1].nullable)
    return _SIMPLE.get(annotation) if isinstance(annotation, type) else None


def _written(parameter: Parameter) -> str:
    written = f"{parameter.modifier or ''} {parameter.type} {parameter.name}".lstrip()
    return f"{written} = ..." if parameter.is_optional else written


def _bad(plugin: str, problem: str, cure: str = "") -> UsqlError:
    return fault(Code.CONFIGURATION, f"the plug-in `{plugin}` {problem}", help=cure)
