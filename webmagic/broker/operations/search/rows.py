"""Turning a provider's hits into a snapshot's rows: tidied, filtered again, and cut to size."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from datetime import date
from typing import Any

from webmagic.model import Hit, Query
from webmagic.text import count, one_line, strip_controls
from webmagic.urls import host_of, is_on_domain, is_web_url

MAX_SNIPPET_CHARS = 400

_LINES = ("title", "author", "doi", "venue", "abstract", "work_type", "volume", "issue", "pages")


def iso_day(text: str | None) -> str | None:
    try:
        return text if text and date.fromisoformat(text).isoformat() == text else None
    except ValueError:
        return None


def web_url(url: str | None) -> str | None:
    cleaned = strip_controls(url or "").strip()
    return cleaned if is_web_url(cleaned) and host_of(cleaned) else None


def tidy(hit: Hit) -> dict[str, Any] | None:
    """Return the hit's known fields, or None if it does not link to a web page."""
    if not (url := web_url(hit.url)):
        return None
    row: dict[str, Any] = {name: one_line(getattr(hit, name) or "") for name in _LINES}
    row |= {
        "url": url,
        "snippet": one_line(hit.snippet or "", MAX_SNIPPET_CHARS),
        "authors": [name for name in map(one_line, hit.authors) if name],
        "published": iso_day(hit.published),
        "open_access_url": web_url(hit.open_access_url),
        "year": whole_number(hit.year),
        "cited_by": whole_number(hit.cited_by),
        "retracted": None if hit.retracted is None else bool(hit.retracted),
    }
    return {name: value for name, value in row.items() if value not in (None, "", [])}


def whole_number(value: Any) -> int | None:
    if value is not None and not 0 <= operator.index(value) < 2**53:
        raise ValueError("not a count")
    return None if value is None else int(value)


def is_on_wanted_domain(row: dict[str, Any], query: Query) -> bool:
    if not (query.sites or query.exclude):
        return True
    host = host_of(row["url"])
    included = not query.sites or any(is_on_domain(host, site) for site in query.sites)
    return included and not any(is_on_domain(host, domain) for domain in query.exclude)


def is_known_older(row: dict[str, Any], query: Query) -> bool:
    if not query.since:
        return False
    if "published" in row:
        return bool(row["published"] < query.since.start.isoformat())
    return bool(row.get("year", 9999) < query.since.start.year)


def filtered(rows: Sequence[dict[str, Any]], query: Query) -> list[dict[str, Any]]:
    """Vendors' filters leak, so ours have the last word."""
    return [
        row for row in rows if is_on_wanted_domain(row, query) and not is_known_older(row, query)
    ]


def filter_notices(
    received: Sequence[dict[str, Any]], kept: Sequence[dict[str, Any]], query: Query
) -> list[str]:
    notices = []
    if elsewhere := sum(not is_on_wanted_domain(row, query) for row in received):
        notices.append(f"Dropped {count(elsewhere, 'row')} outside the domain filter.")
    if query.since:
        if older := sum(is_known_older(row, query) for row in received):
            notices.append(f"Dropped {count(older, 'row')} older than {query.since.start}.")
        year = query.since.start.year
        if undated := sum("published" not in row and row.get("year", 0) <= year for row in kept):
            notices.append(
                f"{count(undated, 'undated row')} may be older than {query.since.start}."
            )
    return notices
