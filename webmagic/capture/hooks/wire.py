"""A real `http.client.HTTPResponse` that reads from us instead of a socket."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator
from typing import Any

from webmagic.capture.messages import ReplyHead
from webmagic.capture.replies.stored_reply import with_header


def http_response(
    method: str, head: ReplyHead, chunks: Iterator[bytes], close: Callable[[], None]
) -> Any:
    client = sys.modules["http.client"]  # both of the libraries that need this have imported it
    names = {name.lower() for name, _ in head.headers}
    has_body = method != "HEAD" and head.status not in (204, 304)
    framed = head._replace(headers=with_header(head.headers, "transfer-encoding", None))
    # Chunks reach the client as they arrive, which a stream of events depends on.
    if has_body and ("transfer-encoding" in names or "content-length" not in names):
        start, chunks = framed.encode(("Transfer-Encoding", "chunked")), _chunked(chunks)
    else:
        start = framed.encode()
    response = client.HTTPResponse(_Socket(start, chunks, close), method=method)
    response.begin()
    return response


def _chunked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    for chunk in filter(None, chunks):
        yield b"%x\r\n%b\r\n" % (len(chunk), chunk)
    yield b"0\r\n\r\n"


class _Socket(io.RawIOBase):
    def __init__(self, start: bytes, chunks: Iterator[bytes], close: Callable[[], None]) -> None:
        self._waiting = memoryview(start)
        self._chunks = filter(None, chunks)
        self._close = close

    def makefile(self, mode: str) -> io.BufferedReader[_Socket]:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._waiting:
            self._waiting = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._waiting))
        buffer[:size], self._waiting = self._waiting[:size], self._waiting[size:]
        return size

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._close()
