"""Fetch: its options, its snapshot and its table."""

from __future__ import annotations

import codecs
import hashlib
import itertools
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Struct, to_builtins

from webmagic.errors import Code, WebError
from webmagic.model import canonical_json
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.options import CacheOptions, Option, parse_day, parse_providers
from webmagic.request.snapshot import Hash, Int64, Snapshot
from webmagic.request.typed.addresses import MAX_URL_CHARS, checked_host, completed_url
from webmagic.request.typed.api_arguments import (
    parse_body,
    parse_headers,
    parse_params,
    with_params,
)
from webmagic.request.typed.pasted_lists import addresses_in
from webmagic.request.typed.work_names import work_addresses
from webmagic.request.url_request import API_OPTIONS, Message, UrlRequest
from webmagic.text import count, one_line, strip_controls
from webmagic.text.credentials import MASK
from webmagic.text.option_names import spell
from webmagic.text.urls import is_web_url, mask, names_data_file
from webmagic.works.work import Work

COLUMNS = (
    *("url", "final_url", "status", "http_status", "content_type", "title", "author"),
    *("published", "text", "truncated", "error", "notice", "provider", "retrieved_at"),
    *("hash", "body_hash", "invocation", "headers", "language", "doi", "captured_at"),
)
EXPLANATION = "The site said: "
RENDERED_TYPE = "text/html; charset=utf-8"  # whatever the document's own <meta charset> says

# Where the attribute's name is not the column's.
_ATTRIBUTES = {"status": "row_status", "error": "error_text", "headers": "headers_json"}
_BLANK_BODIES = {
    "sha256:" + hashlib.sha256(mark + b"".join(spaces)).hexdigest()
    for mark in (b"", codecs.BOM_UTF8)
    for spaces in itertools.product((b"", b" ", b"\n", b"\r\n"), repeat=3)
}
_COPYRIGHT_YEARS = re.compile(r"(?:©|Copyright(?: \([cC]\))?) ?\d{4}(?: ?[-–—] ?\d{4})?")

Status = Literal["ok", "http_error", "blocked", "empty", "failed"]


class ApiOptions(CacheOptions, total=False):
    params: Annotated[
        dict[str, Any] | None,
        Option("a parameter to add to the address", "NAME=VALUE", repeats=True, takes_object=True),
    ]
    headers: Annotated[
        dict[str, str | None] | None,
        Option("a header to send", "NAME:VALUE", repeats=True, takes_object=True),
    ]
    json: Annotated[
        dict[str, Any] | list[Any] | str | None,
        Option("POST this as JSON", "JSON", takes_object=True),
    ]
    data: Annotated[
        dict[str, Any] | str | bytes | None,
        Option("POST this form or text", "TEXT", takes_object=True),
    ]


class FetchOptions(ApiOptions, total=False):
    provider: Annotated[
        str | None,
        Option("direct (the default), browser, a hosted reader or wayback", "NAME", repeats=True),
    ]
    at: Annotated[
        str | int | date | None,
        Option("with wayback, the capture nearest this date", "DATE", parse_day),
    ]
    full_text: Annotated[bool, Option("find each scholarly work's open full text", parse=bool)]
    robots: Annotated[bool, Option("obey robots.txt, and its crawl delay", parse=bool)]


class FetchRequest(Struct, omit_defaults=True):
    """A redacted URL with its options. A new option defaults to None, and is then absent."""

    url: str
    at: str | None
    headers: dict[str, str] | None = None  # their names, and only the plainest values
    json: str | None = None  # the hash of a POST's body, as is `data`
    data: str | None = None
    full_text: bool | None = None
    robots: bool | None = None

    @property
    def is_post(self) -> bool:
        return bool(self.json or self.data)

    @classmethod
    def of(cls, request: UserRequest) -> FetchRequest:
        return cls(request.redacted, **{"at": None, **request.options})

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in to_builtins(self).items() if name != "url"}


def media_type(content_type: str | None) -> str | None:
    return one_line((content_type or "").partition(";")[0].lower(), 100) or None


