"""A Pygments lexer. It only colours: unlike the parser's, it accepts any text."""

from collections.abc import Iterable
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

from usqlpy.syntax.tokens import BUILTINS, CSHARP_KEYWORDS, TYPE_KEYWORDS


def _any_of(names: Iterable[str], suffix: str = r"\b") -> words:
    return words(sorted(names), suffix=suffix)


class USqlLexer(RegexLexer):
    """U-SQL: SQL in capitals, with the expressions of C#."""

    name = "U-SQL"
    aliases: ClassVar[list[str]] = ["usql", "u-sql"]
    filenames: ClassVar[list[str]] = ["*.usql"]
    mimetypes: ClassVar[list[str]] = ["text/x-usql"]

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
            (r'(?:\$?@|@\$)"(?:[^"]|"")*"?', String),
            (r'\$?"(?:[^"\\\n]|\\.)*"?', String),
            (r"'(?:[^'\\\n]|\\.)*'?", String.Char),
            (r"@@?\w*", Name.Variable),
            (r"0[xX]\w+", Number.Hex),
            (r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?[a-zA-Z]{0,2}", Number),
            # Straight after an operand, a bracket starts an index.
            (r"(?<![\w)\]>?])\[(?:[^\]\n]|\]\])+\]", Name),
            (_any_of(["true", "false", "null"]), Keyword.Constant),
            (_any_of(TYPE_KEYWORDS), Keyword.Type),
            (_any_of(CSHARP_KEYWORDS), Keyword),
            (_any_of(BUILTINS, r"(?=\s*[(<])"), Name.Builtin),
            (r"(?:AS|BY|DO|IF|IN|IS|ON|OR|TO|[A-Z]{3,})\b", Keyword),
            (r"\w+(?=\()", Name.Function),
            (r"\w+", Name),
            (r"[-+*/%&|^~<>=!?:]", Operator),
            (r"[()\[\]{},.;]", Punctuation),
            (r".", Text),
        ]
    }
