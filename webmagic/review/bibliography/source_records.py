"""What each search or fetch said about a work: from its snapshot, or else from its row."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import asdict

from webmagic.broker.session import Session
from webmagic.documents.page import Publication
from webmagic.frames.provenance import held_snapshot
from webmagic.frames.validate import day_in, is_true, year_in
from webmagic.model import Name
from webmagic.request.operations.add import SUPPLIED
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.records import RecordsSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.review.duplicates.descriptions import WorkCells, describe
from webmagic.review.duplicates.grouping import WorkIdentity, identify
from webmagic.text import one_line
from webmagic.text.hashes import is_hash

_TEXTS = (
    *("title", "published", "doi", "venue", "site", "work_type", "volume", "issue", "pages"),
    *("pmid", "abstract", "publisher", "series", "isbn", "genre", "version"),
)
ROW_COLUMNS = (
    *("url", "title", "author", "published", "year", "doi", "venue", "retracted"),
    *("abstract", "volume", "issue", "pages", "pmid"),
    *("status", "full_text", "retrieved_at", "hash", "provider"),
)


class SourceRecord(NamedTuple):
    """What one search or fetch said about one work."""

    url: str
    facts: dict[str, Any]  # only those that are known
    evidence: str
    accessed: str
    hash: str
    catalogued: bool  # a catalogue's record, rather than what a page says of itself
    from_pdf: bool = False
    captured: str = ""  # the day of a third party's copy, such as the Wayback Machine's
    supplied: bool = False  # the user gave the file, and nothing was fetched
    names: tuple[Name | str, ...] = ()  # its authors in parts, where the source gave them so


def record_in_row(row: Mapping[str, str]) -> SourceRecord:
    facts = _facts(
        {
            **row,
            "authors": row["author"].split("; "),
            "published": day_in(row["published"]),
            "year": year_in(row["year"]) or year_in(row["published"]),
            "retracted": is_true(row["retracted"]),
        }
    )
    catalogued = bool(row["doi"] or row["venue"])
    digest = row["hash"] if is_hash(row["hash"]) else ""
    evidence = _evidence(row["status"], row["full_text"].lower() == "false") if digest else "unread"
    return SourceRecord(
        row["url"],
        facts,
        evidence,
        day_in(row["retrieved_at"]),
        digest,
        catalogued,
        supplied=row["provider"] == SUPPLIED,
    )


class SourceRecords:
    """Reads each snapshot once, and keeps what a citation needs rather than the pages' text."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._records: dict[str, dict[str, list[tuple[WorkIdentity, SourceRecord]]]] = {}
        self.absent: set[str] = set()

    def record(self, digest: str, work: WorkIdentity) -> SourceRecord | None:
        """Return what a snapshot says about a work, if it is stored here."""
        if digest not in self._records:
            snapshot = held_snapshot(self._session, digest)
            self._records[digest] = _by_name(snapshot) if snapshot else {}
            if not snapshot and is_hash(digest):
                self.absent.add(digest)
        named = self._records[digest]
        # A fetch is of one page, filed under "", whichever of the work's URLs it has.
        title = _title_key(work.record.title)
        for name in ("", *filter(None, (work.address, *work.names, work.open_copy, title))):
            found = [one for one in named.get(name, ()) if not (name and work.contradicts(one[0]))]
            if found:
                # A supplement's abstracts can share a DOI, and namesakes a title.
                return max(found, key=lambda one: _resemblance(work, one[0]))[1]
        return None


@lru_cache(maxsize=4096)
def _title_key(title: str) -> str:
    return " ".join(describe(WorkCells(title)).title)


def _resemblance(work: WorkIdentity, other: WorkIdentity) -> tuple[bool, int]:
    same_title = _title_key(work.record.title) == _title_key(other.record.title)
    return same_title, sum(map(operator.eq, work.record, other.record))


def _by_name(snapshot: Snapshot) -> dict[str, list[tuple[WorkIdentity, SourceRecord]]]:
    day = snapshot.retrieved_at[:10]
    if isinstance(snapshot, FetchSnapshot):
        evidence = _evidence(snapshot.status, snapshot.full_text is False)
        is_pdf = snapshot.document == "pdf"
        facts = _facts(asdict(snapshot) | asdict(snapshot.publication or Publication()))
        page = SourceRecord(snapshot.url, facts, evidence, day, snapshot.hash, False, is_pdf)
        page = page._replace(
            captured=day_in(snapshot.captured_at or ""), supplied=snapshot.provider == SUPPLIED
        )
        return {"": [(identify(page.url), page)]}
    if not isinstance(snapshot, SearchSnapshot):
        return {}
    named: dict[str, list[tuple[WorkIdentity, SourceRecord]]] = {}
    for row in snapshot.rows:
        authors = row.authors or [row.author or ""]
        cells = asdict(row) | {"authors": authors, "author": "; ".join(authors)}
        record = SourceRecord(
            row.url,
            _facts(cells),
            "listed",
            day,
            snapshot.hash,
            snapshot.scholarly,
            supplied=isinstance(snapshot, RecordsSnapshot),
            names=tuple(row.names or ()),
        )
        work = identify(row.url, row.doi or "", row.open_access_url or "", row.pmid or "")
        work = work._replace(
            record=WorkCells(*(str(cells[name] or "") for name in WorkCells._fields))
        )
        for name in filter(None, (*work.names, work.address, _title_key(work.record.title))):
            named.setdefault(name, []).append((work, record))
    return named


def _facts(fields: Mapping[str, Any]) -> dict[str, Any]:
    facts: dict[str, Any] = {name: one_line(fields.get(name) or "") for name in _TEXTS}
    names = (name for author in fields["authors"] or () for name in author.split("; "))
    facts["authors"] = tuple(filter(None, map(one_line, names)))
    facts["published"] = day_in(facts["published"])
    facts["year"] = fields.get("year") or year_in(facts["published"])
    facts |= {name: fields.get(name) for name in ("retracted", "withdrawn")}
    facts |= {name: tuple(fields.get(name) or ()) for name in ("editors", "keywords")}
    return {name: value for name, value in facts.items() if value}


def _evidence(status: str, is_part: bool) -> str:
    return {"": "listed", "ok": "partial" if is_part else "read"}.get(status, "unread")
