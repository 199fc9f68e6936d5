"""Crossref, where publishers register most DOIs."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import Any

from webmagic.model import Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, integer, items, needed, strings
from webmagic.providers.scholarly.catalogue import (
    CSL_TYPES,
    RankingProvider,
    doi_url,
    name_in_parts,
)
from webmagic.text import string
from webmagic.text.dates import day_from_parts
from webmagic.text.marked_up import from_publisher
from webmagic.works.work import Hit, Name

# Without a selection each work brings its reference list, and a page outgrows the size cap.
_FIELDS = (
    "DOI,title,subtitle,author,published,issued,type,container-title,volume,issue,page,"
    "abstract,is-referenced-by-count,updated-by,published-print,article-number,editor,publisher,"
    "ISBN,event,degree,subject"
)


class Crossref(RankingProvider):
    name = "crossref"
    title = "Crossref"
    parser_version = 2
    default_url = "https://api.crossref.org"
    min_interval_seconds = 1
    max_page_size = 200
    storage_terms = "Bibliographic data may be kept and shared; rights in abstracts not verified."

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "query": query.text,
            "rows": self.page_size(query),
            "select": _FIELDS,
        }
        dates = [f"from-pub-date:{query.since.start}"] if query.since else []
        dates += [f"until-pub-date:{query.until}"] if query.until else []
        if dates:
            params["filter"] = ",".join(dates)
        if self.contact:
            params["mailto"] = self.contact
        return Request("GET", f"{self.base_url}/works", params)

    def parse(self, reply: Reply, query: Query) -> Hits:
        found = reply.json()["message"]
        rows = [_hit(work) for work in needed(found["items"], list)]
        notices = self.syntax_notices(query)
        if rows and len(query.text.split()) > 1:
            notices.append("crossref lists and counts works that match any of the words.")
        return self.page(
            reply,
            query,
            rows,
            total=needed(found["total-results"], int),
            size=integer(found.get("items-per-page")),
            following={"offset": reply.request.offset + len(rows)},
            notices=notices,
        )

    def complaint(self, reply: Reply) -> str:
        said = "; ".join(problem["message"] for problem in reply.json()["message"])
        return said.replace(self.contact, "your contact address") if self.contact else said


def _hit(work: Any) -> Hit:
    doi = needed(work["DOI"], str).lower()
    title, abstract = _title(work), from_publisher(work.get("abstract"))
    parts = _date_parts(work, "published") or _date_parts(work, "issued")
    # The volume and pages are those of the issue, which may be a year or more after the first day.
    year = _date_parts(work, "published-print") or parts
    kind = CSL_TYPES.get(string(work.get("type")))
    venue, series = _venue_and_series(work, kind)
    updates = [dig(update, "type") for update in items(work.get("updated-by"))]
    # Not every publisher reports a retraction, so silence is not a "no".
    retracted = "retraction" in updates or re.match(r"RETRACTED\b", title or "")
    return Hit(
        doi_url(doi),
        title,
        abstract,
        published=day_from_parts(*parts) if len(parts) == 3 else None,
        authors=_names(work.get("author")),
        doi=doi,
        year=year[0] if year else None,
        venue=venue,
        abstract=abstract,
        cited_by=integer(work.get("is-referenced-by-count")),
        retracted=True if retracted else None,
        work_type=kind,
        volume=string(work.get("volume")),
        issue=string(work.get("issue")),
        pages=string(work.get("page")) or string(work.get("article-number")),
        editors=_names(work.get("editor")),
        keywords=strings(work.get("subject")),
        publisher=from_publisher(work.get("publisher")),
        series=series,
        isbn=string(work.get("ISBN")),
        genre=string(work.get("degree")),
        withdrawn="withdrawal" in updates or "removal" in updates,
    )


def _names(people: object) -> list[Name]:
    names = (
        name_in_parts(dig(one, "family") or dig(one, "name"), dig(one, "given"), dig(one, "suffix"))
        for one in items(people)
    )
    return [name for name in names if name]


def _venue_and_series(work: Any, kind: str | None) -> tuple[str | None, str | None]:
    """Crossref lists a book's series before its title."""
    titles = list(filter(None, map(from_publisher, items(work.get("container-title")))))
    first = titles[0] if titles else None
    if kind == "book":
        return None, first
    if kind in ("chapter", "paper-conference", "entry") and len(titles) > 1:
        return titles[-1], first
    return first or from_publisher(dig(work, "event", "name")), None


def _title(work: Any) -> str | None:
    title, subtitle = from_publisher(work.get("title")), from_publisher(work.get("subtitle"))
    return f"{title}: {subtitle}" if title and subtitle and subtitle not in title else title


def _date_parts(work: Any, name: str) -> list[int]:
    """Return as much as is known of the year, month and day."""
    dates = items(dig(work, name, "date-parts"))
    return list(takewhile(integer, items(dates[0]))) if dates else []
