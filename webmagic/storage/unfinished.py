"""The pages that a long search has had so far, so that running it again resumes it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from webmagic.errors import WebError
from webmagic.request.snapshot import Hash
from webmagic.storage.atomic_files import read_file, write_file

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

    Its name begins with the query's `subject_key`. An expired one stays, so that `forget` can
    still find its pages.

    Like the cache, it only saves requests: a file that cannot be read or written is no error.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def pages(self, key: str) -> list[SavedPage]:
        pages = _read(self._folder / key)
        return pages if pages and time.time() - pages[-1].received < _LIFETIME else []

    def about(self, subject_keys: Iterable[str]) -> dict[Path, list[SavedPage]]:
        paths = (path for key in subject_keys for path in self._folder.glob(f"{key}.*"))
        return {path: _read(path) for path in paths}

    def keep(self, key: str, pages: list[SavedPage]) -> None:
        with contextlib.suppress(OSError, WebError):
            write_file(self._folder / key, msgspec.json.encode(pages), durable=False)

    def expire(self, key: str) -> None:
        if pages := _read(self._folder / key):
            self.keep(key, [msgspec.structs.replace(page, received=0) for page in pages])

    def drop(self, key: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder / key).unlink()


def _read(path: Path) -> list[SavedPage]:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        if content := read_file(path):
            return msgspec.json.decode(content, type=list[SavedPage])
    return []
