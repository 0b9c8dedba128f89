"""Run a job both ways, each as a whole process, and check that the rows agree."""

import csv
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import zip_longest

_USQLPY = "import sys; from usqlpy.cli import main; sys.exit(main())"
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def compare(job, folder, runs):
    """The costs of the fastest run in usqlpy and by hand. `folder` already has the job's input."""
    (folder / "job.usql").write_text(job.script, encoding="utf-8")
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(_run([_USQLPY, "run", "job.usql"], folder))
        (folder / "out.csv").replace(folder / "usqlpy.csv")
        theirs.append(_run([job.by_hand], folder))
        (folder / "out.csv").replace(folder / "by-hand.csv")
    check_rows(folder / "usqlpy.csv", folder / "by-hand.csv")
    return min(ours), min(theirs)


def _run(program, folder):
    start = time.perf_counter()
    command = [sys.executable, "-c", *program]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise BenchmarkError(said.decode(errors="replace"))
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _BYTES_PER_RSS_UNIT)


def check_rows(ours, theirs):
    with ours.open(encoding="utf-8", newline="") as left, theirs.open(encoding="utf-8", newline="") as right:
        number = 0
        for number, (got, wanted) in enumerate(zip_longest(csv.reader(left), csv.reader(right), fillvalue=[]), 1):
            if got != wanted and (len(got) != len(wanted) or not all(map(_is_same_value, got, wanted))):
                raise BenchmarkError(f"row {number} is {got} in usqlpy and {wanted} by hand")
    if not number:
        raise BenchmarkError("the job wrote no rows")


def _is_same_value(got, wanted):
    """The two spell a double differently: 1 and 1.0."""
    try:
        return got == wanted or ("." in wanted and float(got) == float(wanted))
    except ValueError:
        return False
