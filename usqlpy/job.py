"""Compile, execute, commit. This is the only place that knows every phase."""

import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from usqlpy.binder import Job, bind_script
from usqlpy.diagnostics import Code, Diagnostic, Status, UsageError, UsqlError, closest, error_for, fault, unsupported
from usqlpy.engines.work import OutputFile, Progress, Work
from usqlpy.plan.actions import Plan
from usqlpy.settings import load_settings
from usqlpy.storage import Staging, Store
from usqlpy.syntax import ast, parse, read_source

Location = str | PathLike[str]

# Every phase recurses over expressions, whose depth the binder limits.
_RECURSION_LIMIT = 50_000
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_DEFINITION = re.compile(r"\b(class|struct|enum)\b")


@dataclass(frozen=True)
class Result:
    """What a script that ran has written."""

    outputs: tuple[OutputFile, ...]
    warnings: tuple[Diagnostic, ...]
    seconds: float


@dataclass(frozen=True)
class Report:
    """What `check` found in a script."""

    path: Path
    diagnostics: tuple[Diagnostic, ...]

    @property
    def status(self) -> Status:
        statuses = {diagnostic.code.status for diagnostic in self.diagnostics}
        return max(statuses, key=list(Status).index, default=Status.OK)


def run(
    script: Location,
    *,
    data_root: Location | None = None,
    params: Mapping[str, object] = {},
    mounts: Mapping[str, Location] = {},
    config: Location | None = None,
    engine: str = "duckdb",
    progress: Progress | None = None,
) -> Result:
    """Run the script in the file `script`. If anything fails, no output is touched and a `UsqlError` says why."""
    if engine != "duckdb":
        raise unsupported("Spark") if engine == "spark" else fault(Code.USAGE, f"there is no engine called {engine}")
    started, path = time.monotonic(), Path(script)
    with _deep_recursion():
        tree = parse(read_source(path))
        require_used(params, [tree])
        job = _job(path, data_root, params, mounts, config)
        plan = bind_script(tree, job)
        if not all(diagnostic.is_warning for diagnostic in job.diagnostics):
            raise error_for(_in_order(job.diagnostics))
        outputs = _execute(plan, job, progress or (lambda activity, share: None))
    return Result(tuple(outputs), tuple(dict.fromkeys(job.diagnostics)), time.monotonic() - started)


def check(
    script: Location,
    *,
    syntax_only: bool = False,
    data_root: Location | None = None,
    params: Mapping[str, object] = {},
    mounts: Mapping[str, Location] = {},
    config: Location | None = None,
) -> Report:
    """Find every independent fault in a script, without its data. Only a `UsageError` is raised."""
    path = Path(script)
    with _deep_recursion():
        try:
            tree = parse(read_source(path))
        except UsageError:
            raise
        except UsqlError as error:
            return Report(path, error.diagnostics)
        if syntax_only:
            return Report(path, ())
        bind_script(tree, job := _job(path, data_root, params, mounts, config))
    return Report(path, _in_order(job.diagnostics))


def variables_of(script: ast.Script) -> set[str]:
    """The names, without their `@`, of the variables that a script mentions, even in a branch that is not taken."""
    names = (node.text for node in ast.walk(script) if isinstance(node, ast.Identifier))
    return {name[1:] for name in names if name.startswith("@")}


def require_used(params: Mapping[str, object], scripts: Sequence[ast.Script]) -> None:
    used = set().union(*map(variables_of, scripts)) if params else set()
    for name in params:
        if name.removeprefix("@") not in used:
            cure = f"did you mean `{guess}`?" if (guess := closest(name, used)) else ""
            raise fault(Code.USAGE, f"the parameter `{name}` is never used", help=cure)


def _job(
    script: Path,
    data_root: Location | None,
    params: Mapping[str, object],
    mounts: Mapping[str, Location],
    config: Location | None,
) -> Job:
    settings = load_settings(
        script.parent,
        data_root=None if data_root is None else Path(data_root),
        mounts={prefix: str(target) for prefix, target in mounts.items()},
        config=None if config is None else Path(config),
    )
    parameters = {name.removeprefix("@"): str(value) for name, value in params.items()}
    return Job(Store(settings), script.stem, parameters, _has_code_behind(script))


def _has_code_behind(script: Path) -> bool:
    """Most scripts have a `.usql.cs` that is only the empty template."""
    path = script.with_name(f"{script.name}.cs")
    text = path.read_bytes().replace(b"\0", b"").decode(errors="replace") if path.is_file() else ""
    return bool(_DEFINITION.search(_COMMENT.sub("", text)))


def _execute(plan: Plan, job: Job, progress: Progress) -> list[OutputFile]:
    from usqlpy.engines.duckdb.steps import execute

    with Staging(job.store) as staging:
        work = Work(job.store, staging, progress, job.diagnostics)
        execute(plan, work)
        progress("putting the outputs in place", lambda: None)
        staging.commit()
    return work.outputs


def _in_order(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=lambda each: each.span.start if each.span else -1))


@contextmanager
def _deep_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
