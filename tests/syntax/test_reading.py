"""Scripts as editors save them."""

import pytest

from usqlpy.diagnostics import Code, ScriptError, UsageError
from usqlpy.syntax import read_source

TEXT = 'DECLARE @a = 1;\r\nDECLARE @b = "é";\r\n'


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_the_text_is_the_same_in_each_encoding(tmp_path, mark, encoding):
    path = tmp_path / "job.usql"
    path.write_bytes((mark + TEXT).encode(encoding))
    assert read_source(path).text == TEXT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.encode("cp1252"), r"(?s)not valid UTF-8.*job.usql:2:15.*0xE9"),
        (TEXT.encode("utf-16-le"), "no byte order mark"),
        (TEXT.encode("utf-16-be"), "no byte order mark"),
        (TEXT.encode("utf-32"), "UTF-32"),
        (TEXT.encode("utf-16")[:-1], "not valid UTF-16"),
    ],
)
def test_another_encoding_is_named(tmp_path, content, cause):
    path = tmp_path / "job.usql"
    path.write_bytes(content)
    with pytest.raises(ScriptError, match=cause) as raised:
        read_source(path)
    assert raised.value.diagnostics[0].code is Code.SCRIPT_ENCODING


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"cannot read .*absent\.usql"):
        read_source(tmp_path / "absent.usql")
