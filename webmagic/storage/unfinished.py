"""The pages that a long search has had so far, so that running it again resumes it."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

import msgspec

from webmagic.atomic_files import read_file, write_file
from webmagic.errors import WebError
from webmagic.operations.snapshot import Hash

# Seconds since the latest page. A catalogue's ranking shifts, and old pages would not fit the new.
_LIFETIME = 3600


class SavedPage(msgspec.Struct):
    """Enough of a reply to parse it again."""

    body_hash: Hash
    status: int
    headers: dict[str, str]
    received: float


class UnfinishedSearches:
    """A file for each search in the store, removed when the search ends. It holds no state.

    Like the cache, it only saves requests: a file that cannot be read or written is no error.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def pages(self, key: str) -> list[SavedPage]:
        self._drop_expired()
        with contextlib.suppress(OSError, msgspec.DecodeError):
            if content := read_file(self._folder / key):
                pages = msgspec.json.decode(content, type=list[SavedPage])
                return pages if pages and time.time() - pages[-1].received < _LIFETIME else []
        return []

    def keep(self, key: str, pages: list[SavedPage]) -> None:
        with contextlib.suppress(OSError, WebError):
            write_file(self._folder / key, msgspec.json.encode(pages), durable=False)

    def drop(self, key: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder / key).unlink()

    def _drop_expired(self) -> None:
        with contextlib.suppress(OSError):
            for path in self._folder.iterdir():
                if time.time() - path.stat().st_mtime > _LIFETIME:
                    path.unlink()
