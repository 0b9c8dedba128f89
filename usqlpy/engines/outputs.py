"""Name the files of an OUTPUT."""

from collections.abc import Sequence
from typing import Any

from usqlpy.diagnostics import located
from usqlpy.dotnet.objects import writer
from usqlpy.engines.work import Work
from usqlpy.plan.actions import Output
from usqlpy.plan.types import DATETIME, Type
from usqlpy.runtime.values import from_units
from usqlpy.storage import StagedFile, parse_pattern


def stage(output: Output, values: Sequence[Any], work: Work) -> StagedFile:
    """Begin the file for the rows that have `values` in the columns that the path names."""
    columns = [output.source.schema[index] for index in output.partition]
    named = {column.name: _in_path(column.type, value) for column, value in zip(columns, values, strict=True)}
    with located(output.path.span):
        return work.staging.stage(parse_pattern(output.path.text, for_output=True), named)


def _in_path(type: Type, value: Any) -> Any:
    return value if value is None or type.plain == DATETIME else from_units(writer(type)(value, None, None))
