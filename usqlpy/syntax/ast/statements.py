"""Statements, other than those that define catalog objects."""

from dataclasses import dataclass

from usqlpy.syntax.ast.expressions import Expression, Identifier, NamedType, Node, TypeName
from usqlpy.syntax.ast.queries import FunctionCall, ObjectName, Ordering, Query


@dataclass(frozen=True, slots=True)
class Statement(Node):
    """The base of all statements. Empty statements and OPTION hints leave no node."""


@dataclass(frozen=True, slots=True)
class Script(Node):
    statements: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Declare(Statement):
    """`modifier` is CONST or EXTERNAL."""

    modifier: str | None
    name: Identifier
    type: TypeName | None
    value: Expression


@dataclass(frozen=True, slots=True)
class SetVariable(Statement):
    name: Identifier
    value: Expression


@dataclass(frozen=True, slots=True)
class Using(Statement):
    alias: Identifier | None
    target: NamedType


@dataclass(frozen=True, slots=True)
class AssignRowset(Statement):
    """`@a = query`, or `(@a, @b) = call`."""

    names: tuple[Identifier, ...]
    query: Query


@dataclass(frozen=True, slots=True)
class Output(Statement):
    """`expiration` is when the service was to delete the file."""

    query: Query
    path: Expression
    ordering: Ordering | None
    outputter: Expression
    expiration: Expression | None = None


@dataclass(frozen=True, slots=True)
class If(Statement):
    branches: tuple[tuple[Expression, tuple[Statement, ...]], ...]
    otherwise: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Foreach(Statement):
    variable: Identifier
    query: Query
    body: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Raise(Statement):
    is_error: bool
    message: Expression


@dataclass(frozen=True, slots=True)
class ReferenceAssembly(Statement):
    """A two-part name is `database.assembly`, though the first part is in the place of the schema."""

    name: ObjectName | Expression
    is_system: bool


@dataclass(frozen=True, slots=True)
class CreateAssembly(Statement):
    """Also `DECLARE ASSEMBLY @name`. An additional file is its source and the name after AS."""

    name: ObjectName
    if_not_exists: bool
    source: Expression
    additional_files: tuple[tuple[Expression, Expression | None], ...]


@dataclass(frozen=True, slots=True)
class DeployResource(Statement):
    paths: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class CallProcedure(Statement):
    call: FunctionCall
