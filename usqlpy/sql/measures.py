"""Write aggregate and window functions over the columns of the table `t`."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from usqlpy.plan.relations import Measure, SortKey, WindowCall
from usqlpy.plan.stored import WHOLE
from usqlpy.plan.types import DATETIME, DECIMAL, Schema
from usqlpy.sql.primitives.relational import FUNCTIONS
from usqlpy.sql.representation import column, comparison_keys, record, ticks
from usqlpy.sql.spell import Speller
from usqlpy.sql.terms import IS_NULL, NOT, Primitive, Term, Value, as_term, cast, struct, when

_Finish = Callable[[exp.Expr], exp.Expr]


def aggregate(measure: Measure, schema: Schema, speller: Speller) -> exp.Expr:
    def finish(function: exp.Expr) -> exp.Expr:
        if measure.distinct:
            function.set("expressions", [exp.Distinct(expressions=function.expressions)])
        if order := order_by(measure.order, schema, speller):
            order.set("this", function.expressions[0])
            function.set("expressions", [order])
        if measure.condition is None:
            return function
        return exp.Filter(this=function, expression=exp.Where(this=speller.spell(column(measure.condition))))

    return speller.spell(_measure(measure, schema, finish))


def window(call: WindowCall, schema: Schema, speller: Speller) -> exp.Expr:
    def finish(function: exp.Expr) -> exp.Expr:
        keys = [
            speller.spell(part) for key in call.partition for part in comparison_keys(column(key), schema[key].type)
        ]
        frame = call.frame and exp.WindowSpec(
            kind="ROWS", **_bound("start", call.frame[0]), **_bound("end", call.frame[1])
        )
        return exp.Window(this=function, partition_by=keys, order=order_by(call.order, schema, speller), spec=frame)

    return speller.spell(_measure(call.measure, schema, finish))


def order_by(keys: Sequence[SortKey], schema: Schema, speller: Speller) -> exp.Order | None:
    ordered = [
        exp.Ordered(this=speller.spell(part), desc=key.descending, nulls_first=False)
        for key in keys
        for part in comparison_keys(column(key.column), schema[key.column].type)
    ]
    return exp.Order(expressions=ordered) if ordered else None


def _bound(name: str, offset: int | None) -> dict[str, exp.Expr | str]:
    if offset == 0:
        return {name: "CURRENT ROW"}
    distance = "UNBOUNDED" if offset is None else exp.Literal.number(abs(offset))
    return {name: distance, f"{name}_side": "FOLLOWING" if offset and offset > 0 else "PRECEDING"}


def _measure(measure: Measure, schema: Schema, finish: _Finish) -> Term:
    def apply(function: Primitive, *arguments: Value) -> Term:
        return function(*arguments, detail=finish)

    name, function = measure.function, FUNCTIONS[measure.function]
    if not measure.arguments:
        return apply(function, *([True] if name == "COUNT" else measure.constants))
    value, type = column(measure.arguments[0]), schema[measure.arguments[0]].type.plain

    def if_known(term: Term) -> Term:
        return when(NOT(IS_NULL(value)), term)

    if name == "COUNT":
        keys = comparison_keys(value, type)
        return apply(function, keys[0] if len(keys) == 1 else if_known(record(keys)))
    if name == "SUM" and measure.type.plain == DECIMAL:
        whole = apply(function, value.field("whole") if type == DECIMAL else cast(value, WHOLE))
        fraction = apply(function, value.field("fraction")) if type == DECIMAL else as_term(0)
        scale = apply(FUNCTIONS["MAX"], value.field("scale")) if type == DECIMAL else as_term(0)
        return cast(when(NOT(IS_NULL(whole)), struct(whole=whole, fraction=fraction, scale=scale)), DECIMAL)
    if name in ("LAG", "LEAD"):
        return apply(function, value, measure.constants[0], *map(column, measure.arguments[1:]))

    constants: list[Value] = []
    if name.startswith("PERCENTILE"):
        share, descending = measure.constants
        # A negative share counts from the top, and there is no minus zero.
        constants = [(-share or 1.0) if descending else share]
    if type == DATETIME and name in ("MIN", "MAX", "PERCENTILE_DISC"):
        return apply(function, if_known(record([ticks(value), value])), *constants).field("item1")
    return cast(apply(function, value, *constants), measure.type)
