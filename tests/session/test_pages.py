"""The examples of docs/shell.md and docs/python.md give what the pages show. The notebook's are in test_notebook."""

import doctest
import re
import shlex

import pytest

from tests.command import usqlpy
from tests.session.pages import blocks


@pytest.mark.parametrize("transcript", blocks("shell.md", "console"), ids=lambda text: text.split()[2])
def test_a_command(transcript, tmp_path):
    (tmp_path / "plants.csv").write_text(*blocks("shell.md", "csv"))
    (tmp_path / "restock.usql").write_text(*blocks("shell.md", "usql"))
    command, _, rest = transcript.partition("\n")
    typed = re.compile(r"^(?:usql>|  \.\.\.) (.*\n)", re.M)
    done = usqlpy(*shlex.split(command)[2:], cwd=tmp_path, input="".join(typed.findall(rest)))
    assert (done.stdout, done.stderr) == (typed.sub("", rest), "")


def test_the_python_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest("".join(blocks("python.md", "pycon")), {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed
