"""Hand rows that Python has over to DuckDB, and take a query's rows back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from sqlglot import exp

from usqlpy.engines.duckdb.dialect import sql_text
from usqlpy.engines.duckdb.session import Session
from usqlpy.plan.types import BOOL, Type
from usqlpy.sql.queries import select, union_all
from usqlpy.sql.representation import column, literal
from usqlpy.sql.spell import call
from usqlpy.sql.terms import Declined

Row = Sequence[Any]

_MOST_LITERAL_ROWS = 8
_FIRST_BATCH, _LARGEST_BATCH, _BATCH_BYTES = 16, 32_768, 8 << 20


def query_of_constants(session: Session, rows: Sequence[Row], types: Mapping[int, Type]) -> exp.Query:
    """A query whose column n, for each n in `types`, is item n of each of `rows`. Strings are UTF-16 units."""
    if len(rows) <= _MOST_LITERAL_ROWS:
        with suppress(Declined):
            spell, source = session.speller.spell, rows or [[None] * (1 + max(types, default=0))]
            query = union_all(
                select({n: spell(literal(row[n], type)) for n, type in types.items()}, None) for row in source
            )
            return query if rows else query.limit(0, copy=False)
    return query_of_rows(session, rows, types)


def query_of_rows(session: Session, rows: Iterable[Row], types: Mapping[int, Type]) -> exp.Query:
    """Likewise for any number of rows, which pass through a scratch file and so need not fit in memory."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    from usqlpy.runtime.arrow import arrow_type, to_arrow

    path = session.scratch / session.new_name("rows")
    schema = pa.schema([(f"c{n}", arrow_type(type)) for n, type in (types or {0: BOOL}).items()])
    rest, size = iter(rows), _FIRST_BATCH
    with ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        while batch := list(islice(rest, size)):
            arrays = [to_arrow([row[n] for row in batch], type) for n, type in types.items()]
            table = pa.Table.from_arrays(arrays or [pa.nulls(len(batch), pa.bool_())], schema=schema)
            writer.write_table(table)
            size = max(1, min(size * 8, _LARGEST_BATCH, size * _BATCH_BYTES // (table.nbytes + 1)))
    plain = exp.PropertyEQ(this=exp.to_identifier("hive_partitioning"), expression=exp.false())
    source = call("read_parquet", exp.Literal.string(str(path)), plain)
    return select({n: session.speller.spell(column(n)) for n in types}, source)


def rows_of_query(session: Session, query: exp.Query, types: Sequence[Type]) -> Iterator[Row]:
    """The rows of `query`, with strings as ordinary text. No other query may run until they have all been read."""
    from usqlpy.runtime.arrow import from_arrow

    with session.running():
        for batch in session.connection.sql(sql_text(query)).to_arrow_reader(_LARGEST_BATCH // 4):
            yield from zip(
                *(from_arrow(array, type) for array, type in zip(batch.columns, types, strict=True)), strict=True
            )
