"""Bytes named by their SHA-256, checked whenever they are read."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from webmagic.errors import WebError
from webmagic.storage.atomic_files import AtomicFile, StrPath, unwritable
from webmagic.storage.damage import corrupt
from webmagic.storage.trees.folder_reader import FolderTree, Tree
from webmagic.text.hashes import (
    PREFIX,
    chunks_of,
    hash_of,
    hash_of_file,
    is_hash,
)


def object_name(digest: str) -> str:
    return f"objects/{digest[7:9]}/{digest[9:]}"


class Objects:
    """The `objects/` folder of a store or an archive."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def where(self, digest: str) -> str:
        return self.tree.where(object_name(digest))

    def has(self, digest: str) -> bool:
        return self.tree.has(object_name(digest))

    def read(self, digest: str, limit: int) -> bytes:
        """Return the bytes that hash to `digest`.

        A damaged object is an error, never a miss: someone may have cited it.
        """
        data = self.tree.read(object_name(digest), limit)
        if data is None or hash_of(data) != digest:
            raise self.damaged(digest, "missing" if data is None else "altered")
        return data

    def open(self, digest: str) -> BinaryIO:
        """Like `read`, for a body that may be large."""
        file = self.tree.open(object_name(digest))
        if file is None:
            raise self.damaged(digest, "missing")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(file.close)
            with self.tree.reading(object_name(digest)):
                if hash_of_file(file) != digest:
                    raise self.damaged(digest, "altered")
                file.seek(0)
            cleanup.pop_all()
        return file

    def is_intact(self, digest: str) -> bool:
        try:
            self.open(digest).close()
        except WebError:
            return False
        return True

    def hashes(self, prefix: str = "") -> Iterator[str]:
        """Yield the hash of every object whose hex digits start with `prefix`."""
        for folder in [prefix[:2]] if len(prefix) >= 2 else self.tree.names("objects"):
            for name in self.tree.names(f"objects/{folder}") if len(folder) == 2 else ():
                digest = PREFIX + folder + name
                if digest.startswith(PREFIX + prefix) and is_hash(digest):
                    yield digest

    def damaged(self, digest: str, fault: str) -> WebError:
        fix = "Restore it from a backup or from git; `webmagic verify` lists what else is affected."
        return corrupt(self.where(digest), f"is {fault}", fix)


class WritableObjects(Objects):
    tree: FolderTree

    def __init__(self, root: StrPath) -> None:
        super().__init__(FolderTree(root))

    def put(self, data: bytes) -> str:
        digest = hash_of(data)
        return digest if self._reuse(digest) else self.put_stream([data])

    def put_stream(self, chunks: Iterable[bytes]) -> str:
        """Store the chunks durably. If they end in an error, nothing is stored."""
        folder = self.tree.path_to_write("objects")
        try:
            with AtomicFile(folder) as atomic:
                running = hashlib.sha256()
                for chunk in chunks:
                    running.update(chunk)
                    atomic.file.write(chunk)
                digest = PREFIX + running.hexdigest()
                if not self._reuse(digest):
                    self._commit(atomic, digest)
        except OSError as error:
            raise unwritable(folder, error) from None
        return digest

    def copy_from(self, source: Objects, digest: str) -> None:
        if not self._reuse(digest):
            with source.open(digest) as file:
                self.put_stream(chunks_of(file))

    def _commit(self, atomic: AtomicFile, digest: str) -> None:
        try:
            atomic.commit(self.tree.path_to_write(object_name(digest)))
        except PermissionError:
            # On Windows, another writer of the same bytes got there first and has it open.
            if not self.is_intact(digest):
                raise

    def _reuse(self, digest: str) -> bool:
        if not (self.has(digest) and self.is_intact(digest)):
            return False
        with contextlib.suppress(OSError):
            os.utime(self.where(digest))  # gc goes by age, and it is wanted again
        return True
