"""Run the `usqlpy` command as a process."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "usqlpy"]


def usqlpy(*arguments, cwd=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=120, **options)
