"""What a job gives an engine, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from usqlpy.diagnostics import Diagnostic
from usqlpy.storage import Staging, Store

Progress = Callable[[str, Callable[[], float | None]], None]
"""Is told what a job starts to do, with a function that any thread may call for the share of that which is done."""


@dataclass(frozen=True, slots=True)
class OutputFile:
    """A file that a job wrote. `path` is as the script has it, and `location` is the local path or the URL."""

    path: str
    location: str
    rows: int
    bytes: int
    seconds: float


@dataclass(frozen=True)
class Work:
    store: Store
    staging: Staging
    progress: Progress
    warnings: list[Diagnostic]
    outputs: list[OutputFile] = field(default_factory=list)
