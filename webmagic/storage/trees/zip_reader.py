"""Reading an archive from a zip, in place: nothing is ever extracted."""

from __future__ import annotations

import io
import os
import stat
import struct
import zipfile
import zlib
from collections import defaultdict
from typing import BinaryIO, cast

from webmagic.errors import Code, WebError
from webmagic.storage.damage import corrupt
from webmagic.storage.trees.embedded_zip import is_evidence_page, zip_in
from webmagic.storage.trees.folder_reader import Tree

# A zip may expand to this many times its own size, or to the floor if that is more.
MAX_EXPANSION = 100
EXPANSION_FLOOR = 256_000_000


def expands_too_far(zip_size: int, expanded: int) -> bool:
    return expanded > max(EXPANSION_FLOOR, MAX_EXPANSION * zip_size)


def _was_meant_as_zip(path: str, name: str) -> bool:
    with open(path, "rb") as file:
        return name.lower().endswith(".zip") or file.read(2) == b"PK"


def _not_an_archive(name: str) -> WebError:
    fix = "Give an archive's folder or zip. For a new archive, give a name that is not in use."
    return WebError(Code.INVALID_INPUT, f"{name} is not an archive.", fix)


class ZipTree(Tree):
    faults = (
        *(OSError, EOFError, ValueError, OverflowError, RuntimeError),
        *(zipfile.BadZipFile, zlib.error, struct.error),
    )

    def __init__(self, path: str, marker: str, label: str | None = None) -> None:
        """Open the tree whose top holds `marker`. People often zip the enclosing folder too."""
        self.root = label or path
        self.is_in_page = is_evidence_page(path)
        try:
            file = zip_in(path, self.root) if self.is_in_page else path
            self._zip = zipfile.ZipFile(file)
        except self.faults as error:
            is_no_zip = isinstance(error, zipfile.BadZipFile) and not self.is_in_page
            if is_no_zip and not _was_meant_as_zip(path, self.root):
                raise _not_an_archive(self.root) from None
            raise corrupt(self.root, f"is not a readable zip ({error})") from None
        entries = self._checked_entries(os.path.getsize(path))
        tops = [name.removesuffix(marker) for name in entries if f"/{name}".endswith(f"/{marker}")]
        if not tops and not self.root.lower().endswith(".zip") and not label:
            raise _not_an_archive(self.root)  # a .docx or .xlsx is a zip too
        if len(tops) != 1:
            raise corrupt(self.root, "holds several archives" if tops else f"has no {marker}")
        self._entries = {
            name.removeprefix(tops[0]): entry
            for name, entry in entries.items()
            if name.startswith(tops[0])
        }
        self._folders: defaultdict[str, set[str]] = defaultdict(set)
        for name in self._entries:
            parts = name.split("/", 3)
            for depth, part in enumerate(parts):
                self._folders["/".join(parts[:depth])].add(part)

    def where(self, name: str) -> str:
        return f"{self.root}/{name}"

    def has(self, name: str) -> bool:
        return name in self._entries

    def open(self, name: str) -> BinaryIO | None:
        if name not in self._entries:
            return None
        with self.reading(name):
            return io.BufferedReader(cast(io.RawIOBase, self._zip.open(self._entries[name])))

    def read(self, name: str, limit: int) -> bytes | None:
        if (entry := self._entries.get(name)) is None:
            return None
        if entry.file_size > limit:
            raise self._oversized(name, limit)
        with self.reading(name), self._zip.open(entry) as file:
            return file.read(entry.file_size + 1)  # a bare read() would inflate without bound

    def names(self, folder: str) -> list[str]:
        return sorted(self._folders.get(folder, ()))

    def _checked_entries(self, zip_size: int) -> dict[str, zipfile.ZipInfo]:
        entries = {}
        for entry in self._zip.infolist():
            name = entry.filename.replace("\\", "/")
            if name.startswith("/") or name[1:2] == ":" or ".." in name.split("/"):
                raise corrupt(self.root, f"has a path that escapes its folder: {name!r}")
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise corrupt(self.root, f"has a symbolic link: {name!r}")
            if name in entries:
                raise corrupt(self.root, f"has two files named {name!r}")
            # Only these two can be read in bounded steps.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise corrupt(self.root, "uses a compression method other than deflate")
            if not name.endswith("/"):
                entries[name] = entry
        expanded = sum(entry.file_size for entry in entries.values())
        if expands_too_far(zip_size, expanded):
            raise corrupt(self.root, f"would expand from {zip_size:,} to {expanded:,} bytes")
        return entries
