"""The loopback proxy through which one page makes every connection.

Playwright's own routing misses redirects, WebSockets and workers. A proxy misses none of them.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Protocol, Self

from webmagic.config.settings import Settings
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.client import Client
from webmagic.net.loopback_proxy import LoopbackProxy, ProxyClient, end_to_end, relay
from webmagic.net.request_context import RAISE_MAX_BYTES, RequestContext
from webmagic.net.tunnel import open_tunnel
from webmagic.text.urls import host_of

# The client undoes any encoding, so that the cap on a reply holds for what it expands to.
_ABOUT_ENCODING = ("accept-encoding", "content-encoding", "content-length", "upgrade")
_TLS_OVERHEAD_BYTES = 1_000_000


class Batch(Protocol):
    """What the proxy needs of the broker's `Context`."""

    @property
    def settings(self) -> Settings: ...

    @property
    def client(self) -> Client: ...

    def check_host(self, host: str) -> None: ...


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


class GuardingProxy(LoopbackProxy):
    """Applies the guard, the host rules and the user's proxy, for the life of one page.

    It answers a refusal by hanging up, since any status would pass for the site's, and keeps the
    cause in `failures`.
    """

    def __init__(self, batch: Batch, audited: RequestContext) -> None:
        super().__init__()
        self.batch = batch
        self.max_bytes = batch.settings["fetch.max_bytes"]
        self.url = f"http://127.0.0.1:{self.port}"
        self.failures: dict[str, WebError] = {}  # the latest, by host
        self.clock = PageClock()
        self._audited = audited

    def __enter__(self) -> Self:
        return self.start()

    @contextlib.contextmanager
    def admit(self, host: str) -> Iterator[RequestContext]:
        """Give the terms for one connection to `host`, and keep any failure in the block."""
        audited = self._audited
        connection = RequestContext(
            audited.proxies,
            self.closed,
            audited.timeout,
            guard=audited.guard,
            strict_certificates=audited.strict_certificates,
        )
        try:
            with self.clock.paused():
                self.batch.check_host(host)
            connection.restart()
            yield connection
        except WebError as error:
            self.failures[host] = error
            raise
        finally:
            audited.proxied |= connection.proxied
            audited.pinned = audited.pinned and connection.pinned
            audited.proxy_secrets = connection.proxy_secrets or audited.proxy_secrets

    def tunnel(self, client: ProxyClient, host: str, port: int) -> None:
        with self.admit(host) as connection, open_tunnel(host, port, connection) as site:
            client.accept_tunnel()
            received = 0
            for source, size in relay(client.socket, site):
                if self.closed.is_set():
                    return
                received += size if source is site else 0
                if received > self.max_bytes + _TLS_OVERHEAD_BYTES:
                    raise too_large(self.max_bytes)

    def forward(self, client: ProxyClient, url: str) -> None:
        headers = dict(end_to_end(client.header_lines, *_ABOUT_ENCODING))
        content = b"".join(client.body()) or None
        request = Request(client.method, url, headers=headers, content=content)
        with (
            self.admit(host_of(url)) as connection,
            self.batch.client.send(request, connection) as response,
        ):
            lines = end_to_end(response.header_lines, *_ABOUT_ENCODING)
            if (length := declared_length(response.headers)) is not None:
                lines.append(("Content-Length", str(length)))
            is_bare = client.method == "HEAD" or response.status in (204, 304)
            chunks = () if is_bare else response.chunks(self.max_bytes, RAISE_MAX_BYTES)
            client.reply(response.status, response.reason, lines, chunks)


def declared_length(headers: Mapping[str, str]) -> int | None:
    """Return the length of a reply's decoded body, if its headers give that."""
    length = headers.get("content-length", "")
    is_plain = "content-encoding" not in headers and "transfer-encoding" not in headers
    return int(length) if is_plain and length.isdecimal() else None


def too_large(most: int, what: str = "the reply") -> WebError:
    return WebError(Code.TOO_LARGE, f"{what} is over {most:,} bytes", RAISE_MAX_BYTES)
