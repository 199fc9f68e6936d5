"""One page's visit, in a browser context of its own: open it, let it settle, and write it down."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from importlib.resources import files
from typing import NamedTuple

from playwright.async_api import BrowserContext, Error, Frame, Page

from webmagic.browser.browser_process import BrowserProcess
from webmagic.browser.failures import BrowserGone
from webmagic.browser.guarding_proxy import GuardingProxy, too_large
from webmagic.browser.navigation import CUT_SHORT, Navigation, Served
from webmagic.browser.settle import Outcome, Traffic, settle
from webmagic.errors import Code, WebError
from webmagic.net.request_context import POLL_SECONDS
from webmagic.net.tls import NAME_THE_AUTHORITY
from webmagic.text import duration
from webmagic.text.urls import host_of, is_web_url

_IN_PAGE = files(__package__).joinpath("in_page.js").read_text(encoding="utf-8")
_SERIALIZE = """([frames, isTop, most]) => {
    const html = __webmagic.serialize(frames, isTop);
    return html.length > most ? null : html.toWellFormed();
}"""
_CUT_SHORT_ERRORS = ("ERR_CONTENT_LENGTH_MISMATCH", "ERR_INCOMPLETE_CHUNKED_ENCODING")
_CLOSE_SECONDS = 10
_SMALLEST_FRAME_PIXELS = 10  # a tracker's has no size


class Limits(NamedTuple):
    timeout: float
    max_wait: float


class Rendering(NamedTuple):
    html: str
    url: str  # a script can change it without a request
    outcome: Outcome
    failed: dict[str, WebError]  # by host, the requests that might have brought text


class Visited(NamedTuple):
    served: Served
    requests_sent: int
    rendering: Rendering | None = None  # a file has none
    declined: str | None = None


class Visit:
    """Lives on the browser's thread. Its cookies and storage end with it."""

    def __init__(
        self,
        process: BrowserProcess,
        proxy: GuardingProxy,
        admit: Callable[[str], None],
        limits: Limits,
    ) -> None:
        self._admit = admit
        self._watched: tuple[Navigation, Traffic] | None = None  # once the tab is open
        self._process = process
        self._proxy = proxy
        self._limits = limits
        self._has_crashed = False

    async def run(self, url: str) -> Visited:
        opening = asyncio.ensure_future(self._new_context())
        reading = asyncio.ensure_future(self._read(opening, url))
        try:
            return await self._within_deadline(reading)
        except WebError:
            raise
        except Exception as error:
            # A dead driver raises a plain Exception.
            if type(error) is not Exception and not isinstance(error, Error):
                raise
        finally:
            reading.cancel()
            await self._close(opening)
        if self._process.retired or not self._process.browser.is_connected():
            self._process.retired = True
            raise BrowserGone(Code.UNREACHABLE, "the browser stopped")
        raise WebError(Code.UPSTREAM, "the page could not be read from the browser")

    async def _within_deadline(self, reading: asyncio.Future[Visited]) -> Visited:
        """A script that never ends holds up every call into its page, so the clock is out here."""
        clock, timeout = self._proxy.clock, self._limits.timeout
        deadline = clock() + timeout
        while not reading.done():
            self._raise_any_failure()
            if clock() > deadline:
                cause = f"the page, or a script in it, did not finish within {duration(timeout)}"
                fix = "Try again later, or raise providers.browser.timeout_seconds."
                raise WebError(Code.UNREACHABLE, cause, fix)
            await asyncio.wait([reading], timeout=2 * POLL_SECONDS)
        return reading.result()

    def _raise_any_failure(self) -> None:
        if self._has_crashed:
            raise WebError(Code.UPSTREAM, "the page crashed its tab, or ran out of memory")
        if self._watched:
            navigation, traffic = self._watched
            if navigation.failure:
                raise navigation.failure
            if traffic.top_failure:
                raise self._failure(*traffic.top_failure)

    async def _new_context(self) -> BrowserContext:
        return await self._process.browser.new_context(
            proxy={"server": self._proxy.url, "bypass": "<-loopback>"},
            viewport={"width": 1280, "height": 1080},
            accept_downloads=False,
            service_workers="block",
        )

    async def _close(self, opening: asyncio.Future[BrowserContext]) -> None:
        try:
            async with asyncio.timeout(_CLOSE_SECONDS):
                await (await opening).close()
        except Exception:
            self._process.retired = True  # or the page's scripts would run on

    async def _read(self, opening: asyncio.Future[BrowserContext], url: str) -> Visited:
        context = await asyncio.shield(opening)
        await context.add_init_script(_IN_PAGE)
        page = await context.new_page()
        page.on("crash", self._on_crash)
        page.on("popup", _close_popup)
        traffic = Traffic(page, self._proxy.clock)
        session = await context.new_cdp_session(page)
        navigation = Navigation(session, self._proxy, self._admit)
        self._watched = navigation, traffic
        await navigation.start()
        try:
            await page.goto(url, wait_until="commit", timeout=0)
        except Error as error:
            if "net::" not in error.message:
                raise
            if not navigation.served:  # we ourselves stop a file from loading
                self._raise_any_failure()
                raise self._failure(url, error.message.partition("net::")[2].split()[0]) from None
        rendering = None
        while navigation.served and navigation.served.is_page and not rendering:
            rendering = await self._render(page, traffic, navigation)
        self._raise_any_failure()
        if not navigation.served:
            raise WebError(Code.UPSTREAM, "the browser got no reply")
        return Visited(navigation.served, traffic.sent, rendering, navigation.declined)

    async def _render(
        self, page: Page, traffic: Traffic, navigation: Navigation
    ) -> Rendering | None:
        """Return None if the tab went on to another page while this one was written down."""
        outcome = await settle(page, traffic, self._proxy.clock, self._limits.max_wait)
        self._raise_any_failure()
        served, url = navigation.served, page.url
        if not is_web_url(url):
            raise WebError(Code.UPSTREAM, "a script led to an address that is not http(s)")
        try:
            html = await self._html_of(page.main_frame, outcome.stuck)
        except Error:
            if navigation.served is served:
                raise
        if navigation.served is not served:
            return None
        failed = {
            host_of(request.url): self._failure(request.url, reason)
            for request, reason in traffic.failed.items()
            if is_web_url(request.url)
        }
        return Rendering(html, url, outcome, failed)

    async def _html_of(self, frame: Frame, stuck: set[Frame]) -> str:
        """Return a frame's document, with each frame that can be seen written into its place."""
        inner = []
        for child in frame.child_frames:
            if child.url and not child.url.startswith("chrome-") and child not in stuck:
                with contextlib.suppress(Error):  # it has just been removed
                    element = await child.frame_element()
                    box = await element.bounding_box()
                    if box and min(box["width"], box["height"]) >= _SMALLEST_FRAME_PIXELS:
                        inner.append([element, await self._html_of(child, stuck)])
        most = self._proxy.max_bytes
        html: str | None = await frame.evaluate(_SERIALIZE, [inner, not frame.parent_frame, most])
        if html is None:
            raise too_large(most, "the rendered page")
        return html

    def _failure(self, url: str, reason: str) -> WebError:
        """To the browser, whatever the proxy refused is a connection that broke."""
        if not reason.startswith("HTTP") and (known := self._proxy.failures.get(host_of(url))):
            return known
        if reason.startswith("ERR_CERT"):
            cause = f"its certificate cannot be verified ({reason})"
            return WebError(Code.UNREACHABLE, cause, NAME_THE_AUTHORITY)
        if reason in _CUT_SHORT_ERRORS:
            return WebError(Code.UPSTREAM, CUT_SHORT)
        cause = reason if reason.startswith("HTTP") else f"the browser cannot load it ({reason})"
        return WebError(Code.UPSTREAM, cause)

    def _on_crash(self, page: Page) -> None:
        self._has_crashed = True


async def _close_popup(popup: Page) -> None:
    with contextlib.suppress(Error):
        await popup.close()
