"""`usqlpy run`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from usqlpy import job
from usqlpy.cli.options import Assemblies, Config, DataRoot, Mounts, Params, pairs
from usqlpy.cli.terminal import counted, live_progress, show_diagnostics, show_table, show_text
from usqlpy.syntax import parse, read_source

_MOST_LISTED = 40
_WIDEST_EXCERPT = 80


def command(
    scripts: Annotated[list[Path], typer.Argument(metavar="SCRIPT...", help="The .usql files, in the order to run.")],
    data_root: DataRoot = None,
    param: Params = None,
    mount: Mounts = None,
    assembly: Assemblies = None,
    config: Config = None,
    no_user_code: Annotated[bool, typer.Option("--no-user-code", help="Refuse the user's C# and Python.")] = False,
    engine: Annotated[str, typer.Option(metavar="NAME", help="duckdb or spark.")] = "duckdb",
    master: Annotated[str | None, typer.Option(metavar="URL", help="Spark's master, such as local[4].")] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="How many threads. Default: one to a core.")] = None,
    memory_limit: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The engine's memory, such as 2GB; past it, it spills to disk.")
    ] = None,
) -> None:
    """Run scripts in turn, stopping at the first that fails. A script's outputs appear together or not at all."""
    mounts = pairs("--mount", mount)
    for script, params in zip(scripts, _share_out(pairs("--param", param), scripts), strict=True):
        with live_progress() as progress:
            result = job.run(
                script,
                data_root=data_root,
                params=params,
                mounts=mounts,
                assemblies=pairs("--assembly", assembly),
                config=config,
                user_code=not no_user_code,
                engine=engine,
                master=master,
                threads=threads,
                memory_limit=memory_limit,
                progress=progress,
            )
        show_diagnostics(result.warnings)
        _summarise(script, result)


def _share_out(params: Mapping[str, str], scripts: Sequence[Path]) -> list[Mapping[str, str]]:
    """For each script, the parameters that it mentions."""
    if not params or len(scripts) == 1:
        return [params] * len(scripts)
    trees = [parse(read_source(script)) for script in scripts]
    job.require_used(params, trees)
    mentioned = map(job.variables_of, trees)
    return [{name: value for name, value in params.items() if name.removeprefix("@") in names} for names in mentioned]


def _summarise(script: Path, result: job.Result) -> None:
    rows = [
        (f"{output.rows:,}", _size(output.bytes), f"{output.seconds:.2f} s", _nearby(output.location))
        for output in result.outputs
    ]
    tables = [(f"{each.rows:,}", "", f"{each.seconds:.2f} s", f"table {each.table}") for each in result.tables]
    if rows or tables:
        show_table([("rows", "size", "time", "output"), *tables, *rows[:_MOST_LISTED]], numeric=(0, 1, 2))
    if rest := result.outputs[_MOST_LISTED:]:
        show_text(f"and {counted(len(rest), 'more file')} with {counted(sum(each.rows for each in rest), 'row')}")
    for span in result.compiled:
        show_text(f"ran as C#, at line {span.line}: {shorten(span.text, _WIDEST_EXCERPT, placeholder=' ...')}", "dim")
    show_text(f"{script}: done in {result.seconds:.2f} s", "green")


def _size(count: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= factor:
            return f"{count / factor:,.1f} {unit}"
    return f"{count} B"


def _nearby(location: str) -> str:
    path, here = Path(location), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else location
