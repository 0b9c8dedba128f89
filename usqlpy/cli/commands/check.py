"""`usqlpy check`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from usqlpy import job
from usqlpy.cli.options import Assemblies, Config, DataRoot, Mounts, Params, pairs
from usqlpy.cli.terminal import counted, show_diagnostics, show_text
from usqlpy.diagnostics import Code, Diagnostic, Status, UnsupportedError, fault

_STYLES = {Status.OK: "green", Status.UNSUPPORTED: "yellow", Status.NEEDS: "yellow", Status.ERROR: "red"}


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Scripts, or folders to search for them.")],
    syntax_only: Annotated[bool, typer.Option("--syntax-only", help="Only parse.")] = False,
    format: Annotated[Format, typer.Option(help="How to report.")] = Format.TEXT,
    data_root: DataRoot = None,
    param: Params = None,
    mount: Mounts = None,
    assembly: Assemblies = None,
    config: Config = None,
) -> None:
    """Find the faults in scripts, without their data and without running them."""
    params, mounts, assemblies = pairs("--param", param), pairs("--mount", mount), pairs("--assembly", assembly)
    reports = [
        job.check(
            script,
            syntax_only=syntax_only,
            data_root=data_root,
            params=params,
            mounts=mounts,
            assemblies=assemblies,
            config=config,
        )
        for script in _scripts(paths)
    ]
    if format is Format.JSON:
        print(json.dumps({"scripts": [_as_json(report) for report in reports]}, indent=2))
    else:
        _show(reports)
    statuses = {report.status for report in reports}
    if statuses & {Status.ERROR, Status.NEEDS}:
        raise typer.Exit(1)
    if Status.UNSUPPORTED in statuses:
        raise typer.Exit(UnsupportedError.exit_status)


def _scripts(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := sorted(each for each in path.rglob("*") if each.suffix.lower() == ".usql" and each.is_file()):
            yield from found
        else:
            raise fault(Code.USAGE, f"there is no .usql file in {path}")


def _show(reports: Sequence[job.Report]) -> None:
    for report in reports:
        show_diagnostics(report.diagnostics, sys.stdout)
        show_text(f"{report.path}: {report.status}", _STYLES[report.status])
    if len(reports) > 1:
        counts = Counter(report.status for report in reports)
        tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
        show_text(f"{counted(len(reports), 'script')}: {tally}", "bold")


def _as_json(report: job.Report) -> dict[str, object]:
    return {"path": str(report.path), "status": report.status, "diagnostics": list(map(_entry, report.diagnostics))}


def _entry(diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "code": str(diagnostic.code),
        "severity": "warning" if diagnostic.is_warning else "error",
        "message": diagnostic.message,
        "line": diagnostic.line,
        "column": diagnostic.column,
        "help": diagnostic.help,
    }
