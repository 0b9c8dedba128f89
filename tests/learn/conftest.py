import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from usqlpy import UsqlError
from usqlpy.cli.commands.learn import command

PAGE = Path(__file__).parents[2] / "docs/learn.md"


@pytest.fixture
def learn():
    """Run a subcommand in this process, and give its exit status and all that it says."""

    def run(*arguments):
        result = CliRunner().invoke(command, list(map(str, arguments)), env={"COLUMNS": "80"})
        if isinstance(result.exception, UsqlError):
            return result.exception.exit_status, result.output + str(result.exception)
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        return result.exit_code, result.output

    return run


@pytest.fixture
def teacher(tmp_path, learn):
    """The course that the manual shows, built."""
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.M | re.S):
        (path := tmp_path / "teacher" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert learn("build", tmp_path / "teacher")[0] == 0
    return tmp_path / "teacher"


@pytest.fixture
def student(tmp_path, teacher, learn, monkeypatch):
    """A copy of that course, which is the current folder."""
    assert learn("init", tmp_path / "student", "--course", teacher)[0] == 0
    monkeypatch.chdir(tmp_path / "student")
    return tmp_path / "student"
