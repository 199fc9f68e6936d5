"""Capture: a request that another library sent, with the reply that it got."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Annotated, Any, ClassVar, TypedDict

from msgspec import Meta, Struct, field

from webmagic.errors import Code, WebError
from webmagic.model import canonical_json
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.operations.fetch import FETCH
from webmagic.request.options import Option
from webmagic.request.snapshot import Int64, Snapshot, Word
from webmagic.text import count, one_line
from webmagic.text.credentials import MASK

COLUMNS = (
    *("url", "method", "status", "http_status", "content_type", "size", "headers", "notice"),
    *("provider", "retrieved_at", "hash", "body_hash", "invocation"),
)
_ATTRIBUTES = {"url": "subject", "status": "outcome", "headers": "headers_text"}

# These are handed to HTTP parsers, so a stranger's archive must not be able to break a line.
HEADER_NAME = re.compile(r"\A[\w!#$%&'*+.^`|~-]+\Z", re.ASCII)
HeaderName = Annotated[str, Meta(pattern=f"(?a){HEADER_NAME.pattern}")]
HeaderValue = Annotated[str, Meta(pattern=r"\A[ -~\x80-\xff]*\Z")]


class CaptureOptions(TypedDict, total=False):
    """What tells apart the requests for one URL. Nobody types these."""

    method: Annotated[str, Option("GET, HEAD or POST", "NAME", str)]
    range: Annotated[str, Option("the Range header", "RANGE", str)]
    accept: Annotated[str, Option("the Accept header", "TYPES", str)]
    body: Annotated[str, Option("a digest of the body, without its credentials", "DIGEST", str)]
    variant: Annotated[str, Option("a digest of other headers and masked values", "DIGEST", str)]
    repeat: Annotated[int, Option("2 for the second such request in a cell, and so on", "N", int)]


class CaptureRequest(Struct, omit_defaults=True):
    url: str
    method: Word
    range: str | None = None
    accept: str | None = None
    body: str | None = None
    variant: str | None = None
    repeat: Int64 | None = None


class CaptureSnapshot(Snapshot, kw_only=True, tag="capture"):
    """Its body is as it came over the wire, still in its Content-Encoding."""

    request: CaptureRequest
    http_status: Annotated[int, Meta(ge=200, le=999)]
    reason: HeaderValue = ""
    headers: dict[HeaderName, HeaderValue] = field(default_factory=dict)
    size: Int64 = 0
    anonymous: bool = True  # it was sent with no credential
    asked_for_encoding: bool = False  # the Content-Encoding was the client's wish, not the file's
    cookies: dict[HeaderName, HeaderValue] = field(default_factory=dict)  # each with a dummy
    sign_in: str | None = None  # if it signs the client in, a digest of whatever else it says

    @property
    def is_consistent(self) -> bool:
        return bool(self.body_hash) and not self.error

    @property
    def subject(self) -> str:
        return self.request.url

    @property
    def method(self) -> str:
        return self.request.method

    @property
    def outcome(self) -> str:
        if self.http_status >= 400:
            return "http_error"
        if self.http_status >= 300 and "location" in self.headers:
            return "redirect"
        if self.truncated:
            return "partial" if self.size else "unread"
        return "ok"

    @property
    def is_gone(self) -> bool:
        return self.http_status in (404, 410)

    @property
    def is_definitive(self) -> bool:
        return self.outcome in ("ok", "redirect", "partial") or self.is_gone

    @property
    def content_type(self) -> str | None:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower() or None

    @property
    def headers_text(self) -> str:
        return canonical_json(self.headers).decode()

    def has_same_content(self, other: CaptureSnapshot) -> bool:
        if self.sign_in and other.sign_in:
            return self.sign_in == other.sign_in
        return self._content == other._content

    @property
    def _content(self) -> tuple[object, ...]:
        if self.outcome == "redirect":
            return self.http_status, self.headers.get("location")
        length = self.headers.get("content-length") if self.method == "HEAD" else None
        return self.http_status, length, None if self.is_gone else self.body_hash


class CapturedRequest(UserRequest):
    """It holds no secret: only the fingerprint of any that it was sent with."""

    __slots__ = ("fingerprint",)

    def __init__(self, url: str, options: Mapping[str, Any], fingerprint: str | None) -> None:
        super().__init__(CAPTURE, url, None, options)
        self.fingerprint = fingerprint

    def credential(self) -> str | None:
        return self.fingerprint

    def numbered(self, repeat: int, fingerprint: str | None) -> CapturedRequest:
        options = {**self.options, "repeat": repeat} if repeat > 1 else self.options
        return CapturedRequest(self.text, options, fingerprint)


class Capture(Operation):
    name = "capture"
    plural = "captures"
    in_progress = "Capturing"
    subject = "url"
    options_type = CaptureOptions
    snapshot_type = CaptureSnapshot
    bodies_travel = True
    column_types: ClassVar[Mapping[str, str]] = {"http_status": "Int64", "size": "Int64"}

    def repeat(self, snapshot: CaptureSnapshot) -> UserRequest:
        """Return a fetch that asks the same, which has an error if no fetch can."""
        asked = snapshot.request
        options = {"provider": "direct", "headers": {"Accept": asked.accept or "*/*"}}
        request = FETCH.requests([asked.url], options)[0]
        is_plain = asked.method == "GET" and not (asked.range or asked.body or asked.variant)
        if not (is_plain and snapshot.anonymous) or snapshot.truncated or MASK in asked.url:
            cause = "Only its own library can repeat this captured request."
            request.error = WebError(Code.INVALID_INPUT, cause, "Run its cell under /web-refresh.")
        return request

    def columns(self, snapshots: Sequence[CaptureSnapshot]) -> dict[str, list[Any]]:
        return {
            name: list(map(attrgetter(_ATTRIBUTES.get(name, name)), snapshots)) for name in COLUMNS
        }

    def summary(self, snapshots: Sequence[CaptureSnapshot], asked: int) -> str:
        return f"{count(len(snapshots), 'request')} captured"

    def describe(self, request: Mapping[str, Any]) -> str:
        details = [
            f"{name} {str(request[name])[:8] if name in ('body', 'variant') else request[name]}"
            for name in ("range", "accept", "body", "variant", "repeat")
            if name in request
        ]
        line = one_line(f"{request.get('method', '')} {request['url']}", 160)
        return f"{line} ({one_line(', '.join(details), 100)})" if details else line


CAPTURE = Capture()
