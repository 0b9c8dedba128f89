"""Where a catalog's files lie, and the folders in which running jobs write new ones."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from usqlpy.catalog import locks
from usqlpy.catalog.encoding import STORED_FILE

CATALOG_FOLDER = "_catalog"
"""Its name in the data root."""

_WORK_PREFIX = ".usqlpy-catalog-"
_WORK = re.compile(rf"({re.escape(_WORK_PREFIX)}[0-9a-f]{{32}})(?:\.lock)?")
_READER_LOCK = re.compile(r"([0-9]+)\.lock")


class Folder:
    def __init__(self, data_root: Path) -> None:
        self.path = data_root.absolute() / CATALOG_FOLDER
        self.metadata = self.path / "catalog.sqlite"
        self.data = self.path / "data"
        self._readers = self.path / "readers"

    def make(self) -> None:
        for folder in (self.path, self.data, self._readers):
            if not folder.is_dir():
                folder.mkdir(exist_ok=True)
                sync_folder(folder.parent)

    def stored_files(self) -> set[str]:
        """The files in `data` that are ours. Any other is left alone."""
        return set(filter(STORED_FILE.fullmatch, _names_in(self.data)))

    def has_stored_files(self) -> bool:
        return any(map(STORED_FILE.fullmatch, _names_in(self.data)))

    def reader_lock(self, generation: int) -> Path:
        return self._readers / f"{generation}.lock"

    def oldest_read(self, current: int) -> int:
        """The oldest generation that a job may still be reading. The locks of finished ones are removed."""
        found = filter(None, map(_READER_LOCK.fullmatch, _names_in(self._readers)))
        older = [generation for each in found if (generation := int(each[1])) < current]
        for generation in older:
            locks.remove_if_free(self.reader_lock(generation))
        return min((each for each in older if self.reader_lock(each).exists()), default=current)

    def abandoned_work(self) -> list[Path]:
        """The work folders of jobs that are no longer running."""
        abandoned = []
        for parent in (self.path.parent, self.path):
            for name in {found[1] for found in map(_WORK.fullmatch, _names_in(parent)) if found}:
                lock = parent / f"{name}.lock"
                locks.remove_if_free(lock)
                if not lock.exists():
                    abandoned.append(parent / name)
        return abandoned


class WorkFolder:
    """Holds a job's new files until it commits. The lock beside it is taken first, and says that the job is running."""

    def __init__(self, folder: Folder) -> None:
        # Until there is a catalog it lies in the data root, so that a job that fails leaves none.
        parent = folder.path if folder.path.is_dir() else folder.path.parent
        while True:
            self.path = parent / f"{_WORK_PREFIX}{uuid4().hex}"
            self._lock_file = parent / f"{self.path.name}.lock"
            self._lock = locks.hold(self._lock_file)
            if self._lock_file.exists():
                break
            self._lock.close()
        try:
            self.path.mkdir()
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        self._lock.close()
        with suppress(OSError):
            self._lock_file.unlink()


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    if os.name == "posix":  # Windows has no such call.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
