"""An HTTP proxy on loopback, for this user alone. The browser's and capture's are built on it."""

from __future__ import annotations

import contextlib
import secrets
import selectors
import socket
import socketserver
import ssl
import threading
from collections.abc import Iterable, Iterator
from typing import Any, Self

import h11

from webmagic.errors import WebError
from webmagic.net.request_context import POLL_SECONDS
from webmagic.text.credentials import basic_credential

USER = "webmagic"
THREAD_NAME = "webmagic-proxy"
# These are about one connection, so each side of a proxy has its own.
_HOP_BY_HOP = frozenset({
    "connection", "expect", "keep-alive", "proxy-authenticate", "proxy-authorization",
    "proxy-connection", "te", "trailer", "transfer-encoding",
})  # fmt: skip
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="webmagic"\r\n'
    b"Content-Length: 0\r\nConnection: close\r\n\r\n"
)
_PIECE_BYTES = 65_536
_MOST_HEAD_BYTES = 1_000_000


class LoopbackProxy(socketserver.ThreadingTCPServer):
    """Serves each connection on a thread. Its password keeps this machine's other users out."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port: int = self.server_address[1]
        self.password = secrets.token_hex(16)
        self.closed = threading.Event()

    def tunnel(self, client: ProxyClient, host: str, port: int) -> None:
        """Answer a CONNECT."""
        raise NotImplementedError

    def forward(self, client: ProxyClient, url: str) -> None:
        """Answer any other request. Raising hangs up."""
        raise NotImplementedError

    def start(self, poll_seconds: float = POLL_SECONDS) -> Self:
        threading.Thread(
            target=self.serve_forever, args=(poll_seconds,), name=THREAD_NAME, daemon=True
        ).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.closed.set()
        self.shutdown()
        self.server_close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        threading.current_thread().name = THREAD_NAME  # which keeps httpcore from logging
        expected = basic_credential(f"{USER}:{self.password}")
        client, is_admitted = ProxyClient(request), False
        with contextlib.suppress(WebError, OSError, ValueError, h11.ProtocolError):
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            for target in client.targets():
                given = client.header("proxy-authorization").encode("latin-1")
                if not (is_admitted := secrets.compare_digest(given, expected.encode())):
                    break
                if client.method == "CONNECT":
                    host, _, port = target.rpartition(":")
                    self.tunnel(client, host.strip("[]").lower().rstrip("."), int(port))
                    break
                self.forward(client, target)
        if not is_admitted:
            with contextlib.suppress(OSError):
                request.sendall(_CHALLENGE)


class ProxyClient:
    """One connection to the proxy, and its current request. One thread has it."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.method = ""
        self.header_lines: list[tuple[str, str]] = []
        self._http = h11.Connection(h11.SERVER, _MOST_HEAD_BYTES)

    def targets(self) -> Iterator[str]:
        """Yield each request's target, for as long as the connection can take another."""
        while isinstance(request := self._next_event(), h11.Request):
            self.method = request.method.decode()
            lines = request.headers.raw_items()
            self.header_lines = [(n.decode("latin-1"), v.decode("latin-1")) for n, v in lines]
            yield request.target.decode("latin-1")
            if self._http.our_state is not h11.DONE:
                return
            for _ in self.body():  # whatever was left unread
                pass
            self._http.start_next_cycle()

    def header(self, name: str) -> str:
        return next((value for spelt, value in self.header_lines if spelt.lower() == name), "")

    def body(self) -> Iterator[bytes]:
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[]))
        while self._http.their_state is h11.SEND_BODY:
            if isinstance(event := self._next_event(), h11.Data):
                yield bytes(event.data)

    def reply(
        self,
        status: int,
        reason: str,
        lines: Iterable[tuple[str, str]],
        chunks: Iterable[bytes] = (),
    ) -> None:
        """With no Content-Length the body goes in chunks, so that a reply cut short shows."""
        headers = [(n.encode("latin-1"), v.strip().encode("latin-1")) for n, v in lines]
        self._send(
            h11.Response(status_code=status, reason=reason.encode("latin-1"), headers=headers)
        )
        for chunk in filter(None, chunks):
            self._send(h11.Data(chunk))
        self._send(h11.EndOfMessage())

    def accept_tunnel(self) -> None:
        self.socket.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")

    def _send(self, event: h11.Event) -> None:
        self.socket.sendall(self._http.send(event) or b"")

    def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(self.socket.recv(_PIECE_BYTES))
        return event


def end_to_end(lines: Iterable[tuple[str, str]], *also_dropped: str) -> list[tuple[str, str]]:
    """Return the headers that a proxy passes on."""
    lines = list(lines)
    is_chunked = any(name.lower() == "transfer-encoding" for name, _ in lines)
    dropped = {*_HOP_BY_HOP, *also_dropped, *["content-length"] * is_chunked}
    return [(name, value) for name, value in lines if name.lower() not in dropped]


def relay(client: socket.socket, site: socket.socket) -> Iterator[tuple[socket.socket | None, int]]:
    """Copy bytes both ways on one thread, since a TLS socket may not be used by two.

    Yields each piece's source and size before it is passed on, and no source while all is quiet.
    """
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, (client, site))
        selector.register(site, selectors.EVENT_READ, (site, client))
        while True:
            if not (ready := selector.select(10 * POLL_SECONDS)):
                yield None, 0
            for key, _ in ready:
                source, target = key.data
                source.settimeout(POLL_SECONDS)  # what arrived may be TLS's own, and no data
                try:
                    data = source.recv(_PIECE_BYTES)
                except (TimeoutError, ssl.SSLWantReadError):
                    continue
                if not data:
                    return
                yield source, len(data)
                target.settimeout(None)  # a slow reader has its own timeouts
                target.sendall(data)
