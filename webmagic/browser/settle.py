"""Deciding when a page has finished loading, which no browser event says."""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from playwright.async_api import Error, Frame, Page, Request, Response

from webmagic.text.urls import host_of

_POLL_SECONDS = 0.1
# Not a time: on a busy machine, half a second can pass before the page has had a turn.
_QUIET_LOOKS = 5
_BRINGS_TEXT = ("document", "script", "xhr", "fetch")
_MOST_REPEATS = 4  # an address that is asked more often is being polled
_FEW_LETTERS = 50
_MANY_LOST_TEXTS = 10


class Traffic:
    """The requests of one page that could bring text."""

    def __init__(self, page: Page, clock: Callable[[], float]) -> None:
        self.sent = 0
        self.failed: dict[Request, str] = {}  # with Chromium's name for the error, or the status
        self.top_failure: tuple[str, str] | None = None  # the page's own address, and its error
        self._clock = clock
        self._pending: dict[Request, float] = {}
        self._repeats: Counter[str] = Counter()
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_finished)
        page.on("requestfailed", self._on_failed)

    def unanswered(self) -> dict[Request, float]:
        """Return how long each has waited."""
        now = self._clock()
        return {request: now - sent for request, sent in self._pending.items()}

    def text_arrived(self) -> None:
        """A list that loads page after page from one path is not polling it."""
        self._repeats.clear()

    def _on_request(self, request: Request) -> None:
        self.sent += 1
        if _is_for_top_frame(request):
            self.top_failure = None
        if request.resource_type in _BRINGS_TEXT:
            self._repeats[path := request.url.partition("?")[0]] += 1
            is_polled = self._repeats[path] > _MOST_REPEATS
            # Many at once, as for the rows of a table, are not polling either.
            if not is_polled or any(one.url.startswith(path) for one in self._pending):
                self._pending[request] = self._clock()

    def _on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        if _is_for_top_frame(request):
            # Whatever the last page asked for is of no account now, and may never be reported on.
            self._pending = {request: self._clock()}
            self.failed.clear()
        elif request.resource_type in _BRINGS_TEXT and _is_fault(request, status):
            self.failed[request] = f"HTTP {status}"

    def _on_finished(self, request: Request) -> None:
        self._pending.pop(request, None)

    def _on_failed(self, request: Request) -> None:
        self._pending.pop(request, None)
        reason = (request.failure or "").removeprefix("net::")
        if reason == "ERR_ABORTED":  # the page, or we, no longer wanted it
            return
        if _is_for_top_frame(request):
            self.top_failure = request.url, reason
        elif request.resource_type in _BRINGS_TEXT:
            self.failed.setdefault(request, reason)


def _is_fault(request: Request, status: int) -> bool:
    """A 401 or a 404 for data is how many an application learns that nobody is signed in."""
    return status >= 400 and (status not in (401, 404) or request.resource_type == "script")


def _is_for_top_frame(request: Request) -> bool:
    return request.is_navigation_request() and not request.frame.parent_frame


class Outcome(NamedTuple):
    in_time: bool  # it fell quiet before the longest wait was over
    drops_rows: bool  # scrolling removed text, as a list does that draws only the rows in view
    stuck: set[Frame]  # whose scripts never let us in
    unanswered: list[str]  # the hosts of the requests that it gave up waiting for


async def settle(
    page: Page, traffic: Traffic, clock: Callable[[], float], max_wait: float
) -> Outcome:
    """Wait and scroll until the text has stopped changing, and nothing is about to change it."""
    patience = max_wait / 2  # for what may never come, such as the answer to a long poll
    started, quiet_looks = clock(), 0
    letters: list[int | None] = []
    stuck: set[Frame] = set()
    drops_rows, can_scroll = False, True

    async def look_at(frame: Frame) -> Any:
        limit = patience if frame.parent_frame else None  # the visit's deadline covers the top one
        try:
            return await _call(frame, "look", limit)
        except TimeoutError:
            stuck.add(frame)

    async def scroll(function: str) -> Any:
        nonlocal can_scroll
        try:
            return can_scroll and await _call(page.main_frame, function, patience)
        except TimeoutError:  # as where a page forbids scripts, and with them our timers
            can_scroll = False

    while (is_in_time := clock() - started < max_wait) and not page.is_closed():
        # A lazy frame has no address until it is near the screen.
        frames = [frame for frame in page.frames if frame.url and frame not in stuck]
        looks = await asyncio.gather(*map(look_at, frames))
        before, letters = letters, [look and look["letters"] for look in looks]
        if letters != before:
            traffic.text_arrived()
        promises_more = _promises_more([*filter(None, looks)])
        is_busy = (
            letters != before
            or not looks[0]
            or any(promises_more or age < patience for age in traffic.unanswered().values())
            or any(look and look["waiting"] for look in looks)
        )
        has_more = letters == before and looks[0] and looks[0]["hasMore"]
        if has_more and (scrolled := await scroll("scrollDown")):
            drops_rows |= scrolled["lost"] >= _MANY_LOST_TEXTS
            is_busy |= scrolled["moved"]
        quiet_looks = 0 if is_busy else quiet_looks + 1
        is_awaited = promises_more and clock() - started < patience
        if quiet_looks >= _QUIET_LOOKS and not is_awaited:
            break
        await asyncio.sleep(_POLL_SECONDS)
    await scroll("scrollBack")
    hosts = {host_of(one.url) for one, age in traffic.unanswered().items() if age >= patience}
    return Outcome(is_in_time, drops_rows, stuck, sorted(hosts - {""}))


async def _call(frame: Frame, function: str, timeout: float | None) -> Any:
    """Call a function of in_page.js. Return None while the frame is between two documents."""
    with contextlib.suppress(Error):
        return await asyncio.wait_for(frame.evaluate(f"__webmagic.{function}()"), timeout)


def _promises_more(looks: list[dict[str, Any]]) -> bool:
    """Whether it is blank or says that it is loading, and so may await a socket or a long timer."""
    is_blank = sum(look["letters"] for look in looks) < _FEW_LETTERS
    return any(look["hasScripts"] and (is_blank or look["saysLoading"]) for look in looks)
