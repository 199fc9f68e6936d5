"""A request and the head of a reply, in a form that no HTTP library owns."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from webmagic.model import Request
from webmagic.net.proxies import DEFAULT_PORTS, bracketed
from webmagic.request.operations.capture import by_name
from webmagic.text.urls import ascii_host

Headers = Iterable[tuple[str | bytes, str | bytes]]


class Outgoing:
    """A request as a library is about to send it, secrets and all. It is never stored."""

    def __init__(self, library: str, method: str, url: str, headers: Headers) -> None:
        self.library = library
        self.method = method.upper()
        self.url = urlsplit(url)
        self.host = (self.url.hostname or "").rstrip(".")
        with contextlib.suppress(ValueError):
            self.host = ascii_host(self.host)
        usual_port = DEFAULT_PORTS.get(self.url.scheme)
        self.port = self.url.port or usual_port or 0
        self.address = bracketed(self.host) + ("" if self.port == usual_port else f":{self.port}")
        self.headers = by_name(_lines(headers))
        self.body: bytes | None = b""  # None for a stream that was left unread
        self.redeemed: Request | None = None  # what to send in its place, if it carries dummies

    def as_request(self) -> Request:
        scheme, netloc, path, query, _ = self.url
        user, mark, _ = netloc.rpartition("@")
        url = f"{scheme}://{user}{mark}{self.address}{path}{'?' * bool(query)}{query}"
        return Request(self.method, url, headers=self.headers, content=self.body or None)

    def accepts(self, content_encoding: str) -> bool:
        offered = self.headers.get("accept-encoding", "").lower().split(",")
        names = {one.partition(";")[0].strip() for one in offered}
        return content_encoding.lower().removeprefix("x-") in names


class ReplyHead(NamedTuple):
    status: int
    reason: str
    headers: list[tuple[str, str]]

    @classmethod
    def of(cls, status: int, reason: str | None, headers: Headers) -> ReplyHead:
        return cls(status, reason or "", _lines(headers))

    def encode(self, *more: tuple[str, str]) -> bytes:
        lines = [f"HTTP/1.1 {self.status} {self.reason}"]
        lines += [f"{name}: {value}" for name, value in (*self.headers, *more)]
        return "\r\n".join([*lines, "", ""]).encode("latin-1", "replace")


def target_of(url: str) -> str:
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


def _lines(headers: Headers) -> list[tuple[str, str]]:
    return [(_text(name), _text(value)) for name, value in headers]


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
