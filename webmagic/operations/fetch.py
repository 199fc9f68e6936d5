"""Fetch: its options, its snapshot and its table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Struct, to_builtins

from webmagic.errors import Code, WebError
from webmagic.inputs.addresses import MAX_URL_CHARS, checked_host, completed_url
from webmagic.inputs.pasted_lists import addresses_in
from webmagic.operations.base import Operation, UserRequest
from webmagic.operations.options import CacheOptions, Option, parse_day, parse_providers
from webmagic.operations.snapshot import Int64, Snapshot
from webmagic.text import count, one_line, strip_controls
from webmagic.urls import mask

COLUMNS = (
    *("url", "final_url", "status", "http_status", "content_type", "title", "author"),
    *("published", "text", "truncated", "error", "notice", "provider", "retrieved_at"),
    *("hash", "body_hash", "invocation"),
)
_ATTRIBUTES = {"url": "subject", "error": "error_text"}  # where it is not the column's name
_COPYRIGHT_YEARS = re.compile(r"(?:©|Copyright(?: \([cC]\))?) ?\d{4}(?: ?[-–—] ?\d{4})?")

Status = Literal["ok", "http_error", "blocked", "empty", "failed"]


class FetchOptions(CacheOptions, total=False):
    provider: Annotated[
        str | None,
        Option("direct (the default), a hosted reader or wayback", "NAME", repeats=True),
    ]
    at: Annotated[
        str | date | None, Option("with wayback, the capture nearest this date", "DATE", parse_day)
    ]


class FetchRequest(Struct, omit_defaults=True):
    """A redacted URL with its options. A new option defaults to None, and is then absent."""

    url: str
    at: str | None

    @classmethod
    def of(cls, request: UserRequest) -> FetchRequest:
        return cls(request.redacted, **{"at": None, **request.options})

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in to_builtins(self).items() if name != "url"}


class FetchSnapshot(Snapshot, kw_only=True, tag="fetch"):
    request: FetchRequest
    status: Status
    http_status: Int64 | None
    original: bool  # the body is the page's own bytes, not a hosted reader's reply
    final_url: str | None = None
    hosts: list[str] | None = None
    content_type: str | None = None
    content_type_header: str | None = None
    encoding: str | None = None
    document: str | None = None  # the format that it was read as
    text: str | None = None
    page_starts: list[Int64] | None = None
    title: str | None = None
    authors: list[str] | None = None
    published: str | None = None
    year: Int64 | None = None
    doi: str | None = None
    venue: str | None = None
    site: str | None = None
    language: str | None = None
    captured_at: str | None = None

    @property
    def is_consistent(self) -> bool:
        return (self.status == "failed") == bool(self.error) != bool(self.body_hash)

    @property
    def subject(self) -> str:
        return self.request.url

    @property
    def outcome(self) -> str:
        return self.status

    @property
    def is_gone(self) -> bool:
        return self.status == "http_error" and self.http_status in (404, 410)

    def has_same_content(self, other: FetchSnapshot) -> bool:
        """Pages compare by title and main text, so a new nonce or footer is no difference."""
        if self.is_gone or other.is_gone:
            return self.is_gone == other.is_gone
        if self.body_hash == other.body_hash:
            return True
        # In a plain text file, a data file or a scan, every byte is content.
        if self.document in ("text", "data") or (self.title or "") != (other.title or ""):
            return False
        if not (self.text and other.text):
            return self.status == other.status == "empty" and "html" in (self.content_type or "")
        if self.document not in ("html", None):  # a hosted reader does not say
            return self.text == other.text
        # The reader drops nearly every footer, but not one that is marked up as content.
        return _COPYRIGHT_YEARS.sub("©", self.text) == _COPYRIGHT_YEARS.sub("©", other.text)

    @property
    def author(self) -> str | None:
        return "; ".join(self.authors or ()) or None

    @property
    def error_text(self) -> str | None:
        if self.error:
            return f"{self.error.code}: {self.error.cause} {self.error.fix}".strip()
        if self.status == "http_error":
            return f"HTTP {self.http_status}" if self.http_status else "HTTP error"
        return None


class Fetch(Operation):
    name = "fetch"
    plural = "fetches"
    in_progress = "Fetching"
    subject = "url"
    options_type = FetchOptions
    snapshot_type = FetchSnapshot
    handler = "fetch.handler.FetchHandler"
    bodies_travel = True
    column_types: ClassVar[Mapping[str, str]] = {"http_status": "Int64"}

    def requests(self, subjects: Any, options: Mapping[str, Any]) -> list[UserRequest]:
        provider, *others = parse_providers(options.get("provider"))
        if others:
            raise WebError(Code.INVALID_INPUT, "A fetch uses one provider.", "Name just one.")
        parsed = self.parse_options(options)
        requests = [self._request(typed, provider, parsed) for typed in addresses_in(subjects)]
        if not requests and isinstance(subjects, str):
            raise WebError(Code.INVALID_INPUT, "No URL was given.", "Try %web_fetch example.org")
        return requests

    def repeat(self, snapshot: FetchSnapshot) -> UserRequest:
        # With a space in it, the address would be read again as a pasted line, and cut short.
        url = (snapshot.subject or " ").replace(" ", "%20")
        return self.requests([url], snapshot.request.options() | {"provider": snapshot.provider})[0]

    def columns(self, snapshots: Sequence[FetchSnapshot]) -> dict[str, list[Any]]:
        return {
            name: list(map(attrgetter(_ATTRIBUTES.get(name, name)), snapshots)) for name in COLUMNS
        }

    def summary(self, snapshots: Sequence[FetchSnapshot], asked: int) -> str:
        statuses = Counter(snapshot.status for snapshot in snapshots)
        others = [f"{n:,} {name.replace('_', ' ')}" for name, n in statuses.items() if name != "ok"]
        return ", ".join([f"{count(statuses['ok'], 'page')} read", *others])

    def _request(self, typed: str, provider: str | None, options: Mapping[str, Any]) -> UserRequest:
        url, host, error = completed_url(typed), "", None
        try:
            host = checked_host(url)
        except ValueError as problem:
            url = strip_controls(url[:MAX_URL_CHARS])
            cause = f"{one_line(mask(url), 120)} cannot be fetched: {problem}."
            fix = "Give an http(s) address, a DOI or an arXiv: id, one to a line."
            error = WebError(Code.INVALID_URL, cause, fix)
        return UserRequest(self, url, provider, options, redacted=mask(url), host=host, error=error)


FETCH = Fetch()
