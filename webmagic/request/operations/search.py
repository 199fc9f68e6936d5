"""Search: its options, its snapshot and its table."""

from __future__ import annotations

import contextlib
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import chain, repeat
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Struct, field, to_builtins

from webmagic.errors import Code, WebError
from webmagic.model import MAX_LIMIT, Query, Since
from webmagic.request.operation import Operation, QueryRequest, UserRequest
from webmagic.request.options import (
    CacheOptions,
    Expected,
    Option,
    parse_day,
    parse_providers,
    parse_words,
)
from webmagic.request.snapshot import Int64, Snapshot
from webmagic.request.typed.pasted_lists import queries_in
from webmagic.request.typed.region_notation import parse_region
from webmagic.request.typed.work_names import chase_in
from webmagic.text import count, one_line
from webmagic.text.urls import bare_domain
from webmagic.works.work import Hit

MAX_QUERY_CHARS = 10_000
_FORMAT_1_LIMIT = 1000
PERIOD_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}

COLUMNS = (
    *("query", "position", "title", "url", "snippet", "author", "published"),
    *("truncated", "notice", "provider", "retrieved_at", "hash", "invocation"),
)
SCHOLARLY_COLUMNS = (
    *COLUMNS,
    *("doi", "year", "venue", "abstract", "cited_by", "open_access_url", "retracted"),
    *("volume", "issue", "pages", "pmid"),
)
_FROM_SNAPSHOT = ("truncated", "notice", "provider", "retrieved_at", "hash", "invocation")
_STRAY_WORD = re.compile(r"(?<![\w.-])\w+ +\.\w|\s(?:and|or)\s", re.IGNORECASE)

Names = str | Iterable[str] | None


def _limit(given: Any) -> int | str:
    if isinstance(given, str) and given.strip().lower() == "all":
        return "all"
    with contextlib.suppress(TypeError, ValueError):
        limit = int(given) if isinstance(given, str) else operator.index(given)
        if 1 <= limit <= MAX_LIMIT and not isinstance(given, bool):
            return limit
    raise Expected(f"a whole number from 1 to {MAX_LIMIT}, or all")


def _domains(given: Any) -> list[str]:
    words = parse_words(given)
    # Each would be a well-formed filter, and "spam .org" would leave out all of .org.
    if any(word.startswith("-") for word in words) or _STRAY_WORD.search(str(given)):
        raise Expected("domains with commas between them, such as gov.uk,nih.gov")
    return sorted(set(map(bare_domain, words)))


def _since(given: Any) -> str:
    if (period := str(given).strip().lower()) in PERIOD_DAYS:
        return period
    expected = "day, week, month, year, or a date such as 2024 or 2024-01-31"
    return parse_day(given, expected, in_year="01-01")


def _until(given: Any) -> str:
    return parse_day(given, in_year="12-31")


def _region(given: Any) -> str:
    return str(parse_region(given))


class SearchOptions(CacheOptions, total=False):
    provider: Annotated[
        Names, Option("ask only this provider, or each of several", "NAME", repeats=True)
    ]
    limit: Annotated[
        int | Literal["all"] | None,
        Option("at most N rows for each query, or all", "N", _limit, from_settings=True),
    ]
    sites: Annotated[
        Names, Option("only these domains", "DOMAIN", _domains, repeats=True, from_settings=True)
    ]
    exclude: Annotated[
        Names, Option("not these domains", "DOMAIN", _domains, repeats=True, from_settings=True)
    ]
    since: Annotated[
        str | int | date | None,
        Option("day, week, month, year or a date", "WHEN", _since, choices=tuple(PERIOD_DAYS)),
    ]
    until: Annotated[str | int | date | None, Option("the last year or date", "DATE", _until)]
    region: Annotated[str | None, Option("a language and country, such as en-GB", "CODE", _region)]
    keep_going: Annotated[bool, Option("return the queries that worked, and warn of the rest")]


class SearchRequest(Struct, omit_defaults=True):
    """A query with every option that applied. A new option defaults to None, and is then absent."""

    query: str
    limit: Int64 | Literal["all"]
    sites: list[str]
    exclude: list[str]
    since: str | None
    region: str | None
    until: str | None = None

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in to_builtins(self).items() if name != "query"}

    def for_provider(self, *, refresh: bool) -> Query:
        """Return the `Query`. An option that needs no conversion is passed as it is stored."""
        converted: dict[str, Any] = {
            "limit": MAX_LIMIT if self.limit == "all" else self.limit,
            "sites": tuple(self.sites),
            "exclude": tuple(self.exclude),
            "since": self.since and _since_today(self.since),
            "region": self.region and parse_region(self.region),
            "until": self.until and date.fromisoformat(self.until),
        }
        return Query(self.query, refresh=refresh, **self.options() | converted)


