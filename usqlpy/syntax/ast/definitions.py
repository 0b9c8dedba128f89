"""Statements that define, change or choose catalog objects.

A `DECLARE FUNCTION @f` and its like give the same node as the CREATE, under a name that starts with `@`.
"""

from dataclasses import dataclass

from usqlpy.syntax.ast.expressions import Expression, Identifier, Node, SortKey, TypeName, Variable
from usqlpy.syntax.ast.queries import ColumnDefinition, Default, ObjectName, Query
from usqlpy.syntax.ast.statements import Statement


@dataclass(frozen=True, slots=True)
class Use(Statement):
    """`kind` is DATABASE or SCHEMA."""

    kind: str
    name: ObjectName


@dataclass(frozen=True, slots=True)
class CreateDatabase(Statement):
    name: ObjectName
    if_not_exists: bool


@dataclass(frozen=True, slots=True)
class CreateSchema(Statement):
    name: ObjectName
    if_not_exists: bool


@dataclass(frozen=True, slots=True)
class Drop(Statement):
    """`kind` is the words after DROP, such as TABLE or DATA SOURCE. STATISTICS have a `table`."""

    kind: str
    name: ObjectName
    if_exists: bool
    table: ObjectName | None = None


@dataclass(frozen=True, slots=True)
class Index(Node):
    """A clustered index. Each key is a `Name`."""

    name: Identifier
    keys: tuple[SortKey, ...]


@dataclass(frozen=True, slots=True)
class Distribution(Node):
    """`scheme` is HASH, DIRECT HASH, RANGE or ROUND ROBIN, and `count` follows INTO. Each key is a `Name`."""

    scheme: str
    keys: tuple[SortKey, ...]
    count: Expression | None


@dataclass(frozen=True, slots=True)
class Partitioning(Node):
    """`PARTITIONED BY (columns) DISTRIBUTED BY ...`, in this or an older wording."""

    columns: tuple[Identifier, ...]
    distribution: Distribution | None


@dataclass(frozen=True, slots=True)
class CreateTable(Statement):
    """With a `query`, CREATE TABLE ... AS."""

    name: ObjectName
    if_not_exists: bool
    columns: tuple[ColumnDefinition, ...]
    index: Index | None
    partitioning: Partitioning | None
    query: Query | None


@dataclass(frozen=True, slots=True)
class CreateExternalTable(Statement):
    name: ObjectName
    if_not_exists: bool
    columns: tuple[ColumnDefinition, ...]
    source: ObjectName
    location: Expression


@dataclass(frozen=True, slots=True)
class CreateIndex(Statement):
    table: ObjectName
    index: Index
    partitioning: Partitioning | None


@dataclass(frozen=True, slots=True)
class PartitionLabel(Node):
    """`PARTITION (values)`"""

    values: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class RebuildTable(Statement):
    table: ObjectName
    partitions: tuple[PartitionLabel, ...]


@dataclass(frozen=True, slots=True)
class AddColumns(Statement):
    table: ObjectName
    columns: tuple[ColumnDefinition, ...]


@dataclass(frozen=True, slots=True)
class DropColumns(Statement):
    table: ObjectName
    columns: tuple[Identifier, ...]


@dataclass(frozen=True, slots=True)
class AddPartitions(Statement):
    table: ObjectName
    if_not_exists: bool
    partitions: tuple[PartitionLabel, ...]


@dataclass(frozen=True, slots=True)
class DropPartitions(Statement):
    table: ObjectName
    if_exists: bool
    partitions: tuple[PartitionLabel, ...]


@dataclass(frozen=True, slots=True)
class RenameTable(Statement):
    table: ObjectName
    new_name: ObjectName


@dataclass(frozen=True, slots=True)
class Truncate(Statement):
    table: ObjectName
    partitions: tuple[PartitionLabel, ...]


@dataclass(frozen=True, slots=True)
class IntegrityAction(Node):
    """ON INTEGRITY VIOLATION MOVE TO a partition or, with none, IGNORE."""

    move_to: PartitionLabel | None


