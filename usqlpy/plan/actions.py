"""What a script does with its rowsets."""

from dataclasses import dataclass

from usqlpy.diagnostics import Span
from usqlpy.plan.relations import PathText, Relation


@dataclass(frozen=True, eq=False)
class Output:
    """Write `source` with `outputter`, a `formats.Outputter`.

    Each value of the columns `partition`, which the path names, gets a file of its own, and they are not written.
    """

    source: Relation
    path: PathText
    partition: tuple[int, ...]
    outputter: object
    span: Span


@dataclass(frozen=True)
class Plan:
    outputs: tuple[Output, ...]
