"""Keep passwords, keys and tokens out of the script text and the values that we show."""

import re

_WORDS = r"(?:pwd|pass(?:word|wd|phrase|code)|secret|token|(?:access|account|api|private)[ _]?key)"
# Up to the end of its literal. A column such as `password == x` is left alone.
_SECRET = re.compile(
    rf"""( @\w*{_WORDS}\s*(?:string\s*)?=\s*@?"
         | (?<![@\w]) (?:\w*{_WORDS}|sig) \s*=(?!=)
         | ://[^/"\s]*:(?=[^/"]*@)
        ) ((?:""|\\"|[^"])*)""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(rf"{_WORDS}$", re.IGNORECASE)


def masked(text: str) -> str:
    """With stars for the secret of a connection string, a URL or a variable such as `@password`. Its length is kept."""
    return _SECRET.sub(lambda secret: secret[1] + "*" * len(secret[2]), text)


def names_secret(name: str) -> bool:
    return _NAME.search(name) is not None
