"""What each search or fetch said about a work: from its snapshot, or else from its row."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import asdict, astuple

from webmagic.broker.session import Session
from webmagic.frames.provenance import held_snapshot
from webmagic.frames.validate import day_in, is_true, year_in
from webmagic.request.operations.add import SUPPLIED
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.records import RecordsSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.review.duplicates.grouping import WorkIdentity, identify
from webmagic.text import one_line
from webmagic.text.hashes import is_hash
from webmagic.works.descriptions import DESCRIBING, describe, work_in_cells
from webmagic.works.entry import Evidence
from webmagic.works.work import TEXT_FIELDS, Name, Work

# These say how a work was listed, and are no part of its citation.
_UNCITED = ("snippet", "author", "open_access_url", "captured_at")
_TEXTS = ("site", *(name for name in TEXT_FIELDS if name not in _UNCITED))
ROW_COLUMNS = (
    *("url", "title", "author", "published", "year", "doi", "venue", "retracted"),
    *("abstract", "volume", "issue", "pages", "pmid"),
    *("status", "full_text", "retrieved_at", "hash", "provider"),
)


class Source(NamedTuple):
    """What one search or fetch said about one work."""

    url: str
    facts: dict[str, Any]  # those of a `Work`'s fields that are known, and a page's `site`
    evidence: Evidence
    catalogued: bool = False  # a catalogue's record, rather than what a page says of itself
    names: Sequence[Name | str] = ()  # its authors in parts, where the source gave them so


def record_in_row(row: Mapping[str, str]) -> Source:
    facts = _facts(
        {
            **row,
            "authors": [row["author"]],
            "published": day_in(row["published"]),
            "year": year_in(row["year"]) or year_in(row["published"]),
            "retracted": is_true(row["retracted"]),
        }
    )
    digest = row["hash"] if is_hash(row["hash"]) else ""
    level = _level(row["status"], row["full_text"].lower() == "false") if digest else "unread"
    seen = Evidence(level, day_in(row["retrieved_at"]), digest, "", row["provider"] == SUPPLIED)
    return Source(row["url"], facts, seen, catalogued=bool(row["doi"] or row["venue"]))


class Sources:
    """Reads each snapshot once, and keeps what a citation needs rather than the pages' text."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._records: dict[str, dict[str, list[tuple[WorkIdentity, Source]]]] = {}
        self.absent: set[str] = set()

    def record(self, digest: str, work: WorkIdentity) -> Source | None:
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
def _title_key(title: str | None) -> str:
    return " ".join(describe(Work(title=title)).title)


def _resemblance(work: WorkIdentity, other: WorkIdentity) -> tuple[bool, int]:
    same_title = _title_key(work.record.title) == _title_key(other.record.title)
    return same_title, sum(map(operator.eq, astuple(work.record), astuple(other.record)))


def _by_name(snapshot: Snapshot) -> dict[str, list[tuple[WorkIdentity, Source]]]:
    day = snapshot.retrieved_at[:10]
    if isinstance(snapshot, FetchSnapshot):
        is_part = snapshot.full_text is False
        level = "unread" if snapshot.is_unread else _level(snapshot.status, is_part)
        captured = day_in(snapshot.captured_at or "")
        seen = Evidence(level, day, snapshot.hash, captured, snapshot.provider == SUPPLIED)
        facts = _facts(asdict(snapshot.publication or Work()) | asdict(snapshot))
        page = Source(snapshot.url, facts, seen)
        return {"": [(identify(page.url), page)]}
    if not isinstance(snapshot, SearchSnapshot):
        return {}
    named: dict[str, list[tuple[WorkIdentity, Source]]] = {}
    seen = Evidence("listed", day, snapshot.hash, supplied=isinstance(snapshot, RecordsSnapshot))
    for row in snapshot.rows:
        author = row.author_line or ""
        cells = asdict(row) | {"authors": [author], "author": author}
        record = Source(row.url, _facts(cells), seen, snapshot.scholarly, names=row.names)
        work = identify(row.url, row.doi or "", row.open_access_url or "", row.pmid or "")
        work = work._replace(record=work_in_cells([str(cells[x] or "") for x in DESCRIBING]))
        for name in filter(None, (*work.names, work.address, _title_key(work.record.title))):
            named.setdefault(name, []).append((work, record))
    return named


def _facts(fields: Mapping[str, Any]) -> dict[str, Any]:
    facts: dict[str, Any] = {name: one_line(text) for name in _TEXTS if (text := fields.get(name))}
    names = (name for author in fields["authors"] or () for name in author.split("; "))
    facts["authors"] = tuple(filter(None, map(one_line, names)))
    facts["published"] = day_in(facts.get("published", ""))
    facts["year"] = fields.get("year") or year_in(facts["published"])
    facts |= {name: fields.get(name) for name in ("retracted", "withdrawn")}
    facts |= {name: tuple(fields.get(name) or ()) for name in ("editors", "keywords")}
    return {name: value for name, value in facts.items() if value}


def _level(status: str, is_part: bool) -> str:
    return {"": "listed", "ok": "partial" if is_part else "read"}.get(status, "unread")
