"""The replies to a page's own address, as the site served them.

Playwright gives a body only after Chromium has decoded it, and none for a download. So each
document is paused through the DevTools protocol, read, and handed on if it is a web page.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import io
from typing import Any, NamedTuple

from playwright.async_api import CDPSession, Error

from webmagic.broker.handlers.fetch.browser.proxy import USER, GuardingProxy
from webmagic.broker.handlers.fetch.content import media_type
from webmagic.broker.sending.attempt import RAISE_MAX_BYTES
from webmagic.errors import Code, WebError
from webmagic.net.response import REDIRECTS, combined_headers
from webmagic.pages.read import format_of

_PAGE_TYPES = ("text/html", "application/xhtml+xml", None)
_READ_BYTES = 1_000_000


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

    def __init__(self, session: CDPSession, proxy: GuardingProxy, max_bytes: int) -> None:
        self.urls: list[str] = []  # every address that it asked for
        self.served: Served | None = None  # the page on show, or the file that came in its place
        self.declined: Served | None = None  # a file that the page on show went on to
        self.failure: WebError | None = None
        self._session = session
        self._proxy = proxy
        self._max_bytes = max_bytes
        self._top_frame = ""

    async def start(self) -> None:
        session = self._session
        session.on("Fetch.authRequired", self._on_challenge)
        session.on("Fetch.requestPaused", self._on_paused)
        stages = ("Request", "Response")
        patterns = [{"resourceType": "Document", "requestStage": stage} for stage in stages]
        tree, _ = await asyncio.gather(
            session.send("Page.getFrameTree"),
            session.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True}),
        )
        self._top_frame = tree["frameTree"]["frame"]["id"]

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
            if event["frameId"] != self._top_frame:
                await self._resume("continueRequest", event)
            elif "responseStatusCode" in event:
                await self._on_reply(event)
            else:
                if "responseErrorReason" not in event:
                    self.urls.append(event["request"]["url"])
                await self._resume("continueRequest", event)

    async def _on_reply(self, event: dict[str, Any]) -> None:
        status, lines = event["responseStatusCode"], event.get("responseHeaders", [])
        headers = combined_headers((one["name"].encode(), one["value"].encode()) for one in lines)
        if status in REDIRECTS and "location" in headers:
            await self._resume("continueRequest", event)
            return
        try:
            served = Served(event["request"]["url"], status, headers, await self._body(event))
        except WebError as error:
            self.failure = error
        else:
            if served.is_page:
                self.served, self.failure = served, None
                shown = [one for one in lines if one["name"].lower() != "content-disposition"]
                body = base64.b64encode(served.body).decode()
                await self._resume(
                    "fulfillRequest", event, responseCode=status, responseHeaders=shown, body=body
                )
                return
            if self.served:
                self.declined = served
            else:
                self.served = served
        await self._resume("failRequest", event, errorReason="Aborted")

    async def _body(self, event: dict[str, Any]) -> bytes:
        taken = await self._resume("takeResponseBodyAsStream", event)
        body = bytearray()
        while len(body) <= self._max_bytes:
            try:
                part = await self._session.send(
                    "IO.read", {"handle": taken["stream"], "size": _READ_BYTES}
                )
            except Error:
                raise WebError(Code.UPSTREAM, "the reply was cut short") from None
            data = part["data"]
            body += base64.b64decode(data) if part.get("base64Encoded") else data.encode()
            if part["eof"] and len(body) <= self._max_bytes:
                return bytes(body)
        cause = f"the reply is over {self._max_bytes:,} bytes"
        raise WebError(Code.TOO_LARGE, cause, RAISE_MAX_BYTES)

    async def _resume(self, command: str, event: dict[str, Any], **arguments: Any) -> Any:
        arguments["requestId"] = event["requestId"]
        return await self._session.send(f"Fetch.{command}", arguments)
