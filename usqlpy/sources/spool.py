"""Rows put by between the moment a command runs and the moment they are wanted."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any

from usqlpy.sources.links import Row, SourceError, columns_of

_BYTES_IN_MEMORY = 1 << 20


class Spool:
    """Batches, each as a list of columns, in a file that has no name and so only this process can write."""

    def __init__(self, batches: Iterable[Sequence[Row]]) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._starts: list[int] = []
        try:
            for rows in batches:
                self._starts.append(self._file.tell())
                pickle.dump(columns_of(rows), self._file, pickle.HIGHEST_PROTOCOL)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise SourceError(f"cannot keep the command's rows in a temporary file: {error.strerror}") from None
            raise

    def __iter__(self) -> Iterator[list[list[Any]]]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
