"""Sending a request to a timestamp authority."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH
from webmagic.broker.sending.send import send
from webmagic.errors import Attempt, Code, WebError
from webmagic.model import Request
from webmagic.request.snapshot import timestamp
from webmagic.storage.audit import AuditEntry
from webmagic.text.urls import host_of

if TYPE_CHECKING:
    from webmagic.net.response import Response

TIMEOUT_SECONDS = 30

_HEADERS = {"Content-Type": "application/timestamp-query", "Accept": "application/timestamp-reply"}


class AuthorityAttempt:
    """One try at one authority, on one thread, and its `HopPolicy`.

    The user chose the address, as for a provider's `base_url`, so it may be a private one.
    """

    def __init__(self, context: Context, url: str) -> None:
        self.url = url
        self.error: WebError | None = None
        self.request_context = context.request_context(TIMEOUT_SECONDS)
        self._context = context

    def send(self, query: bytes, cap: int) -> bytes:
        request = Request("POST", self.url, headers=_HEADERS, content=query)
        try:
            with send(self._context, request, self) as response:
                return b"".join(response.chunks(cap))
        except WebError as error:
            if error.code == Code.UNREACHABLE and not self.request_context.proxy_failed:
                error.fix = "Try again later, or check stamp.authorities."
            raise

    def admit(
        self, request: Request, trail: Sequence[str]
    ) -> contextlib.AbstractContextManager[Request]:
        return contextlib.nullcontext(request)

    def observe(self, response: Response) -> None:
        if response.redirect():
            fix = "Put its new address in stamp.authorities."
            raise WebError(Code.UPSTREAM, "redirected the request, which is not followed", fix)
        if response.status >= 300:
            code = Code.RATE_LIMITED if response.status == 429 else Code.UPSTREAM
            raise WebError(code, f"HTTP {response.status}")

    @contextlib.contextmanager
    def audited(self, digest: str) -> Iterator[None]:
        """Add the block to the audit. Its failure goes to `error`, so that others may go on."""
        started = time.monotonic()
        try:
            yield
        except WebError as error:
            self.error = error
            if error.code in STOPS_THE_BATCH:
                raise
        finally:
            self._context.audit([self._entry(digest, time.monotonic() - started)])

    def _entry(self, digest: str, seconds: float) -> AuditEntry:
        host, error, connection = host_of(self.url), self.error, self.request_context
        attempt = Attempt(
            host,
            error.code if error else "ok",
            error.cause if error else "",
            endpoint=self.url,
            seconds=round(seconds, 4),
            proxy_mode=connection.proxies.mode,
            proxied=connection.proxied,
            sent=connection.requests_sent,
        )
        return AuditEntry(
            kind="stamp",
            provider=host,
            source="live",
            fallback=False,
            error=error.code if error else None,
            invocation=os.urandom(8).hex(),
            time=timestamp(),
            request=digest,
            hash=None,
            attempts=[attempt],
        )
