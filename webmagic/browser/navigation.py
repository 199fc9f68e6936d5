"""The replies to a page's own address, as the site served them.

Playwright gives a body only after Chromium has decoded it, and none for a download. So each
document is paused through the DevTools protocol, read, and handed on if it is a web page.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import io
from collections.abc import Callable
from typing import Any, NamedTuple

from playwright.async_api import CDPSession, Error

from webmagic.browser.failures import UnsizedFile
from webmagic.browser.guarding_proxy import GuardingProxy, declared_length, too_large
from webmagic.documents.read import format_of
from webmagic.errors import Code, WebError
from webmagic.net.loopback_proxy import USER
from webmagic.net.request_context import MAX_REDIRECTS
from webmagic.net.response import REDIRECTS, combined_headers
from webmagic.request.operations.fetch import media_type

CUT_SHORT = "the reply was cut short"

_PAGE_TYPES = ("text/html", "application/xhtml+xml", None)


class Served(NamedTuple):
    url: str
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def is_page(self) -> bool:
        content_type = self.headers.get("content-type")
        if media_type(content_type) not in _PAGE_TYPES or not self.body.strip():
            return False
        return format_of(io.BytesIO(self.body), content_type, self.url).name == "html"


class Navigation:
    """Follows one tab's top frame, wherever redirects and scripts send it."""

    def __init__(
        self, session: CDPSession, proxy: GuardingProxy, admit: Callable[[str], None]
    ) -> None:
        """`admit` waits for an address's turn, or raises. It is called on another thread."""
        self._admit = admit
        self.served: Served | None = None  # the page on show, or the file that came in its place
        self.declined: str | None = None  # the address of a file that the page on show went on to
        self.failure: WebError | None = None
        self._session = session
        self._proxy = proxy
        self._top_frame = ""
        self._hops = 0

    async def start(self) -> None:
        session = self._session
        session.on("Fetch.authRequired", self._on_challenge)
        session.on("Fetch.requestPaused", self._on_paused)
        stages = ("Request", "Response")
        patterns = [{"resourceType": "Document", "requestStage": stage} for stage in stages]
        self._top_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await session.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})

    async def _on_challenge(self, event: dict[str, Any]) -> None:
        """Playwright would offer the proxy's password to any site that answers 401."""
        answer = {"response": "CancelAuth"}
        if event["authChallenge"].get("source") == "Proxy":
            password = self._proxy.password
            answer = {"response": "ProvideCredentials", "username": USER, "password": password}
        with contextlib.suppress(Error):
            await self._resume("continueWithAuth", event, authChallengeResponse=answer)

    async def _on_paused(self, event: dict[str, Any]) -> None:
        with contextlib.suppress(Error):  # the tab has closed, or has gone elsewhere
            try:
                if event["frameId"] != self._top_frame or "responseErrorReason" in event:
                    await self._resume("continueRequest", event)
                elif "responseStatusCode" in event:
                    await self._on_reply(event)
                else:
                    await self._on_request(event)
            except WebError as error:
                self.failure = error
                await self._resume("failRequest", event, errorReason="Aborted")

    async def _on_request(self, event: dict[str, Any]) -> None:
        self._hops += 1
        if self._hops > MAX_REDIRECTS + 1:
            raise WebError(Code.UPSTREAM, f"redirected or reloaded more than {MAX_REDIRECTS} times")
        with self._proxy.clock.paused():
            await asyncio.to_thread(self._admit, event["request"]["url"])
        await self._resume("continueRequest", event)

    async def _on_reply(self, event: dict[str, Any]) -> None:
        url, status = event["request"]["url"], event["responseStatusCode"]
        lines = event.get("responseHeaders", [])
        headers = combined_headers((one["name"].encode(), one["value"].encode()) for one in lines)
        if status in REDIRECTS and "location" in headers:
            await self._resume("continueRequest", event)
            return
        may_be_a_page = media_type(headers.get("content-type")) in _PAGE_TYPES
        if self.served and not may_be_a_page:
            self.declined = url
        else:
            if not may_be_a_page:
                _length_of_file(status, headers)  # which may spare us the download
            served = Served(url, status, headers, await self._body(event, headers))
            if served.is_page:
                self.served = served
                shown = [one for one in lines if one["name"].lower() != "content-disposition"]
                await self._resume(
                    "continueResponse", event, responseCode=status, responseHeaders=shown
                )
                return
            if len(served.body) < _length_of_file(status, headers):
                raise WebError(Code.UPSTREAM, CUT_SHORT)
            self.served = served
        await self._resume("failRequest", event, errorReason="Aborted")

    async def _body(self, event: dict[str, Any], headers: dict[str, str]) -> bytes:
        if (declared_length(headers) or 0) > self._proxy.max_bytes:
            raise too_large(self._proxy.max_bytes)
        reply = await self._resume("getResponseBody", event)
        text = reply["body"]
        body: bytes = base64.b64decode(text) if reply["base64Encoded"] else text.encode()
        if len(body) > self._proxy.max_bytes:
            raise too_large(self._proxy.max_bytes)
        return body

    async def _resume(self, command: str, event: dict[str, Any], **arguments: Any) -> Any:
        arguments["requestId"] = event["requestId"]
        return await self._session.send(f"Fetch.{command}", arguments)


def _length_of_file(status: int, headers: dict[str, str]) -> int:
    """Return how many bytes must come. An error's body is only its explanation."""
    if status >= 300 or status == 204:
        return 0
    if (length := declared_length(headers)) is None:
        raise UnsizedFile(Code.UPSTREAM, "the file declares no length")
    return length
