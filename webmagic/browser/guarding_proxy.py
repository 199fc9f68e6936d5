"""The loopback proxy through which one page makes every connection.

Playwright's own routing misses redirects, WebSockets and workers. A proxy misses none of them.
"""

from __future__ import annotations

import base64
import contextlib
import secrets
import selectors
import socket
import socketserver
import threading
import time
from collections.abc import Iterator, Mapping
from http.server import BaseHTTPRequestHandler
from itertools import chain
from typing import Any, Protocol, Self
from urllib.parse import urlsplit

from webmagic.config.settings import Settings
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.client import Client
from webmagic.net.request_context import POLL_SECONDS, RAISE_MAX_BYTES, RequestContext
from webmagic.net.response import Response
from webmagic.net.tunnel import open_tunnel
from webmagic.text.urls import host_of

USER = "webmagic"

# About one connection, or about an encoding that the client undoes.
_NOT_PASSED_ON = frozenset({
    "connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection",
    "te", "trailer", "transfer-encoding", "upgrade", "accept-encoding", "content-encoding",
    "content-length",
})  # fmt: skip
_RELAYED_BYTES = 65_536
_SEND_SECONDS = 30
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


class GuardingProxy(socketserver.ThreadingTCPServer):
    """Applies the guard, the host rules and the user's proxy, for the life of one page.

    Its password keeps this machine's other users out. It answers a refusal by hanging up, since
    any status would pass for the site's, and keeps the cause in `failures`.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, batch: Batch, audited: RequestContext) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.batch = batch
        self.max_bytes = batch.settings["fetch.max_bytes"]
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.password = secrets.token_urlsafe()
        self.failures: dict[str, WebError] = {}  # the latest, by host
        self.closed = threading.Event()
        self.clock = PageClock()
        self._audited = audited

    def __enter__(self) -> Self:
        threading.Thread(
            target=self.serve_forever, args=(POLL_SECONDS,), name="webmagic-proxy", daemon=True
        ).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.closed.set()
        self.shutdown()
        self.server_close()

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


class _Connection(BaseHTTPRequestHandler):
    server: GuardingProxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        threading.current_thread().name = "webmagic-proxy"  # which keeps httpcore from logging
        with contextlib.suppress(WebError, OSError, ValueError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("do_"):  # a script may use any method
            return self._answer
        raise AttributeError(name)

    def _answer(self) -> None:
        credentials = base64.b64encode(f"{USER}:{self.server.password}".encode())
        given = self.headers.get("proxy-authorization", "").encode()
        if not secrets.compare_digest(given, b"Basic " + credentials):
            self.send_response_only(407)
            self.send_header("Proxy-Authenticate", f'Basic realm="{USER}"')
            self.send_header("Content-Length", "0")
            self.send_header("Connection", "close")
            self.end_headers()
        elif self.command == "CONNECT":
            self._tunnel()
        else:
            self._forward()

    def _tunnel(self) -> None:
        self.close_connection = True
        host, port = host_of(f"//{self.path}"), urlsplit(f"//{self.path}").port or 443
        most = self.server.max_bytes
        with self.server.admit(host) as connection, open_tunnel(host, port, connection) as site:
            self.send_response_only(200)
            self.end_headers()
            received = 0
            for size in _relay(self.connection, site, self.server.closed):
                if (received := received + size) > most + _TLS_OVERHEAD_BYTES:
                    raise too_large(most)

    def _forward(self) -> None:
        headers = {
            name: value
            for name, value in self.headers.items()
            if name.lower() not in _NOT_PASSED_ON
        }
        content = self.rfile.read(int(self.headers.get("content-length", 0))) or None
        request = Request(self.command, self.path, headers=headers, content=content)
        with (
            self.server.admit(host_of(self.path)) as connection,
            self.server.batch.client.send(request, connection) as response,
        ):
            self.send_response_only(response.status)
            for name, value in response.header_lines:
                if name.lower() not in _NOT_PASSED_ON:
                    self.send_header(name, value)
            self._send_body(response)

    def _send_body(self, response: Response) -> None:
        """End the headers with a length or with chunks, so that a reply cut short shows."""
        if self.command == "HEAD" or response.status in (204, 304):
            self.end_headers()
            return
        chunks = response.chunks(self.server.max_bytes, RAISE_MAX_BYTES)
        if (length := declared_length(response.headers)) is None:
            self.send_header("Transfer-Encoding", "chunked")
            framed = (b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks if chunk)
            chunks = chain(framed, [b"0\r\n\r\n"])
        else:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.writelines(chunks)


def declared_length(headers: Mapping[str, str]) -> int | None:
    """Return the length of a reply's decoded body, if its headers give that."""
    length = headers.get("content-length", "")
    is_plain = "content-encoding" not in headers and "transfer-encoding" not in headers
    return int(length) if is_plain and length.isdecimal() else None


def _relay(browser: socket.socket, site: socket.socket, closed: threading.Event) -> Iterator[int]:
    """Copy bytes both ways on one thread, since a TLS socket may not be used by two.

    Yields the size of each piece that the site sends.
    """
    with selectors.DefaultSelector() as selector:
        selector.register(browser, selectors.EVENT_READ, (browser, site))
        selector.register(site, selectors.EVENT_READ, (site, browser))
        while not closed.is_set():
            for ready, _ in selector.select(10 * POLL_SECONDS):
                source, target = ready.data
                source.settimeout(POLL_SECONDS)  # what arrived may be TLS's own, and no data
                try:
                    data = source.recv(_RELAYED_BYTES)
                except TimeoutError:
                    continue
                if not data:
                    return
                target.settimeout(_SEND_SECONDS)
                target.sendall(data)
                if source is site:
                    yield len(data)


def too_large(most: int, what: str = "the reply") -> WebError:
    return WebError(Code.TOO_LARGE, f"{what} is over {most:,} bytes", RAISE_MAX_BYTES)
