"""The values that pass between the broker, the providers and the network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

if TYPE_CHECKING:
    from webmagic.works.work import Hit

MAX_LIMIT = 50_000  # rows for one query, and so what a limit of "all" asks for


class Tier(StrEnum):
    PAID = "paid"
    OWN_SERVER = "own server"
    FREE = "free"
    SCHOLARLY = "scholarly"


class Setting(NamedTuple):
    """A setting's declaration. Its type is its default's; a float default also takes integers."""

    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: float = 0
    maximum: float | None = None


class Region(NamedTuple):
    language: str  # ISO 639-1, lower case
    country: str | None  # ISO 3166-1 alpha-2, upper case

    def __str__(self) -> str:
        return f"{self.language}-{self.country}" if self.country else self.language


class Since(NamedTuple):
    start: date
    period: str | None  # "day", "week", "month" or "year"; None when a date was given
    today: date

    def __str__(self) -> str:
        return self.period or self.start.isoformat()


class Query(NamedTuple):
    """A search with its effective options. Domains are bare, lower-case ASCII host names."""

    text: str
    limit: int = 10
    sites: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    since: Since | None = None
    region: Region | None = None
    refresh: bool = False
    until: date | None = None  # the last day that is wanted


class Target(NamedTuple):
    """A page to read."""

    url: str
    at: date | None = None
    refresh: bool = False


@dataclass(frozen=True)
class Request:
    """What a provider wants sent. The broker adds the key and the User-Agent."""

    method: str
    url: str
    params: Mapping[str, str | int] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    json: Mapping[str, Any] | None = None
    form: Mapping[str, str] | None = None
    offset: int = 0  # for a later page, how many results came before it; never sent
    content: bytes | None = None  # a body that is already encoded
    state: Any = None  # whatever else the provider needs in order to parse the reply; never sent
    only_reads: bool = False  # a POST that changes nothing, and so may be retried as a GET is


@dataclass(frozen=True)
class Reply:
    """A whole reply, after content decoding. Header names are lower case."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    url: str  # where it came from, after any redirect
    request: Request

    def json(self) -> Any:
        import json

        # Unlike orjson, this reads the half surrogate pairs that vendors' cut snippets end in.
        return json.loads(self.body)

    @property
    def text(self) -> str:
        from w3lib.encoding import html_to_unicode

        return html_to_unicode(self.headers.get("content-type"), self.body)[1]


class Hits(NamedTuple):
    """A parsed search reply. No rows means that the provider confirmed there are none."""

    rows: Sequence[Hit]
    total: int | None = None
    more: bool = False  # the provider has results beyond these
    next_page: Request | None = None  # followed while there are fewer rows than the limit
    notices: Sequence[str] = ()
    is_lookup: bool = False  # a step with no rows of its own, which `next_page` is to bring
    translation: str | None = None  # the query as the service says that it ran it


class Reading(NamedTuple):
    """A reader's account of one page. A target's 404 or challenge is a reading, not an error."""

    status: str = "ok"  # ok, http_error or blocked
    http_status: int | None = None  # the target's, not the reader's
    final_url: str | None = None
    content_type: str | None = None
    text: str | None = None  # Markdown; None when the reply's body is the page's own bytes
    title: str | None = None
    author: str | None = None
    published: str | None = None
    captured_at: str | None = None  # ISO time of the reader's copy, where it tells
    notices: Sequence[str] = ()


class Quota(NamedTuple):
    remaining: float | None  # None when there is no limit
    limit: float | None = None
    note: str = ""


def canonical_json(value: Any) -> bytes:
    """UTF-8, keys sorted, no white space: equal values give equal bytes."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
