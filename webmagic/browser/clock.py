"""The time that counts against a page."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator


class PageClock:
    """Seconds since one visit began, less those spent at a prompt or awaiting the site's turn."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses = 0
        self._seconds = 0.0
        self._read_at = time.monotonic()

    def __call__(self) -> float:
        return self._advance(0)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._advance(1)
        try:
            yield
        finally:
            self._advance(-1)

    def _advance(self, more_pauses: int) -> float:
        with self._lock:
            now = time.monotonic()
            self._seconds += 0 if self._pauses else now - self._read_at
            self._read_at = now
            self._pauses += more_pauses
            return self._seconds