@dataclass(frozen=True, slots=True)
class Insert(Statement):
    table: ObjectName
    columns: tuple[Identifier, ...] | None
    placement: PartitionLabel | IntegrityAction | None
    query: Query


@dataclass(frozen=True, slots=True)
class InsertExternal(Statement):
    source: ObjectName
    location: Expression
    query: Query


@dataclass(frozen=True, slots=True)
class TruncateExternal(Statement):
    source: ObjectName
    location: Expression


@dataclass(frozen=True, slots=True)
class CreateStatistics(Statement):
    name: ObjectName
    if_not_exists: bool
    table: ObjectName
    columns: tuple[Identifier, ...]


@dataclass(frozen=True, slots=True)
class UpdateStatistics(Statement):
    name: ObjectName
    if_exists: bool
    table: ObjectName
    incremental: bool


@dataclass(frozen=True, slots=True)
class CreateView(Statement):
    name: ObjectName
    if_not_exists: bool
    query: Query


@dataclass(frozen=True, slots=True)
class TableType(Node):
    """`TABLE(columns)`"""

    columns: tuple[ColumnDefinition, ...]


@dataclass(frozen=True, slots=True)
class CreateType(Statement):
    name: ObjectName
    if_not_exists: bool
    type: TableType


@dataclass(frozen=True, slots=True)
class Parameter(Node):
    """Only the catalog can tell whether a `NamedType` is a table type. A `Variable` names a declared one."""

    name: Identifier
    type: TypeName | TableType | Variable | ObjectName
    default: Expression | None


@dataclass(frozen=True, slots=True)
class ReturnedRowset(Node):
    name: Identifier
    type: TableType | Variable | ObjectName | None


@dataclass(frozen=True, slots=True)
class Body(Node):
    """The span is all the text between BEGIN and END, which parses as a script."""

    statements: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class CreateFunction(Statement):
    name: ObjectName
    if_not_exists: bool
    parameters: tuple[Parameter, ...]
    results: tuple[ReturnedRowset, ...]
    body: Body


@dataclass(frozen=True, slots=True)
class Return(Statement):
    """The optional last statement of a function."""


@dataclass(frozen=True, slots=True)
class CreateProcedure(Statement):
    name: ObjectName
    if_not_exists: bool
    parameters: tuple[Parameter, ...]
    body: Body


@dataclass(frozen=True, slots=True)
class CreatePackage(Statement):
    name: ObjectName
    if_not_exists: bool
    parameters: tuple[Parameter, ...]
    body: Body


@dataclass(frozen=True, slots=True)
class ImportPackage(Statement):
    name: ObjectName
    arguments: tuple[Expression | Default, ...]
    alias: Identifier | None


@dataclass(frozen=True, slots=True)
class ExportVariable(Statement):
    is_const: bool
    name: Identifier
    type: TypeName | None
    value: Expression


@dataclass(frozen=True, slots=True)
class ExportAssembly(Statement):
    name: ObjectName | Variable
    is_system: bool


@dataclass(frozen=True, slots=True)
class Option(Node):
    """`name = value`. CREDENTIAL takes a name, REMOTABLE_TYPES takes types, and the others take text."""

    name: Identifier
    value: Expression | ObjectName | tuple[TypeName, ...]


@dataclass(frozen=True, slots=True)
class CreateDataSource(Statement):
    """`kind` is AZURESQLDB, AZURESQLDW, SQLSERVER, ODBC or SQLITE."""

    name: ObjectName
    if_not_exists: bool
    kind: str
    options: tuple[Option, ...]


@dataclass(frozen=True, slots=True)
class AlterDataSource(Statement):
    name: ObjectName
    options: tuple[Option, ...]


@dataclass(frozen=True, slots=True)
class CreateCredential(Statement):
    name: ObjectName
    if_not_exists: bool
    options: tuple[Option, ...]


@dataclass(frozen=True, slots=True)
class AlterCredential(Statement):
    name: ObjectName
    options: tuple[Option, ...]
