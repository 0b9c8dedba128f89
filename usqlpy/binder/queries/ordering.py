"""ORDER BY, with OFFSET and FETCH."""

from collections.abc import Sequence

from usqlpy.binder.csharp.lambdas import bind_as
from usqlpy.binder.dispatch import bind_expression
from usqlpy.binder.queries.building import extend, names_of, project, references, require_comparable, row_of
from usqlpy.binder.scopes import Scope, Script
from usqlpy.binder.variables import constant_value
from usqlpy.diagnostics import Code, fault
from usqlpy.plan.relations import Relation, Sort, SortKey
from usqlpy.plan.scalars import Scalar
from usqlpy.plan.types import LONG
from usqlpy.syntax import ast


def bind_keys(keys: Sequence[ast.SortKey], scope: Scope) -> list[Scalar]:
    values = [bind_expression(key.value, scope) for key in keys]
    for key, value in zip(keys, values, strict=True):
        require_comparable(value.type, key.span, "ORDER BY")
    return values


def order_rowset(source: Relation, ordering: ast.Ordering, script: Script) -> Relation:
    return sort(source, bind_keys(ordering.keys, Scope(script, row_of(source, None, script))), ordering, script)


def sort(source: Relation, keys: Sequence[Scalar], ordering: ast.Ordering, script: Script) -> Relation:
    """`source`, with just its own columns, in the order of `keys`."""
    if not keys:
        raise fault(Code.MISPLACED, "OFFSET and FETCH need an ORDER BY before them", ordering.span)
    offset = bind_count(ordering.offset, script, "OFFSET", 0) if ordering.offset else 0
    limit = bind_count(ordering.fetch, script, "FETCH", 1) if ordering.fetch else None
    extended, positions = extend(source, keys)
    sort_keys = [SortKey(position, key.descending) for position, key in zip(positions, ordering.keys, strict=True)]
    return project(Sort(extended, tuple(sort_keys), offset, limit), names_of(source), references(source))


def bind_count(node: ast.Expression, script: Script, what: str, least: int) -> int:
    count: int = constant_value(bind_as(node, LONG, Scope(script)), node.span, f"the count of {what}")
    if count < least:
        raise fault(Code.BAD_ARGUMENT, f"the count of {what} must be at least {least}", node.span)
    return min(count, 2**61)
