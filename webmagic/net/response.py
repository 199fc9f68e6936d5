"""A reply whose body is yet to be read, within a cap and whole or not at all."""

from __future__ import annotations

import contextlib
import string
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpcore
import httpx

from webmagic.errors import Code, WebError
from webmagic.net.content_decoding import decoded, read_ahead
from webmagic.net.request_context import ConnectionReset, RequestContext
from webmagic.net.translated_errors import NETWORK_ERRORS
from webmagic.text.urls import resolve

REDIRECTS = (301, 302, 303, 307, 308)
_MOST_DISCARDED = 32 * 1024  # bytes; past that, a new connection is the cheaper way


class Response:
    def __init__(
        self, url: httpx.URL, raw: httpcore.Response, request_context: RequestContext
    ) -> None:
        self._url = url
        self._raw = raw
        self._exchange = request_context
        self._body: Iterator[bytes] | None = None
        self.status = raw.status
        self.reason: str = raw.extensions.get("reason_phrase", b"").decode("latin-1")
        self.headers: Mapping[str, str] = combined_headers(raw.headers)

    @property
    def url(self) -> str:
        return str(self._url)

    @property
    def header_lines(self) -> list[tuple[str, str]]:
        """As they came. Latin-1 keeps every byte."""
        return [
            (name.decode("latin-1"), value.decode("latin-1")) for name, value in self._raw.headers
        ]

    @property
    def set_cookies(self) -> list[str]:
        """Each Set-Cookie line apart, since they cannot be joined as other headers are."""
        return [value for name, value in self.header_lines if name.lower() == "set-cookie"]

    def redirect(self) -> str | None:
        if self.status not in REDIRECTS or "location" not in self.headers:
            return None
        return self.absolute(self.headers["location"])

    def absolute(self, location: str) -> str:
        try:
            return str(httpx.URL(resolve(self.url, location)))
        except (httpx.InvalidURL, ValueError):
            raise WebError(Code.UPSTREAM, "redirected to a malformed address") from None

    def whole_body(self, most: int) -> bytes | None:
        """Return the decoded body, unless it is over `most` bytes. `chunks` still yields it all."""
        start, self._body = read_ahead(self._decoded(), most + 1)
        return start if len(start) <= most else None

    def discard(self) -> None:
        """Read a short body that nobody wants, so that its connection can serve the next hop."""
        declared = self.headers.get("content-length", "")
        is_short = declared.isdecimal() and int(declared) <= _MOST_DISCARDED
        if is_short and self._body is None and "transfer-encoding" not in self.headers:
            with contextlib.suppress(WebError, *NETWORK_ERRORS):
                self._raw.read()

    def chunks(self, cap: int, fix: str = "") -> Iterator[bytes]:
        """Yield the decoded body. Past `cap` bytes, or cut short, it raises."""
        too_large = WebError(Code.TOO_LARGE, f"the reply is over {cap:,} bytes", fix)
        coding = self.headers.get("content-encoding", "")
        declared = self.headers.get("content-length", "")
        if not coding and declared.isdecimal() and int(declared) > cap:
            raise too_large
        size = 0
        for chunk in self._decoded():
            size += len(chunk)
            if size > cap:
                raise too_large
            yield chunk

    def _decoded(self) -> Iterator[bytes]:
        if self._body is None:
            self._body = iter(decoded(self.received(), self.headers.get("content-encoding", "")))
        return map(self._in_time, self._body)

    def _in_time(self, chunk: bytes) -> bytes:
        self._exchange.time_left()
        return chunk

    def received(self) -> Iterator[bytes]:
        """Yield the body still in its Content-Encoding."""
        try:
            yield from self._raw.iter_stream()
        except NETWORK_ERRORS:
            raise ConnectionReset(Code.UPSTREAM, "the reply was cut short") from None
        # httpcore stops at the declared length without a word, and only its parser knows better.
        if _unread_bytes(self._raw.stream).strip():
            raise WebError(Code.UPSTREAM, "the reply is longer than it declared")


def _unread_bytes(stream: Any) -> bytes:
    """This is private to httpcore, so a version without it loses the check and nothing else."""
    try:
        return bytes(stream._stream._connection._h11_state.trailing_data[0])
    except AttributeError:
        return b""


def combined_headers(raw: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for spelt, value in raw:
        name = spelt.decode("latin-1").lower()
        found.setdefault(name, []).append(_text(name, value))
    return {name: _combined(name, values) for name, values in found.items()}


def _text(name: str, value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        # The server knows an address only by the bytes that it sent.
        return quote(value, string.punctuation) if name == "location" else value.decode("latin-1")


def _combined(name: str, values: list[str]) -> str:
    """An application and its web server often both set a header that is no list."""
    if name == "content-type":  # as in browsers, the last counts, and keeps an earlier charset
        return next(value for value in values if value.startswith(values[-1]))
    return values[0] if name in ("location", "retry-after") else ", ".join(values)
