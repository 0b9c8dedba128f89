"""Every command of docs/porting.md runs on the example estate, and prints what the guide shows."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import COMMAND
from tests.system import require

ROOT = Path(__file__).parents[2]
BLOCKS = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs/porting.md").read_text("utf-8"), re.S))
STEPS = re.findall(r"^\$ usqlpy (.*)\n((?:(?!\$ ).*\n)*)", BLOCKS.replace("\\\n", ""), re.M)


def follow(steps, folder):
    """The exit status of each step."""
    shutil.copytree(ROOT / "scripts/estate", folder, ignore=shutil.ignore_patterns("output", "_catalog"))
    statuses = []
    for line, shown in steps:
        arguments, _, target = line.partition(" > ")
        command = [*COMMAND, *shlex.split(arguments)]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)
        if target:
            (folder / target).write_text(done.stdout, encoding="utf-8")
        else:
            pattern = ".*".join(map(re.escape, shown.split("...\n")))
            assert re.fullmatch(pattern, done.stdout, re.S), done.stdout + done.stderr
        statuses.append(done.returncode)
    return statuses


def test_the_guide_on_duckdb(tmp_path):
    assert len(STEPS) == BLOCKS.count("$ ")
    assert follow([step for step in STEPS if "spark" not in step[0]], tmp_path / "estate") == [1, 0, 1, 0, 0, 0, 1]
    assert "Nursery.dbo.Sales" in (tmp_path / "estate/assessment.html").read_text("utf-8")


@pytest.mark.xdist_group("spark")
def test_the_guide_on_spark(tmp_path, monkeypatch):
    require("java", "apt-get install default-jre-headless")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    start = next(number for number, step in enumerate(STEPS) if "spark" in step[0])
    assert follow(STEPS[start : start + 2], tmp_path / "estate") == [0, 0]
