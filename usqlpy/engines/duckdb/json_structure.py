"""Find the brackets of JSON text at the speed of memory, and refuse what DuckDB would let through.

DuckDB accepts trailing commas, NaN, Infinity, any depth and an array that is cut off after a comma, and it makes rows
of items that are not objects. All else about the syntax is left to it.
"""

from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from usqlpy.formats import NativeMismatch
from usqlpy.formats.json import MAX_DEPTH
from usqlpy.frozen import frozen

Bytes = NDArray[np.uint8]
Positions = NDArray[np.intp]

_BLOCK = 2**18
_LONGEST_GAP = 2**24
_LOWER_CASE = 0x20
"""This bit also makes `{` and `}` of `[` and `]`."""


@frozen
class Block:
    """A piece of a file that ends with a bracket. It starts with the last of the piece before, or else with a NUL."""

    text: bytes
    brackets: Positions
    """Where the brackets outside strings are, apart from that first one."""
    opens: NDArray[np.bool_]
    levels: Positions
    """For each bracket, how many arrays and objects lie around its own."""

    @property
    def codes(self) -> Bytes:
        return np.frombuffer(self.text, np.uint8)

    def before(self, positions: Positions) -> Positions:
        """Where the last byte before each position is that is not white space."""
        codes, found = self.codes, positions - 1
        pending = np.flatnonzero(codes[found] <= ord(" "))
        # Indentation is short. For longer runs, one pass over the block is quicker than a step at a time.
        for _ in range(16):
            if not (pending := pending[found[pending] > 0]).size:
                return found
            found[pending] -= 1
            pending = pending[codes[found[pending]] <= ord(" ")]
        solid = np.concatenate(([0], np.flatnonzero(codes > ord(" "))))
        return solid[np.searchsorted(solid, positions) - 1]

    def check_rows(self, level: int, chosen: slice = slice(None)) -> None:
        """Among the `chosen` brackets, the values at `level` are all objects: in an array, or at level 0, in none."""
        codes, brackets, opens, levels = self.codes, self.brackets[chosen], self.opens[chosen], self.levels[chosen]
        starts = brackets[opens & (levels == level)]
        ends = self.before(brackets[~opens & (levels == level - 1)])
        previous = self.before(starts)
        if level:
            separators = previous[codes[previous] != ord("[")]
            require((codes[separators] == ord(",")).all() and (codes[self.before(separators)] == ord("}")).all())
            require(((codes[ends] == ord("}")) | (codes[ends] == ord("["))).all())
        else:
            require(((codes[previous] == ord("}")) | (codes[previous] == 0)).all())
        require((codes[starts] == ord("{")).all())


def require(condition: object) -> None:
    if not condition:
        raise NativeMismatch


def blocks(stream: IO[bytes]) -> Iterator[Block]:
    """All of a file but the white space at its end. Raises NativeMismatch where it is not for DuckDB to read."""
    rest, depth = b"\0", 0
    while data := stream.read(max(_BLOCK, len(rest))):
        text = rest + data
        codes = np.frombuffer(text, np.uint8)
        lower = codes | _LOWER_CASE
        is_mark = (lower == ord("{")) | (lower == ord("}"))
        # Of the letters outside strings, an N or an I is in `null`, `NaN` or `Infinity`.
        is_mark[:-1] |= (lower[:-1] == ord("n")) & (lower[1:] == ord("a"))
        is_mark |= lower == ord("i")
        is_mark &= _outside_strings(text)
        is_mark[0] = False
        brackets = np.flatnonzero(is_mark)
        if not brackets.size:
            require(len(rest := text) < _LONGEST_GAP)
            continue
        kinds = lower[brackets]
        opens = kinds == ord("{")
        depths = depth + np.cumsum(np.where(opens, 1, -1))
        require(kinds.min() >= ord("{") and depths.min() >= 0 and depths.max() <= MAX_DEPTH)
        block = Block(text[: brackets[-1] + 1], brackets, opens, depths - opens)
        require((codes[block.before(brackets[~opens])] != ord(",")).all())
        yield block
        rest, depth = text[brackets[-1] :], int(depths[-1])
    require(depth == 0 and not rest[1:].strip())


def _outside_strings(text: bytes) -> NDArray[np.bool_]:
    """For each byte, whether an even number of quotes come before it or at it."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    bits = np.packbits(np.frombuffer(text, np.uint8) == ord('"'), bitorder="little")
    words = np.concatenate((bits, np.zeros(-bits.size % 8, np.uint8))).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << np.uint64(shift)
    # Each bit now has the parity of its word so far. Flip the words that start inside a string.
    words[1:] ^= np.uint64(0) - np.bitwise_xor.accumulate(words[:-1] >> np.uint64(63))
    return np.unpackbits(~words.view(np.uint8), count=len(text), bitorder="little").view(np.bool_)