class FetchSnapshot(Snapshot, kw_only=True, tag="fetch"):
    # Format 2 is for a request with headers, a body or `full_text`, which 0.3.0 would take for a
    # plain GET, and for a rendered page, whose document it would not know of.
    NEWEST_FORMAT: ClassVar[int] = 2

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
    publication: Work | None = None
    captured_at: str | None = None
    headers: dict[str, str] | None = None  # of a direct fetch's reply; 0.3.0 kept none
    rendered_hash: Hash | None = None  # the document that a browser made of the body
    full_text: bool | None = None  # whether it was found, if it was asked for
    route_failed: bool | None = None  # it was not found, and a route may do better next time
    unread: bool | None = None  # its reader ran out of time or memory, or crashed
    no_text: bool | None = None  # its bytes came, but are of a document that gave no text

    def __post_init__(self) -> None:
        super().__post_init__()
        asked = self.request
        is_new = asked.headers or asked.is_post or asked.full_text or self.rendered_hash
        if self.format == 1 and is_new:
            self.format = 2

    @property
    def bodies(self) -> list[str]:
        return [*super().bodies, *filter(None, [self.rendered_hash])]

    @property
    def document_hash(self) -> str | None:
        """The object that its text was read from."""
        return self.rendered_hash or self.body_hash

    @property
    def document_type(self) -> str | None:
        return RENDERED_TYPE if self.rendered_hash else self.content_type_header

    @property
    def is_placeholder(self) -> bool:
        """Whether the site said "not yet", or nothing."""
        is_blank = self.body_hash in _BLANK_BODIES and self.status != "http_error"
        return self.http_status == 202 or (is_blank and not self._is_no_content_to_a_post)

    @property
    def _is_no_content_to_a_post(self) -> bool:
        return self.request.is_post and self.http_status != 200

    @property
    def is_definitive(self) -> bool:
        return super().is_definitive and not (self.is_placeholder or self.route_failed)

    @property
    def is_page_for_file(self) -> bool:
        """Whether the address names a data file, and a web page came."""
        is_empty_page = self.status == "empty" and "html" in (self.content_type or "")
        return (self.document == "html" or is_empty_page) and names_data_file(self.subject)

    @property
    def headers_json(self) -> str | None:
        return None if self.headers is None else canonical_json(self.headers).decode()

    @property
    def is_consistent(self) -> bool:
        return (self.status == "failed") == bool(self.error) != bool(self.body_hash)

    @property
    def subject(self) -> str:
        return self.request.url

    @property
    def url(self) -> str:
        """What a table and a bibliography know it by."""
        return self.request.url

    @property
    def outcome(self) -> str:
        return self.status

    @property
    def is_unread(self) -> bool:
        """Whether its bytes came and gave no text. Up to 0.4.0, no field said so of a PDF."""
        is_blank_pdf = self.document == "pdf" and not self.text
        return self.status == "ok" and bool(self.no_text or self.unread or is_blank_pdf)

    @property
    def row_status(self) -> Status:
        """`status` stays "ok" for such a document, since its bytes can be cached and opened."""
        return "empty" if self.no_text else self.status

    @property
    def is_gone(self) -> bool:
        return self.status == "http_error" and self.http_status in (404, 410)

    def has_same_content(self, other: FetchSnapshot) -> bool:
        """Pages compare by title and main text, so a new nonce or footer is no difference."""
        if self.is_gone or other.is_gone:
            return self.is_gone == other.is_gone
        if self.document_hash == other.document_hash:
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
    bodies_travel = True
    column_types: ClassVar[Mapping[str, str]] = {"http_status": "Int64", "full_text": "boolean"}

    def requests(self, subjects: Any, options: Mapping[str, Any]) -> list[UserRequest]:
        provider, *others = parse_providers(options.get("provider"))
        if others:
            raise WebError(Code.INVALID_INPUT, "A fetch uses one provider.", "Name just one.")
        parsed = self.parse_options(options)
        params = parse_params(options.get("params"))
        body = parse_body(options.get("json"), options.get("data"))
        message = Message(parse_headers(options.get("headers")), body)
        given = [name for name in ("params", *API_OPTIONS) if options.get(name) is not None]
        if full_text := "full_text" in parsed:
            given += ["robots"] if "robots" in parsed else []
            if other := next(iter(given), "provider" if provider not in (None, "direct") else ""):
                cause = (
                    f"{spell('full_text')} chooses its own routes, so {spell(other)} cannot apply."
                )
                raise WebError(Code.INVALID_INPUT, cause, "Leave out one of them.")
            provider = "direct"
        elif given:
            if provider not in (None, "direct"):
                cause = f"Only direct sends {spell(given[0])}, and {provider} was asked for."
                raise WebError(Code.INVALID_INPUT, cause, f"Leave out {spell('provider')}.")
            provider = "direct"
        requests: list[UserRequest] = []
        for typed in work_addresses(subjects) if full_text else addresses_in(subjects):
            url, host, error = _checked(typed, params)
            requests.append(
                UrlRequest(self, url, provider, parsed, message, host=host, error=error)
            )
        if not requests and isinstance(subjects, str):
            raise WebError(Code.INVALID_INPUT, "No URL was given.", "Try %web_fetch example.org")
        return requests

    def repeat(self, snapshot: FetchSnapshot) -> UserRequest:
        # With a space in it, the address would be read again as a pasted line, and cut short.
        url = (snapshot.subject or " ").replace(" ", "%20")
        asked = snapshot.request
        options = asked.options() | {"provider": snapshot.provider, "json": None, "data": None}
        request = self.requests([url], options)[0]
        if asked.is_post or MASK in (asked.headers or {}).values():
            lost = "A POST's body" if asked.is_post else "A header's value"
            cause = f"{lost} is not stored, so the request cannot be repeated."
            request.error = WebError(Code.INVALID_INPUT, cause, "Run its cell again with refresh.")
        return request

    def columns(self, snapshots: Sequence[FetchSnapshot]) -> dict[str, list[Any]]:
        columns = {
            name: list(map(attrgetter(_ATTRIBUTES.get(name, name)), snapshots)) for name in COLUMNS
        }
        if any(one.request.full_text for one in snapshots):
            columns["full_text"] = [
                one.request.full_text and bool(one.full_text) for one in snapshots
            ]
        return columns

    def summary(self, snapshots: Sequence[FetchSnapshot], asked: int) -> str:
        statuses = Counter("not read" if one.is_unread else one.status for one in snapshots)
        others = [
            count(number, "HTTP error") if status == "http_error" else f"{number:,} {status}"
            for status, number in statuses.items()
            if status != "ok"
        ]
        if any(one.request.full_text for one in snapshots):
            whole = sum(bool(one.full_text) for one in snapshots)
            parts = [f"{statuses['ok'] - whole:,} only in part"] if statuses["ok"] > whole else []
            return ", ".join([f"{count(whole, 'full text')} read", *parts, *others])
        return ", ".join([f"{count(statuses['ok'], 'page')} read", *others])


def _checked(typed: str, params: list[tuple[str, str]]) -> tuple[str, str, WebError | None]:
    """Return the whole address, its host, and why it cannot be fetched."""
    if not is_web_url(typed) and typed.isprintable() and os.path.isfile(os.path.expanduser(typed)):
        cause = f"{one_line(typed, 120)} is a file on this machine, not an address."
        fix = "Bring it in with webmagic.add, or put https:// before it if you mean a site."
        return strip_controls(typed), "", WebError(Code.INVALID_URL, cause, fix)
    url = with_params(completed_url(typed), params) if params else completed_url(typed)
    try:
        return url, checked_host(url), None
    except ValueError as problem:
        url = strip_controls(url[:MAX_URL_CHARS])
        cause = f"{one_line(mask(url), 120)} cannot be fetched: {problem}."
        fix = "Give an http(s) address, a DOI or an arXiv: id, one to a line."
        return url, "", WebError(Code.INVALID_URL, cause, fix)


FETCH = Fetch()
