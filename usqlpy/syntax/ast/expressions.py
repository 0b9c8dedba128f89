"""Types and expressions: C#'s, and U-SQL's additions to them."""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal

from usqlpy.diagnostics import Span


@dataclass(frozen=True, slots=True)
class Node:
    span: Span = field(compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Identifier(Node):
    """A name without its brackets. A variable's keeps its `@` or `@@`."""

    text: str


@dataclass(frozen=True, slots=True)
class NamedType(Node):
    """`int`, `SQL.MAP<K,V>` or `global::System.Guid`. A keyword such as `int` or `var` is a name of one part."""

    parts: tuple[Identifier, ...]
    arguments: tuple[TypeName, ...] = ()
    is_global: bool = False


@dataclass(frozen=True, slots=True)
class NullableType(Node):
    inner: TypeName


@dataclass(frozen=True, slots=True)
class ArrayType(Node):
    element: TypeName
    rank: int = 1


TypeName = NamedType | NullableType | ArrayType


@dataclass(frozen=True, slots=True)
class Expression(Node):
    """The base of all expressions. Parentheses leave no node."""


@dataclass(frozen=True, slots=True)
class Literal(Expression):
    """`type` is the C# keyword of the literal's type, or "null".

    A char is its code unit, a `0x...` binary value is bytes under "byte[]", and a number has no sign.
    """

    value: bool | int | float | Decimal | str | bytes | None
    type: str


@dataclass(frozen=True, slots=True)
class Interpolation(Node):
    """`{value,alignment:format}`"""

    value: Expression
    alignment: Expression | None
    format: str | None


@dataclass(frozen=True, slots=True)
class InterpolatedString(Expression):
    parts: tuple[str | Interpolation, ...]


@dataclass(frozen=True, slots=True)
class Name(Expression):
    """A column, local, type or namespace; also `int` in `int.Parse`, and `FILE` in `FILE.EXISTS`."""

    identifier: Identifier
    type_arguments: tuple[TypeName, ...] = ()
    is_global: bool = False


@dataclass(frozen=True, slots=True)
class Variable(Expression):
    """`@x`, `@@x` or `package.@x`."""

    identifier: Identifier
    package: Identifier | None = None


@dataclass(frozen=True, slots=True)
class MemberAccess(Expression):
    target: Expression
    member: Identifier
    type_arguments: tuple[TypeName, ...] = ()


@dataclass(frozen=True, slots=True)
class ConditionalAccess(Expression):
    """`target?.a.b()`, where `access` is the whole rest of the chain, applied to a `ConditionalTarget`."""

    target: Expression
    access: Expression


@dataclass(frozen=True, slots=True)
class ConditionalTarget(Expression):
    """The value that the nearest `?.` or `?[` has found not to be null."""


@dataclass(frozen=True, slots=True)
class Argument(Node):
    """`modifier` is "out" or "ref". `declared` is the type in `out int n`."""

    value: Expression
    name: Identifier | None = None
    modifier: str | None = None
    declared: TypeName | None = None


@dataclass(frozen=True, slots=True)
class Invocation(Expression):
    target: Expression
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class ElementAccess(Expression):
    target: Expression
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class Unary(Expression):
    """`+`, `-`, `~` or `!`, which also stands for NOT."""

    operator: str
    operand: Expression


@dataclass(frozen=True, slots=True)
class Binary(Expression):
    """Any C# binary operator, `??` included. AND and OR are `&&` and `||`."""

    operator: str
    left: Expression
    right: Expression
    operator_span: Span = field(compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Conditional(Expression):
    condition: Expression
    when_true: Expression
    when_false: Expression


@dataclass(frozen=True, slots=True)
class Assignment(Expression):
    """`=` or a compound form such as `+=`."""

    operator: str
    target: Expression
    value: Expression


@dataclass(frozen=True, slots=True)
class Increment(Expression):
    """`++` or `--`."""

    operator: str
    target: Expression
    is_prefix: bool


@dataclass(frozen=True, slots=True)
class Cast(Expression):
    type: TypeName
    operand: Expression


@dataclass(frozen=True, slots=True)
class TypeTest(Expression):
    """`is` or `as`."""

    operator: str
    operand: Expression
    type: TypeName


@dataclass(frozen=True, slots=True)
class TypeOperator(Expression):
    """`default(T)`, `typeof(T)` or `sizeof(T)`."""

    operator: str
    type: TypeName


@dataclass(frozen=True, slots=True)
class Checked(Expression):
    """`checked(...)` or `unchecked(...)`."""

    operand: Expression
    is_checked: bool


@dataclass(frozen=True, slots=True)
class CSharp(Expression):
    """`CSHARP(...)`, inside which no word is reserved and no name is a column."""

    operand: Expression


@dataclass(frozen=True, slots=True)
class Initializer(Expression):
    """`{a, b}`. An item may be another `Initializer`, or an `Assignment` to a member."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class NewObject(Expression):
    type: TypeName
    arguments: tuple[Argument, ...]
    initializer: Initializer | None


@dataclass(frozen=True, slots=True)
class NewArray(Expression):
    """`new T[size] {...}`. In `new [] {...}` there is no element type."""

    element: TypeName | None
    sizes: tuple[Expression, ...]
    initializer: Initializer | None
    rank: int = 1


@dataclass(frozen=True, slots=True)
class NewAnonymous(Expression):
    """`new { a = 1, b.c }`"""

    initializer: Initializer


@dataclass(frozen=True, slots=True)
class LambdaParameter(Node):
    name: Identifier
    type: TypeName | None = None


@dataclass(frozen=True, slots=True)
class CodeStatement(Node):
    """The base of the C# statements in `code`."""


@dataclass(frozen=True, slots=True)
class Lambda(Expression):
    """Also `delegate (...) {...}`."""

    parameters: tuple[LambdaParameter, ...]
    body: Expression | CodeStatement


@dataclass(frozen=True, slots=True)
class IsNull(Expression):
    operand: Expression
    negated: bool


@dataclass(frozen=True, slots=True)
class InList(Expression):
    operand: Expression
    items: tuple[Expression, ...]
    negated: bool


@dataclass(frozen=True, slots=True)
class Between(Expression):
    operand: Expression
    low: Expression
    high: Expression
    negated: bool


@dataclass(frozen=True, slots=True)
class Like(Expression):
    operand: Expression
    pattern: Expression
    escape: Expression | None
    negated: bool


@dataclass(frozen=True, slots=True)
class Case(Expression):
    """With a `subject`, the first item of each arm is a value to compare it with; without, a condition."""

    subject: Expression | None
    arms: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression | None


@dataclass(frozen=True, slots=True)
class SortKey(Node):
    value: Expression
    descending: bool


@dataclass(frozen=True, slots=True)
class Frame(Node):
    """ROWS bounds as offsets from the current row, negative when PRECEDING and None when UNBOUNDED."""

    start: int | None
    end: int | None


@dataclass(frozen=True, slots=True)
class Over(Node):
    partition: tuple[Expression, ...]
    order: tuple[SortKey, ...]
    frame: Frame | None


@dataclass(frozen=True, slots=True)
class BuiltinCall(Expression):
    """An aggregate, ranking or analytic function, or `AGG<T>`. `COUNT(*)` and `COUNT()` have no arguments."""

    function: Identifier
    arguments: tuple[Expression, ...]
    type_arguments: tuple[TypeName, ...] = ()
    distinct: bool = False
    within_group: SortKey | None = None
    over: Over | None = None
