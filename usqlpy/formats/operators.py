"""What PROCESS, REDUCE, COMBINE and APPLY call: user-defined operators over rowsets.

Values are as they are for extractors. Most operators derive from one of the four small classes, which see a row as a
mapping from column names to values; a column that a result leaves out gets its type's default.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from usqlpy.diagnostics import Code, fault
from usqlpy.formats.interface import Row
from usqlpy.plan.relations import Transform
from usqlpy.plan.types import Schema
from usqlpy.runtime.values import default_of

Record = Mapping[str, Any]
Group = Sequence[Sequence[Row]]
"""What one call of an operator is about: some rows of each input. For PROCESS and APPLY that is one row of one."""


@dataclass(frozen=True)
class Shape:
    """The columns of an operator's inputs and of its result. The engine itself fills those that are `readonly`."""

    inputs: tuple[Schema, ...]
    output: Schema
    readonly: frozenset[int] = frozenset()


def shape_of(transform: Transform) -> Shape:
    inputs = tuple(tuple(column for _, column in side) for side in transform.sides)
    return Shape(inputs, transform.produced, frozenset(position for position, _ in transform.copied))


class Operator(ABC):
    def check(self, shape: Shape) -> None:  # noqa: B027
        """Refuse, before any work starts, columns that will not do."""

    @abstractmethod
    def run(self, groups: Iterable[Group], shape: Shape) -> Iterable[Iterable[Row]]:
        """For each group in turn, its rows of the result. It may read ahead in `groups`."""


class _ByName(Operator):
    def run(self, groups: Iterable[Group], shape: Shape) -> Iterator[Iterable[Row]]:
        names = [[column.name for column in schema] for schema in shape.inputs]
        defaults = {column.name: default_of(column.type) for column in shape.output}

        def as_row(record: Record) -> Row:
            if len(filled := {**defaults, **record}) > len(defaults):
                message = f"{type(self).__name__} gave a column `{list(filled)[-1]}`, which the script does not declare"
                raise fault(Code.BAD_ROW, message)
            return list(filled.values())

        for group in groups:
            sides = (
                [dict(zip(keys, row, strict=True)) for row in rows] for keys, rows in zip(names, group, strict=True)
            )
            yield map(as_row, self._results(*sides))

    @abstractmethod
    def _results(self, *sides: list[dict[str, Any]]) -> Iterable[Record]: ...


class Processor(_ByName):
    @abstractmethod
    def process(self, row: Record) -> Record | None:
        """The row that replaces `row`, or None to drop it."""

    def _results(self, *sides: list[dict[str, Any]]) -> Iterable[Record]:
        return [] if (result := self.process(sides[0][0])) is None else [result]


class Applier(_ByName):
    @abstractmethod
    def apply(self, row: Record) -> Iterable[Record]:
        """The new columns of each row that `row` becomes."""

    def _results(self, *sides: list[dict[str, Any]]) -> Iterable[Record]:
        return self.apply(sides[0][0])


class Reducer(_ByName):
    @abstractmethod
    def reduce(self, rows: Sequence[Record]) -> Iterable[Record]:
        """The result for the rows that share a key."""

    def _results(self, *sides: list[dict[str, Any]]) -> Iterable[Record]:
        return self.reduce(sides[0])


class Combiner(_ByName):
    @abstractmethod
    def combine(self, left: Sequence[Record], right: Sequence[Record]) -> Iterable[Record]:
        """The result for the rows of each side that share a key. One side may have none."""

    def _results(self, *sides: list[dict[str, Any]]) -> Iterable[Record]:
        return self.combine(*sides)
