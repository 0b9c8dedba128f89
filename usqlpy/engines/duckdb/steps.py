"""Run a plan as a series of queries.

A relation is stored in a temporary table if it has several readers, so that it is computed once, or if it lies deep
in the plan, since DuckDB's planning time grows faster than a query does. Everything else streams.
"""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb
from sqlglot import exp

from usqlpy.diagnostics import located
from usqlpy.engines.duckdb.faults import explained
from usqlpy.engines.duckdb.rows import query_of_constants, query_of_rows, rows_of_query
from usqlpy.engines.duckdb.scans import Scan
from usqlpy.engines.duckdb.session import Session
from usqlpy.engines.duckdb.writes import partitions, write_file
from usqlpy.engines.inputs import find_inputs
from usqlpy.engines.transforms import transformed
from usqlpy.engines.work import OutputFile, Work
from usqlpy.formats import NativeMismatch
from usqlpy.plan.actions import Output, Plan
from usqlpy.plan.liveness import live_columns
from usqlpy.plan.relations import Extract, Relation, Transform, Values, inputs_first
from usqlpy.runtime.evaluate import evaluate
from usqlpy.sql.queries import QueryWriter, select
from usqlpy.sql.representation import column
from usqlpy.storage import StagedFile, parse_pattern

_DEEPEST_QUERY = 24

_Result = TypeVar("_Result")


def execute(plan: Plan, work: Work) -> None:
    if not plan.outputs:
        return
    with explained(), TemporaryDirectory(prefix="usqlpy-") as scratch, closing(Session(Path(scratch))) as session:
        steps = _Steps(session, work, [output.source for output in plan.outputs])
        # Begun first, so that a path that cannot be written fails before any work is done.
        files = [None if output.partition else _stage(output, work) for output in plan.outputs]
        for output, file in zip(plan.outputs, files, strict=True):
            steps.write(output, file)


def _stage(output: Output, work: Work, values: Mapping[str, Any] = {}) -> StagedFile:
    with located(output.path.span):
        return work.staging.stage(parse_pattern(output.path.text, for_output=True), values)


class _Steps:
    def __init__(self, session: Session, work: Work, roots: Sequence[Relation]) -> None:
        self._session = session
        self._work = work
        self._live = live_columns(roots)
        inputs = find_inputs(roots, work).items()
        self._scans = {each: Scan(session, work, each, files, self._live[each]) for each, files in inputs}
        self._readers = Counter([*roots, *(source for each in inputs_first(roots) for source in each.inputs)])
        self._depths: dict[Relation, int] = {}
        self._tables: dict[Relation, str] = {}
        self._transformed: dict[Relation, exp.Query] = {}
        self._writer = QueryWriter(session.speller, self._live, self._provided)
        self._read_now: list[Relation] = []

    def write(self, output: Output, file: StagedFile | None) -> None:
        started, session = time.monotonic(), self._session
        self._store_inputs(output.source, output.path.text)

        def record(file: StagedFile, rows: int) -> None:
            nonlocal started
            seconds, started = time.monotonic() - started, time.monotonic()
            self._work.outputs.append(OutputFile(file.name, file.location, rows, file.path.stat().st_size, seconds))

        activity = f"writing {output.path.text}"
        if file is not None:
            record(file, self._run(output.source, activity, lambda query: write_file(session, output, query, file)))
            return
        for values, query in self._run(output.source, activity, lambda query: partitions(session, output, query)):
            part = _stage(output, self._work, values)
            record(part, write_file(session, output, query, part))

    def _store_inputs(self, root: Relation, purpose: str) -> None:
        for relation in inputs_first([root], known=self._depths):
            depth = 1 + max((self._depths[source] for source in relation.inputs), default=0)
            if isinstance(relation, Transform):
                self._transformed[relation], depth = self._transform(relation, f"computing {purpose}"), 1
            if self._readers[relation] > 1 or (depth > _DEEPEST_QUERY and relation is not root):
                self._tables[relation] = self._run(relation, f"computing {purpose}", self._session.store)
                depth = 1
            self._depths[relation] = depth

    def _transform(self, transform: Transform, activity: str) -> exp.Query:
        types = [each.type for each in transform.source.schema]
        live = {index: transform.schema[index].type for index in sorted(self._live[transform])}

        def run(query: exp.Query) -> exp.Query:
            in_order = select({index: self._session.speller.spell(column(index)) for index in range(len(types))}, query)
            rows = transformed(transform, rows_of_query(self._session, in_order, types))
            return query_of_rows(self._session, rows, live)

        return self._run(transform.source, activity, run)

    def _run(self, relation: Relation, activity: str, use: Callable[[exp.Query], _Result]) -> _Result:
        while True:
            self._read_now = []
            try:
                query = self._writer.query(relation)
                self._work.progress(activity, self._session.progress)
                result = use(query)
            except (duckdb.Error, NativeMismatch):
                scans = [
                    self._scans[each]
                    for each in self._read_now
                    if isinstance(each, Extract) and each not in self._tables
                ]
                if not sum(scan.retreat() for scan in scans):
                    raise
            else:
                self._release([each for each in self._read_now if each in self._tables])
                return result

    def _release(self, stored: Sequence[Relation]) -> None:
        for relation in stored:
            self._readers[relation] -= 1
            if not self._readers[relation]:
                self._session.drop(self._tables[relation])

    def _provided(self, relation: Relation) -> exp.Query | None:
        live = self._live[relation]
        self._read_now.append(relation)
        if relation in self._tables:
            columns = {index: self._session.speller.spell(column(index)) for index in live}
            return select(columns, exp.to_identifier(self._tables[relation]))
        if relation in self._transformed:
            return self._transformed[relation]
        if isinstance(relation, Extract):
            return self._scans[relation].query()
        if isinstance(relation, Values):
            rows = [[evaluate(value) if n in live else None for n, value in enumerate(row)] for row in relation.rows]
            return query_of_constants(self._session, rows, {n: relation.schema[n].type for n in sorted(live)})
        return None
