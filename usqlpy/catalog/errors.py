"""The ways in which the catalog says no."""

from collections.abc import Iterable
from pathlib import Path

from usqlpy.diagnostics import Code, UsqlError, closest, fault


def broken_rule(message: str, help: str = "") -> UsqlError:
    return fault(Code.CATALOG_RULE, message, help=help)


def absent(message: str, help: str = "", subject: str = "") -> UsqlError:
    return fault(Code.MISSING_OBJECT, message, help=help, subject=subject)


def near_name(name: str, candidates: Iterable[str]) -> str:
    """Help for a name that is not among `candidates`, or nothing."""
    guess = closest(name, candidates)
    if guess is None:
        return ""
    return f"names are case-sensitive; write `{guess}`" if guess.lower() == name.lower() else f"did you mean `{guess}`?"


def conflict(reason: str) -> UsqlError:
    return fault(
        Code.STORAGE,
        f"another job changed the catalog while this one ran: {reason}",
        help="this job has changed nothing; run it again",
    )


def damaged(folder: Path, reason: str) -> UsqlError:
    return fault(
        Code.STORAGE,
        f"the catalog in {folder} is damaged: {reason}",
        help="it was left as it is; restore the folder from a copy, or move it away to start an empty catalog",
    )


def inaccessible(doing: str, folder: Path, reason: str) -> UsqlError:
    return fault(Code.STORAGE, f"cannot {doing} the catalog in {folder}: {reason}")
