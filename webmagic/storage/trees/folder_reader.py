"""Reading files from a folder that may have come from a stranger."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from webmagic.errors import WebError
from webmagic.storage.atomic_files import StrPath, read_file
from webmagic.storage.damage import corrupt


class Tree:
    """Files by relative names with forward slashes."""

    root: str
    is_in_page = False  # whether it is the zip inside an evidence page
    faults: tuple[type[Exception], ...] = (OSError,)

    def where(self, name: str) -> str:
        raise NotImplementedError

    def has(self, name: str) -> bool:
        raise NotImplementedError

    def open(self, name: str) -> BinaryIO | None:
        raise NotImplementedError

    def names(self, folder: str) -> list[str]:
        raise NotImplementedError

    def stamp(self, folder: str) -> int:
        """Return when the folder's list of names last changed, in nanoseconds."""
        return 0

    def read(self, name: str, limit: int) -> bytes | None:
        raise NotImplementedError

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except self.faults as error:
            raise self._unreadable(name, error) from None

    def _unreadable(self, name: str, error: Exception) -> WebError:
        reason = getattr(error, "strerror", None) or error
        return corrupt(self.where(name), f"cannot be read ({reason})")

    def _oversized(self, name: str, limit: int) -> WebError:
        return corrupt(self.where(name), f"is over the limit of {limit:,} bytes")


class FolderTree(Tree):
    """Nothing below the root may be a link: one could point anywhere on the reader's disk."""

    def __init__(self, root: StrPath) -> None:
        self.root = os.fspath(root)

    def where(self, name: str) -> str:
        return self.root + os.sep + name.replace("/", os.sep)

    def has(self, name: str) -> bool:
        return os.access(f"{self.root}/{name}", os.F_OK)

    def open(self, name: str) -> BinaryIO | None:
        with self.reading(name):
            return None if self._size(name) is None else open(self.where(name), "rb")

    def read(self, name: str, limit: int) -> bytes | None:
        try:
            if (size := self._size(name)) is None:
                return None
            if size > limit:
                raise self._oversized(name, limit)
            return read_file(f"{self.root}/{name}", size)
        except OSError as error:
            raise self._unreadable(name, error) from None

    def names(self, folder: str) -> list[str]:
        with self.reading(folder):
            status = self._status(folder)
            is_folder = status and stat.S_ISDIR(status.st_mode)
            return sorted(os.listdir(self.where(folder))) if is_folder else []

    def stamp(self, folder: str) -> int:
        with self.reading(folder):
            status = self._status(folder)
        return status.st_mtime_ns if status else -1

    def path_to_write(self, name: str) -> str:
        with contextlib.suppress(OSError):  # the write itself will say what is wrong
            self._status(name)
        return self.where(name)

    def _size(self, name: str) -> int | None:
        status = self._status(name)
        if status and not stat.S_ISREG(status.st_mode):
            raise corrupt(self.where(name), "is not an ordinary file")
        return status and status.st_size

    def _status(self, name: str) -> os.stat_result | None:
        path, status = self.root, None
        for part in name.split("/"):
            path = f"{path}{os.sep}{part}"
            try:
                status = os.lstat(path)
            except (FileNotFoundError, NotADirectoryError):
                return None
            if stat.S_ISLNK(status.st_mode):
                raise corrupt(path, "is a symbolic link, which is never followed")
        return status
