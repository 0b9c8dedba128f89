"""The examples in the manual run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

import usqlpy

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = re.findall(r"```usql\n(.*?)```\n\n```\w+\n(.*?)```", (ROOT / "docs/language.md").read_text("utf-8"), re.S)


def only_output(script, folder):
    (folder / "example.usql").write_text(script, encoding="utf-8")
    (output,) = usqlpy.run(folder / "example.usql").outputs
    return Path(output.location).read_text(encoding="utf-8")


@pytest.mark.parametrize(("script", "expected"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_of_the_language_writes_what_is_shown(script, expected, tmp_path):
    assert only_output(script, tmp_path).splitlines() == expected.splitlines()


def test_the_readmes_script_runs_on_the_demos_data(tmp_path):
    shutil.copytree(ROOT / "scripts/json-to-csv/data", tmp_path / "data")
    script = re.search(r"```usql\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    assert only_output(script, tmp_path).splitlines()[1] == '1041,"BASIL, SWEET",7.20'


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
