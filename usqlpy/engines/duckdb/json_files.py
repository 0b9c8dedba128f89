"""Check that DuckDB will find in a JSON file just the records that the general reader would, and put them in reach."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from uuid import uuid4

import numpy as np

from usqlpy.engines.duckdb.json_structure import Block, blocks, require
from usqlpy.engines.duckdb.session import Session
from usqlpy.formats import Input
from usqlpy.formats.json.forms import escapes_of
from usqlpy.formats.json.native import NativeJsonInput
from usqlpy.frozen import frozen
from usqlpy.storage.inputs import InputFile

LINES, VALUES, ARRAY = "newline_delimited", "unstructured", "array"
"""DuckDB's names for the layouts. It reads only the first on several threads."""

GLOB = re.compile(r"[*?\[]")


@frozen
class Prepared:
    path: Path
    layout: str


def prepare(
    session: Session, format: NativeJsonInput, file: InputFile, head: bytes, unseen_keys: Collection[str]
) -> Prepared:
    """Raises NativeMismatch if the file is not fit, which it is not if it has one of `unseen_keys` in another case."""
    is_array = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
    require(bool(format.keys) or is_array or not format.path)
    path = Path(str(file.local_path))
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        stream.read(len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8))
        pieces = _same_case(blocks(stream), unseen_keys) if unseen_keys else blocks(stream)
        copy = None
        if format.keys or file.is_gzip or GLOB.search(str(path)) or not str(path).isprintable():
            copy = stack.enter_context((path := session.scratch / session.new_name("json")).open("wb"))
        if copy is not None and format.keys:
            _cut_out_array(format, pieces, copy, stack.enter_context(TemporaryFile(dir=session.scratch)))
            return Prepared(path, ARRAY)
        is_lines = not is_array
        for block in pieces:
            block.check_rows(int(is_array))
            is_lines = is_lines and _has_a_line_for_each_row(block)
            if copy is not None:
                copy.write(block.text[1:])
    return Prepared(path, ARRAY if is_array else LINES if is_lines else VALUES)


def _has_a_line_for_each_row(block: Block) -> bool:
    """Whether a line feed comes just before each row but the first. Where there are others too, DuckDB fails."""
    starts = block.brackets[block.opens & (block.levels == 0)]
    previous = block.codes[starts - 1]
    if not ((previous == ord("\n")) | (previous == 0)).all():
        return False
    # Indented objects that follow one another break their line straight away.
    return not starts.size or block.text[starts[0] + 1 : starts[0] + 2] not in (b"\r", b"\n")


def _same_case(pieces: Iterable[Block], keys: Collection[str]) -> Iterator[Block]:
    require(all(key.isascii() for key in keys))
    exact = [f'"{key}"'.encode() for key in keys]
    escapes = re.compile(escapes_of(variant for key in keys for variant in (key, key.swapcase())).encode())
    for block in pieces:
        lower = block.text.lower()
        require(all(key.lower() not in lower or lower.count(key.lower()) == block.text.count(key) for key in exact))
        require(b"\\" not in lower or not escapes.search(block.text))
        yield block


def _cut_out_array(format: NativeJsonInput, pieces: Iterable[Block], array: IO[bytes], around: IO[bytes]) -> None:
    """Copy the first array that has the row path's last key and its depth.

    The general reader then reads what lies around it, with one made-up row in its place. If that is the only row it
    finds, the rest is valid and the array was the right one.
    """
    level, marker = len(format.keys), uuid4().hex
    is_inside = was_found = False
    for block in pieces:
        first, start = 0, 1
        if not was_found and (found := _array_under(block, format.keys[-1], level)) is not None:
            first, start = found, int(block.brackets[found])
            around.write(block.text[1:start] + b'[{"%b":0}]' % marker.encode())
            is_inside = was_found = True
        if not is_inside:
            around.write(block.text[1:])
            continue
        ends = first + np.flatnonzero(~block.opens[first:] & (block.levels[first:] == level))
        last = int(ends[0]) if ends.size else block.brackets.size - 1
        block.check_rows(level + 1, slice(first, last + 1))
        array.write(block.text[start : block.brackets[last] + 1])
        around.write(block.text[block.brackets[last] + 1 :])
        is_inside = not ends.size
    around.seek(0)
    require([node.value for node in islice(format.records(Input("", around, ())), 2)] == [{marker: 0}])


def _array_under(block: Block, key: str, level: int) -> int | None:
    """Which of the block's brackets is the first to open an array at `level`, after `key` and a colon."""
    candidates = np.flatnonzero((block.levels == level) & (block.codes[block.brackets] == ord("[")))
    colons = block.before(block.brackets[candidates])
    is_member = block.codes[colons] == ord(":")
    for candidate, quote in zip(candidates[is_member], block.before(colons[is_member]), strict=True):
        if block.text.endswith(f'"{key}"'.encode(), 0, quote + 1):
            return int(candidate)
    return None