def _since_today(since: str) -> Since:
    today = datetime.now(UTC).date()
    if since in PERIOD_DAYS:
        return Since(today - timedelta(days=PERIOD_DAYS[since]), since, today)
    return Since(date.fromisoformat(since), None, today)


class SearchSnapshot(Snapshot, kw_only=True, tag="search"):
    # Format 2 is for a request that 0.3.0 would log or repeat as another search.
    NEWEST_FORMAT: ClassVar[int] = 2

    request: SearchRequest
    scholarly: bool
    rows: list[Hit] = field(default_factory=list)
    sent: str | None = None
    total: Int64 | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        asked = self.request
        is_long = asked.limit == "all" or asked.limit > _FORMAT_1_LIMIT
        if self.format == 1 and (is_long or asked.until or chase_in(asked.query)):
            self.format = 2

    @property
    def is_consistent(self) -> bool:
        return not (self.error and self.rows)

    @property
    def subject(self) -> str:
        return self.request.query

    @property
    def query(self) -> str:
        """What its table and the search log call it."""
        return self.subject

    @property
    def outcome(self) -> str:
        return "failed" if self.error else "ok" if self.rows else "empty"

    def has_same_content(self, other: SearchSnapshot) -> bool:
        return [row.url for row in self.rows] == [row.url for row in other.rows]


class Search(Operation):
    name = "search"
    plural = "searches"
    in_progress = "Searching"
    subject = "query"
    options_type = SearchOptions
    snapshot_type = SearchSnapshot
    bodies_travel = False  # a result page can hold the caller's location
    column_types: ClassVar[Mapping[str, str]] = {
        "position": "int64",
        "year": "Int64",
        "cited_by": "Int64",
        "retracted": "boolean",
    }

    def requests(self, subjects: Any, options: Mapping[str, Any]) -> list[UserRequest]:
        parsed = self.parse_options(options)
        if not (texts := list(map(_checked_query, queries_in(subjects)))):
            cause = "The query is empty."
            raise WebError(Code.INVALID_INPUT, cause, "Give some words: %web_search heat pump cost")
        providers = parse_providers(options.get("provider"))
        return [QueryRequest(self, text, name, parsed) for text in texts for name in providers]

    def repeat(self, snapshot: SearchSnapshot) -> UserRequest:
        options = snapshot.request.options() | {"provider": snapshot.provider}
        return self.requests([snapshot.subject], options)[0]

    def columns(self, snapshots: Sequence[SearchSnapshot]) -> dict[str, list[Any]]:
        rows = [row for snapshot in snapshots for row in snapshot.rows]
        sizes = [len(snapshot.rows) for snapshot in snapshots]

        def on_each_row(attribute: str) -> list[Any]:
            values = map(operator.attrgetter(attribute), snapshots)
            return list(chain.from_iterable(map(repeat, values, sizes)))

        derived = {name: on_each_row(name) for name in _FROM_SNAPSHOT} | {
            "query": on_each_row("query"),
            "url": [row.url or None for row in rows],  # an imported record may have none
            "position": [position for size in sizes for position in range(1, size + 1)],
            "author": [row.author_line for row in rows],
        }
        names = [*(SCHOLARLY_COLUMNS if any(one.scholarly for one in snapshots) else COLUMNS)]
        if any(one.provider == "wayback" for one in snapshots):
            names.append("captured_at")
        return {
            name: derived[name] if name in derived else list(map(operator.attrgetter(name), rows))
            for name in names
        }

    def summary(self, snapshots: Sequence[SearchSnapshot], asked: int) -> str:
        found = [snapshot for snapshot in snapshots if not snapshot.error]
        rows = sum(len(snapshot.rows) for snapshot in found)
        totals = [snapshot.total for snapshot in found]
        summary = count(rows, "result") if rows else "no results"
        if totals and None not in totals and (total := sum(filter(None, totals))) > rows:
            summary = f"{rows:,} of {total:,} results"
        if not found:
            return "failed" if asked == 1 else f"{count(asked, self.name, self.plural)} failed"
        if asked == 1:
            # With no rows to carry it, a catalogue's word on a misspelt term would go unseen.
            notice = found[0].scholarly and not rows and found[0].notice
            return f"{summary} ({notice})" if notice else summary
        empty = sum(not snapshot.rows for snapshot in found)
        summary += f" for {count(len(found), self.name, self.plural)}"
        summary += f", {empty:,} with none" if empty and rows else ""
        return summary + (f", {asked - len(found):,} failed" if len(found) < asked else "")


def _checked_query(text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        cause = f"A query has {len(text):,} characters, and the limit is {MAX_QUERY_CHARS:,}."
        raise WebError(Code.INVALID_INPUT, cause, "Shorten it.")
    if not text.isprintable() and re.search("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]", text):
        cause = f"The query {one_line(text, 60)!r} holds a control code or a broken character."
        raise WebError(Code.INVALID_INPUT, cause, "Type it again, or save the list as UTF-8.")
    return text


SEARCH = Search()
