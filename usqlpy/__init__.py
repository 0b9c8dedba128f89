"""Run U-SQL scripts, unchanged, on any machine.

result = usqlpy.run("daily.usql", params={"day": "2024-02-29"})
for output in result.outputs:
    print(output.path, output.rows)
"""

from usqlpy.diagnostics import (
    Diagnostic,
    JobError,
    MissingError,
    ScriptError,
    Status,
    UnsupportedError,
    UsageError,
    UsqlError,
)
from usqlpy.engines.work import OutputFile, TableWrite
from usqlpy.formats import Extractor, Input, Outputter
from usqlpy.job import Report, Result, check, run
from usqlpy.plan.types import Column

__all__ = [
    "Column",
    "Diagnostic",
    "Extractor",
    "Input",
    "JobError",
    "MissingError",
    "OutputFile",
    "Outputter",
    "Report",
    "Result",
    "ScriptError",
    "Status",
    "TableWrite",
    "UnsupportedError",
    "UsageError",
    "UsqlError",
    "check",
    "run",
]
