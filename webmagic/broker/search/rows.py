"""Turning a provider's hits into a snapshot's rows: tidied, filtered again, and cut to size."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from webmagic.model import Query
from webmagic.text import count, one_line, strip_controls
from webmagic.text.dates import iso_day
from webmagic.text.urls import host_of, is_on_domain, is_web_url
from webmagic.works.work import TEXT_FIELDS, Hit, Name

MAX_SNIPPET_CHARS = 400


def web_url(url: str | None) -> str | None:
    cleaned = strip_controls(url or "").strip()
    return cleaned if is_web_url(cleaned) and host_of(cleaned) else None


def tidy(hit: Hit) -> Hit | None:
    """Return the hit's known fields, or None if it does not link to a web page."""
    url = web_url(hit.url)
    return row_of(hit, url) if url else None


def row_of(hit: Hit, url: str) -> Hit:
    authors = _tidy_names(hit.authors)
    fields: dict[str, Any] = {
        "snippet": one_line(hit.snippet or "", MAX_SNIPPET_CHARS),
        "authors": list(map(str, authors)),
        "names": authors if any(isinstance(name, Name) for name in authors) else [],
        "editors": _tidy_names(hit.editors),
        "keywords": list(dict.fromkeys(filter(None, map(one_line, hit.keywords)))),
        "withdrawn": bool(hit.withdrawn),
        "published": iso_day(hit.published),
        "open_access_url": web_url(hit.open_access_url),
        "year": whole_number(hit.year),
        "cited_by": whole_number(hit.cited_by),
        "retracted": None if hit.retracted is None else bool(hit.retracted),
    }
    fields |= {x: one_line(getattr(hit, x) or "") for x in TEXT_FIELDS if x not in fields}
    return Hit(url, **{name: one for name, one in fields.items() if one not in ("", [])})


def _tidy_names(names: Sequence[Name | str]) -> list[Name | str]:
    tidied = (
        Name(*map(one_line, name)) if isinstance(name, Name) else one_line(name) for name in names
    )
    return [name for name in tidied if str(name)]


def whole_number(value: Any) -> int | None:
    if value is not None and not 0 <= operator.index(value) < 2**53:
        raise ValueError("not a count")
    return None if value is None else int(value)


def is_on_wanted_domain(row: Hit, query: Query) -> bool:
    if not (query.sites or query.exclude):
        return True
    host = host_of(row.url)
    included = not query.sites or any(is_on_domain(host, site) for site in query.sites)
    return included and not any(is_on_domain(host, domain) for domain in query.exclude)


def is_known_older(row: Hit, query: Query) -> bool:
    if not query.since:
        return False
    if row.published:
        return row.published < query.since.start.isoformat()
    return row.year is not None and row.year < query.since.start.year


def is_known_newer(row: Hit, query: Query) -> bool:
    if not query.until:
        return False
    if row.published:
        return row.published > query.until.isoformat()
    return row.year is not None and row.year > query.until.year


def filtered(rows: Sequence[Hit], query: Query) -> list[Hit]:
    """Vendors' filters leak, so ours have the last word."""
    return [
        row
        for row in rows
        if is_on_wanted_domain(row, query)
        and not (is_known_older(row, query) or is_known_newer(row, query))
    ]


def filter_notices(received: Sequence[Hit], kept: Sequence[Hit], query: Query) -> list[str]:
    notices = []
    if elsewhere := sum(not is_on_wanted_domain(row, query) for row in received):
        notices.append(f"Dropped {count(elsewhere, 'row')} outside the domain filter.")
    if query.since:
        if older := sum(is_known_older(row, query) for row in received):
            notices.append(f"Dropped {count(older, 'row')} older than {query.since.start}.")
        year = query.since.start.year
        if undated := sum(not row.published and (row.year or 0) <= year for row in kept):
            notices.append(
                f"{count(undated, 'undated row')} may be older than {query.since.start}."
            )
    if until := query.until:
        if newer := sum(is_known_newer(row, query) for row in received):
            notices.append(f"Dropped {count(newer, 'row')} newer than {until}.")
        latest_days = (row.published or f"{row.year or 9999:04}-12-31" for row in kept)
        if undated := sum(day > until.isoformat() for day in latest_days):
            notices.append(f"{count(undated, 'undated row')} may be newer than {until}.")
    return notices
