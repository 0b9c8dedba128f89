"""The `usqlpy` command: a module for each subcommand, over the public API."""

import signal
from typing import Annotated

import typer

from usqlpy.cli import catalog, check, infer, run
from usqlpy.cli.terminal import show_diagnostics, show_text
from usqlpy.diagnostics import UsqlError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("run")(run.command)
app.command("check")(check.command)
app.command("infer")(infer.command)
app.command("catalog")(catalog.command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show_text(f"usqlpy {version('usqlpy')}")
        raise typer.Exit


@app.callback()
def _(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Run U-SQL scripts, unchanged, on this machine.

    The exit status is 0 for success, 1 for a fault in a script or its data, 2 for wrong usage, and 3 for valid U-SQL
    that cannot run here.
    """


def main() -> None:
    # So that being told to stop cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="usqlpy")
    except UsqlError as error:
        show_diagnostics(error.diagnostics)
        raise SystemExit(error.exit_status) from None
