"""Which archive comes back when a `with` block ends, and who may open one meanwhile.

A `Web` has one open archive, which all threads use. So while one thread's block lasts, another
thread that opened its own would send the first one's requests there.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError


@dataclass(eq=False)
class Opening:
    """One call of `archive`, which takes effect at once and may then be entered as a block."""

    before: Session
    previous: Opening | None
    thread: int
    task: object
    refused: bool = False

    @property
    def is_callers(self) -> bool:
        return self.thread == threading.get_ident() and self.task in (None, _current_task())


class Openings:
    """One for each `Web` in each process."""

    def __init__(self, current: Callable[[], Session], use: Callable[[Session], None]) -> None:
        self._current = current
        self._use = use
        self._latest: Opening | None = None
        self._blocks: list[Opening] = []
        self._lock = threading.RLock()

    @property
    def in_a_block(self) -> bool:
        return bool(self._blocks)

    def check_may_open(self) -> None:
        with self._lock:
            if self._blocks and not self._blocks[-1].is_callers:
                raise _overlap()

    def open(self, session: Session) -> Opening:
        with self._lock:
            self.check_may_open()
            latest = self._latest
            # Only another thread's opening can still be refused, and so need undoing.
            previous = None if latest is None or latest.is_callers else latest
            opening = Opening(self._current(), previous, threading.get_ident(), _current_task())
            self._use(session)
            self._latest = opening
            return opening

    @contextlib.contextmanager
    def block(self, opening: Opening) -> Iterator[None]:
        with self._lock:
            if self._latest and self._latest is not opening and not self._latest.is_callers:
                opening.refused = True  # another thread's call came between this one's and now
                raise _overlap()
            self._blocks.append(opening)
        try:
            yield
        finally:
            with self._lock:
                self._blocks.remove(opening)
                while opening.previous and opening.previous.refused:
                    opening = opening.previous
                self._latest = opening.previous
                self._use(opening.before)


def _current_task() -> object:
    with contextlib.suppress(KeyError, RuntimeError):
        return sys.modules["asyncio"].current_task()
    return None


def _overlap() -> WebError:
    return WebError(
        Code.INVALID_INPUT,
        "Another thread or task is inside `with archive(...)`, and all share one open archive.",
        "Open it once, before they start, or give each its own webmagic.Web().",
    )
