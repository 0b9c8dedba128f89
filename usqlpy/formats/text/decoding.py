"""A file's bytes as text."""

import codecs
from collections.abc import Iterator
from typing import IO

_CHUNK = 1 << 17
# The UTF-32 mark begins with the UTF-16 one.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def marked_codec(head: bytes, declared: str) -> tuple[str, int]:
    """The codec of a file that starts with `head`, and the length of its byte order mark, which settles it."""
    return next(((codec, len(mark)) for mark, codec in _MARKS.items() if head.startswith(mark)), (declared, 0))


def decode(stream: IO[bytes], declared: str) -> Iterator[str]:
    """The text of `stream`, in pieces. All that is valid is given before UnicodeDecodeError is raised."""
    data = stream.read(_CHUNK)
    codec, mark_length = marked_codec(data, declared)
    decoder = codecs.getincrementaldecoder(codec)()
    try:
        yield decoder.decode(data[mark_length:])
        while data := stream.read(_CHUNK):
            yield decoder.decode(data)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(codec, "ignore")
        raise
