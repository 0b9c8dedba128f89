"""Completion, highlighting, and where an entry ends."""

from pathlib import Path

import pytest
from pygments.token import Comment, Keyword, Name, String

from usqlpy.session.entries import is_finished
from usqlpy.session.lexer import USqlLexer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT * FROM @p|", ["@plants"]),
        ("SELECT sto| FROM @plants", ["stock"]),
        ("SELECT p.| FROM @plants AS p", ["name", "stock"]),
        ("SELECT sku| FROM @odd", ["[SKU]"]),
        ("SELECT name.tou|", ["ToUpper", "ToUpperInvariant"]),
        ("SELECT f(p.name.Split(',')[0].Len|) FROM @plants AS p", ["Length"]),
        ("SELECT name.Split(')').FirstO| FROM @plants", ["FirstOrDefault"]),
        ("SELECT [SKU].HasV| FROM @odd", ["HasValue"]),
        ('SELECT "a.b".Subs|', ["Substring"]),
        ("SELECT @day.AddDays(1).DayOf|", ["DayOfWeek", "DayOfYear"]),
        ("SELECT Math.Sq|", ["Sqrt"]),
        ("SELECT DayOfWeek.Mo|", ["Monday"]),
        ("USING Extractors.Cs|", ["Csv"]),
        ("sele|", ["SELECT"]),
        ('SELECT "sto|', []),
        ("SELECT nothing.|", []),
    ],
)
def test_completion(session, text, expected):
    session.run("DECLARE @day = DateTime.Today; @odd = SELECT (int?) stock AS [SKU] FROM @plants;")
    assert [each.text for each in session.complete(text.replace("|", ""), text.index("|"))] == expected


@pytest.mark.parametrize(
    "text",
    [
        "@a = SELECT CASE WHEN x THEN 1 ELSE 2 END AS y FROM @b;",
        "IF true THEN DROP TABLE IF EXISTS T; IF false THEN DROP TABLE U; END; END;",
        "CREATE PROCEDURE P() AS BEGIN DROP TABLE T; END;",
        "FOREACH @x IN @r DO DROP TABLE T; END;",
        "DECLARE @f Func<int, int> = n => { return n; };",
        'DECLARE @s = @"a;\nb;" /* ; */;',
    ],
)
def test_only_the_last_semicolon_finishes_a_statement(text):
    ends = [end + 1 for end, character in enumerate(text) if character == ";" and is_finished(text[: end + 1])]
    assert ends == [len(text)]


def test_the_lexer_tells_the_kinds_of_words_apart():
    tokens = list(USqlLexer().get_tokens('SELECT COUNT(*) AS [FROM], @"a\\" FROM @r; // AS'))
    assert {
        (Keyword, "SELECT"),
        (Name.Builtin, "COUNT"),
        (Name, "[FROM]"),
        (String, '@"a\\"'),
        (Name.Variable, "@r"),
        (Comment.Single, "// AS"),
    } <= set(tokens)


def test_the_lexer_keeps_every_character():
    scripts = [path.read_text(encoding="utf-8") for path in (Path(__file__).parents[2] / "scripts").rglob("*.usql")]
    for text in (*scripts, "\"open\n'#` /* x"):
        assert "".join(value for _, _, value in USqlLexer().get_tokens_unprocessed(text)) == text
