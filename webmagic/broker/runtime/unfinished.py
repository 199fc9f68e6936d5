"""The pages of searches that failed part of the way, kept so that running one again resumes it."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable
from typing import NamedTuple

from webmagic.model import Hits

_LIFETIME = 3600  # seconds; a catalogue's ranking shifts, and older pages would not fit the new
_MOST_SEARCHES = 20


class ResultPage(NamedTuple):
    hits: Hits
    body: bytes
    received: float  # by the wall clock, which also runs while a laptop sleeps


class UnfinishedSearches:
    """One for each `Home`, in memory, shared by its threads."""

    def __init__(self) -> None:
        self._pages: dict[Hashable, list[ResultPage]] = {}
        self._lock = threading.Lock()

    def keep(self, search: Hashable, pages: list[ResultPage]) -> None:
        with self._lock:
            self._pages[search] = pages
            if len(self._pages) > _MOST_SEARCHES:
                del self._pages[next(iter(self._pages))]

    def take(self, search: Hashable) -> list[ResultPage]:
        with self._lock:
            pages = self._pages.pop(search, [])
        return pages if pages and time.time() - pages[0].received < _LIFETIME else []
