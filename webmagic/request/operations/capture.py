"""Capture: a request that another library sent, with the reply that it got."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Annotated, Any, ClassVar, TypedDict

from msgspec import Meta, Struct, field

from webmagic.errors import Code, WebError
from webmagic.model import canonical_json
from webmagic.request.identity import Identity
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
HeaderValue = Annotated[str, Meta(pattern=r"\A[\t -~\x80-\xff]*\Z")]


def by_name(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return headers by their lower-case names, with repeated ones joined."""
    joined: dict[str, str] = {}
    for spelt, value in lines:
        name = spelt.lower()
        separator = "; " if name == "cookie" else ", "
        joined[name] = joined[name] + separator + value if name in joined else value
    return joined


class CaptureOptions(TypedDict, total=False):
    """What tells apart the requests for one URL. Nobody types these."""

    method: Annotated[str, Option("GET, HEAD or POST", "NAME", str)]
    range: Annotated[str, Option("the Range header", "RANGE", str)]
    accept: Annotated[str, Option("the Accept header", "TYPES", str)]
    body: Annotated[str, Option("a digest of the body, without its credentials", "DIGEST", str)]
    variant: Annotated[str, Option("a digest of its other headers and cookies", "DIGEST", str)]
    repeat: Annotated[int, Option("0.4.0's number for its turn within a cell", "N", int)]


class CaptureRequest(Struct, omit_defaults=True):
    url: str
    method: Word
    range: str | None = None
    accept: str | None = None
    body: str | None = None
    variant: str | None = None
    repeat: Int64 | None = None


class CaptureSnapshot(Snapshot, kw_only=True, tag="capture", dict=True):
    """Its body is as it came over the wire, still in its Content-Encoding."""

    # Format 2 has every header as it came, and dummies that a replay must exchange.
    NEWEST_FORMAT: ClassVar[int] = 2

    request: CaptureRequest
    http_status: Annotated[int, Meta(ge=200, le=999)]
    reason: HeaderValue = ""
    stored_headers: list[tuple[HeaderName, HeaderValue]] | dict[HeaderName, HeaderValue] = field(
        default_factory=list, name="headers"
    )
    size: Int64 = 0
    anonymous: bool = True  # it was sent with no credential
    asked_for_encoding: bool = False  # the Content-Encoding was the client's wish, not the file's
    masked: list[str] = field(default_factory=list)  # dummies for values of the request's own
    # Only in format 1:
    cookies: dict[HeaderName, HeaderValue] | None = None  # each with a dummy
    sign_in: str | None = None  # if it signs the client in, a digest of whatever else it says

    @cached_property
    def headers(self) -> dict[str, str]:
        """By their lower-case names, with repeated ones joined."""
        return by_name(self.header_lines)

    @property
    def header_lines(self) -> list[tuple[str, str]]:
        if isinstance(self.stored_headers, dict):
            return [(name.title(), value) for name, value in self.stored_headers.items()]
        return self.stored_headers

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
        is_answer = self.outcome in ("ok", "redirect", "partial") or self.is_gone
        return is_answer and not self.is_placeholder

    @property
    def is_placeholder(self) -> bool:
        """Whether the site said "not yet", or nothing."""
        is_blank = self.http_status == 200 and not (self.size or self.truncated)
        return self.http_status == 202 or (is_blank and self.method != "HEAD")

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
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        parts = dict(identity.parts)
        url, options = parts.pop("url"), {"method": parts.pop("method", "GET")}
        for name, place in (
            ("range", "header:range"),
            ("accept", "header:accept"),
            ("body", "body"),
        ):
            if place in parts:
                options[name] = parts.pop(place)
        if parts:
            options["variant"] = hashlib.sha256(canonical_json(parts)).hexdigest()
        super().__init__(CAPTURE, url, None, options, host=identity.host)

    @property
    def identity(self) -> Identity:
        return self._identity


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
