"""What C# has beyond plain expressions: the statements of a lambda's body, and LINQ queries."""

from dataclasses import dataclass

from usqlpy.syntax.ast.expressions import CodeStatement, Expression, Identifier, Node, SortKey, TypeName


@dataclass(frozen=True, slots=True)
class Block(CodeStatement):
    statements: tuple[CodeStatement, ...]


@dataclass(frozen=True, slots=True)
class LocalDeclaration(CodeStatement):
    type: TypeName
    variables: tuple[tuple[Identifier, Expression | None], ...]


@dataclass(frozen=True, slots=True)
class ExpressionStatement(CodeStatement):
    expression: Expression


@dataclass(frozen=True, slots=True)
class IfStatement(CodeStatement):
    condition: Expression
    when_true: CodeStatement
    when_false: CodeStatement | None


@dataclass(frozen=True, slots=True)
class ReturnStatement(CodeStatement):
    value: Expression | None


@dataclass(frozen=True, slots=True)
class OtherStatement(CodeStatement):
    """A loop, `switch`, `try` or the like, which is parsed but which only a C# compiler can run."""

    keyword: str


@dataclass(frozen=True, slots=True)
class FromClause(Node):
    variable: Identifier
    type: TypeName | None
    source: Expression


@dataclass(frozen=True, slots=True)
class LetClause(Node):
    variable: Identifier
    value: Expression


@dataclass(frozen=True, slots=True)
class WhereClause(Node):
    condition: Expression


@dataclass(frozen=True, slots=True)
class JoinClause(Node):
    inner: FromClause
    outer_key: Expression
    inner_key: Expression
    into: Identifier | None


@dataclass(frozen=True, slots=True)
class OrderClause(Node):
    keys: tuple[SortKey, ...]


QueryClause = FromClause | LetClause | WhereClause | JoinClause | OrderClause


@dataclass(frozen=True, slots=True)
class LinqQuery(Expression):
    """`from ... select result`, or `... group result by group_key`.

    `... into x rest` is a query whose `first` clause takes `x` from the query before it.
    """

    first: FromClause
    clauses: tuple[QueryClause, ...]
    result: Expression
    group_key: Expression | None
