"""Generate the inputs, run the jobs and print a Markdown table."""

import argparse
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.jobs import JOBS
from tests.benchmarks.measure import BenchmarkError, compare

HEADINGS = ["Job", "Input", "usqlpy", "By hand", "Time ratio", "CPU ratio", "usqlpy peak", "By hand peak"]


def main():
    jobs = {job.name: job for job in JOBS}
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help=f"any of {', '.join(jobs)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="the size of the inputs, as a share of the usual")
    parser.add_argument("--runs", type=int, default=3, help="how many runs to take the fastest of")
    options = parser.parse_args()
    if unknown := set(options.names) - set(jobs):
        parser.error(f"there is no job {', '.join(sorted(unknown))}")

    machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}"
    print(f"{machine}, Python {platform.python_version()}, DuckDB {version('duckdb')}\n")
    print_row(HEADINGS)
    print_row(["---", *["--:"] * (len(HEADINGS) - 1)])
    for name in options.names or jobs:
        try:
            print_row([f"`{name}`", *figures(jobs[name], options.scale, options.runs)])
        except BenchmarkError as error:
            sys.exit(f"{name}: {error}")


def figures(job, scale, runs):
    with TemporaryDirectory() as folder:
        inputs = Path(folder, "in")
        inputs.mkdir()
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(job.make_input, inputs, scale).result()
        size = sum(path.stat().st_size for path in inputs.rglob("*"))
        ours, theirs = compare(job, Path(folder), runs)
    times = [f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s"]
    ratios = [f"{ours.seconds / theirs.seconds:.2f}", f"{ours.cpu_seconds / theirs.cpu_seconds:.2f}"]
    return [megabytes(size), *times, *ratios, megabytes(ours.peak_bytes), megabytes(theirs.peak_bytes)]


def megabytes(size):
    return f"{size / 1e6:.0f} MB"


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
