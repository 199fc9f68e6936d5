"""From rows to works: one entry for each, described by its best record."""

from __future__ import annotations

from typing import Any

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.provenance import origins
from webmagic.frames.validate import texts
from webmagic.identifiers import doi_of
from webmagic.model import Name
from webmagic.pages.metadata.names import parse_name
from webmagic.review.citations.entry import Work
from webmagic.review.citations.source_records import (
    ROW_COLUMNS,
    SourceRecord,
    SourceRecords,
    record_in_row,
)
from webmagic.review.works.matching import Identity, identify, identities, work_numbers
from webmagic.text import count, one_line
from webmagic.urls import is_web_url, mask

_STRENGTH = ("read", "listed", "unread")


def works_in(session: Session, frame: pd.DataFrame, *, titles: bool = True) -> list[Work]:
    stored = SourceRecords(session)
    named = identities(frame)
    rows = zip(*(texts(frame, name) for name in ROW_COLUMNS), strict=True)
    described = []
    for number, (cells, found) in enumerate(zip(rows, origins(frame), strict=True)):
        shown = record_in_row(dict(zip(ROW_COLUMNS, cells, strict=True)))
        if not shown.url.strip():
            if not any(cells):
                continue  # a spreadsheet's empty row
            cause = f"Row {number + 1} of the table has no url."
            raise WebError(Code.INVALID_INPUT, cause, "Fill it in, or leave the row out.")
        digests = dict.fromkeys([shown.hash, *(origin.hash for origin in found)])
        held = [stored.record(digest, named[number]) for digest in digests]
        records = [held[0] or shown, *filter(None, held[1:])]
        described.append((number, records, _corrections(shown, records)))
    if stored.absent:
        warn(
            f"{count(len(stored.absent), 'snapshot')} of the table could not be found, so "
            "entries may lack their type, volume and pages. Open the archive that it came from."
        )

    named = _with_declared_dois(named, {number: records[0] for number, records, _ in described})
    numbers = work_numbers(named, titles=titles)
    works: dict[int, tuple[list[Identity], list[SourceRecord], dict[str, Any]]] = {}
    for number, records, corrections in described:
        names, every_record, every_correction = works.setdefault(numbers[number], ([], [], {}))
        names.append(named[number])
        every_record += records
        every_correction |= corrections
    return [_work(*parts) for parts in works.values()]


def _with_declared_dois(named: list[Identity], records: dict[int, SourceRecord]) -> list[Identity]:
    """Let a publisher's page go by the DOI that it declares, unless that may be another's.

    One printed in a PDF could be a reference's, and pages of different titles may all give
    that of their book or journal.
    """
    declared: dict[int, str] = {}
    titles: dict[str, set[str | None]] = {}
    for number, record in records.items():
        doi = identify(record.url, record.facts.get("doi", "")).doi
        if doi and not (named[number].doi or record.from_pdf):
            declared[number] = doi
            titles.setdefault(doi, set()).add(record.facts.get("title"))
    return [
        one._replace(doi=declared[number])
        if number in declared and len(titles[declared[number]]) == 1
        else one
        for number, one in enumerate(named)
    ]


def _corrections(shown: SourceRecord, records: list[SourceRecord]) -> dict[str, Any]:
    """Return what the row says and no snapshot does, which its owner must have typed."""
    return {
        name: value
        for name, value in shown.facts.items()
        if all(_unguarded(value) != _unguarded(one.facts.get(name)) for one in records)
    }


def _unguarded(value: Any) -> Any:
    # The command's CSV puts an apostrophe before text that a spreadsheet would run.
    if isinstance(value, tuple):
        return tuple(map(_unguarded, value))
    return value.removeprefix("'") if isinstance(value, str) else value


def _authority(record: SourceRecord) -> tuple[Any, ...]:
    """Order records, best first, by what they hold and never by their place in the table."""
    facts = record.facts
    return (
        not record.catalogued,
        _is_preprint(record),
        not any(", " in name for name in facts.get("authors", ())),
        _STRENGTH.index(record.evidence),
        record.supplied,
        -len(facts),
        record.accessed,
        record.hash,
        record.url,
    )


def _is_preprint(record: SourceRecord) -> bool:
    venue = record.facts.get("venue", "").lower()
    return record.facts.get("work_type") == "article" or venue.startswith("arxiv")


def _work(names: list[Identity], records: list[SourceRecord], corrections: dict[str, Any]) -> Work:
    records = sorted(records, key=_authority)
    best = records[0]
    facts: dict[str, Any] = {}
    for record in reversed(records):
        facts |= record.facts
        if _is_preprint(record) and not _is_preprint(best):
            facts.pop("venue", None)  # arXiv is not the journal
    facts |= corrections
    if "published" in corrections and "year" not in corrections:
        facts["year"] = int(facts["published"][:4])
    own_doi = max(name.doi for name in names)
    doi = own_doi or doi_of(facts.get("doi", ""))
    arxiv = max(name.arxiv for name in names)
    strongest = min(records, key=lambda record: _STRENGTH.index(record.evidence))
    url = one_line(mask(strongest.url))
    published, venue = facts.get("published", ""), facts.get("venue", "")
    kind = best.facts.get("work_type") or _likely_type(best, venue, doi, arxiv)
    return Work(
        identity=own_doi or arxiv or min(name.address for name in names),
        type=kind,
        title=facts.get("title") or url,
        authors=tuple(
            Name(name) if name == facts.get("site") else parse_name(name)
            for name in facts.get("authors", ())
        ),
        year=facts.get("year"),
        published=published if published[:4] == str(facts.get("year")) else "",
        venue=venue or ("arXiv" if arxiv and kind == "article" else facts.get("site", "")),
        volume=facts.get("volume", ""),
        issue=facts.get("issue", ""),
        pages=facts.get("pages", ""),
        doi=one_line(doi),
        arxiv=arxiv,
        url=url if is_web_url(url) else "",
        retracted=facts.get("retracted", False),
        evidence=strongest.evidence,
        accessed=strongest.accessed,
        captured=strongest.captured,
        hash=strongest.hash,
        supplied=strongest.supplied,
    )


def _likely_type(best: SourceRecord, venue: str, doi: str, arxiv: str) -> str:
    if venue == "Wikipedia":
        return "entry-encyclopedia"
    if _is_preprint(best) or (arxiv and not venue):
        return "article"
    if venue:
        return "article-journal"
    return "document" if doi or best.catalogued else "webpage"
