"""One entry from all that was said of a work, believing the best record first."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from webmagic.request.typed.work_names import described_in
from webmagic.review.bibliography.sources import Source
from webmagic.review.duplicates.grouping import WorkIdentity
from webmagic.text import one_line
from webmagic.text.urls import is_web_url, mask
from webmagic.works.entry import Entry
from webmagic.works.identifiers import doi_of, pmid_of
from webmagic.works.names import is_written_whole, parse_name
from webmagic.works.work import Name

# What a preprint's record says of these is not true of the journal's paper.
_OF_THE_PREPRINT = ("venue", "publisher", "withdrawn", "work_type")
# How publishers mark a title. "Withdrawn children" and a "Retraction:" notice are not marked.
_MARKED = re.compile(
    r"\[?(?:(RETRACTED|WITHDRAWN)\b(?! [A-Z]{2,} [A-Z])"
    r"|(?i:(retracted|withdrawn)(?: article)?) ?[:\]])"
)
_STAND_ALONE = ("book", "thesis", "report")  # the site that lists one is not its venue


def _authority(record: Source) -> tuple[Any, ...]:
    """Order records, best first, by what they hold and never by their place in the table."""
    facts = record.facts
    return (
        not record.catalogued,
        _is_preprint(record),
        not any(", " in name for name in facts.get("authors", ())),
        record.evidence.rank,
        record.evidence.supplied,
        -len(facts),
        record.evidence.accessed,
        record.evidence.hash,
        record.url,
    )


def _is_preprint(record: Source) -> bool:
    venue = record.facts.get("venue", "").lower()
    return record.facts.get("work_type") == "article" or venue.startswith("arxiv")


def entry_of(
    names: list[WorkIdentity], records: list[Source], corrections: dict[str, Any], notes: list[str]
) -> Entry:
    records = sorted(records, key=_authority)
    best = records[0]
    facts: dict[str, Any] = {}
    for record in reversed(records):
        unsaid = _OF_THE_PREPRINT if _is_preprint(record) and not _is_preprint(best) else ()
        facts |= {name: value for name, value in record.facts.items() if name not in unsaid}
    facts |= corrections
    if "published" in corrections and "year" not in corrections:
        facts["year"] = int(facts["published"][:4])
    own_doi = max(name.ids.doi for name in names)
    doi = own_doi or doi_of(facts.get("doi", ""))
    arxiv = max(name.ids.arxiv for name in names)
    strongest = min(records, key=lambda record: record.evidence.rank)
    urls = (one.url for one in (strongest, *records) if not described_in(one.url))
    url = one_line(mask(next(filter(None, urls), "")))
    published, venue = facts.get("published", ""), facts.get("venue", "")
    kind = facts.get("work_type") or _likely_type(best, venue, doi, arxiv)
    title, site = facts.get("title", ""), "" if kind in _STAND_ALONE else facts.get("site", "")
    marked = _MARKED.match(title)
    mark = marked and (marked[1] or marked[2]).lower()
    pmid = pmid_of(facts.get("pmid", "")) or max(name.ids.pmid for name in names)
    address = min(filter(None, (name.address for name in names)), default="")
    description = repr((title, facts.get("year"), facts.get("authors", ())[:1], venue))
    readings = {one.evidence.hash for one in records if one.evidence.level == "read"}
    facts |= {
        "url": url if is_web_url(url) else "",
        "title": title or url,
        "authors": _names(facts.get("authors", ()), records, facts.pop("site", None)),
        "editors": _names(facts.get("editors", ()), records, None),
        "published": published if published[:4] == str(facts.get("year")) else None,
        "work_type": kind,
        "venue": venue or ("arXiv" if arxiv and kind == "article" else site),
        "doi": one_line(doi),
        "pmid": pmid,
        "keywords": tuple(map(one_line, facts.get("keywords", ()))),
        "retracted": facts.get("retracted") or mark == "retracted",
        "withdrawn": facts.get("withdrawn") or mark == "withdrawn",
    }
    return Entry(
        identity=own_doi or arxiv or address or pmid or description,
        arxiv=arxiv,
        evidence=strongest.evidence,
        other_readings=sorted(readings - {strongest.evidence.hash}),
        user_notes=notes,
        **facts,
    )


def _names(
    written: Iterable[Name | str], records: list[Source], site: str | None
) -> tuple[Name, ...]:
    """Keep the parts that a catalogue gave, and guess only at the other names."""
    known = {str(name): name for one in records for name in one.names if isinstance(name, Name)}
    listed = {name for one in records if one.catalogued for name in one.facts.get("authors", ())}

    def in_parts(name: Name | str) -> Name:
        given = name if isinstance(name, Name) else known.get(name)
        if given and not is_written_whole(str(given)):
            return Name(*map(one_line, given))
        text = one_line(str(name))
        return Name(text) if text == site else parse_name(text, catalogued=text in listed)

    return tuple(map(in_parts, written))


def _likely_type(best: Source, venue: str, doi: str, arxiv: str) -> str:
    if venue == "Wikipedia":
        return "entry-encyclopedia"
    if _is_preprint(best) or (arxiv and not venue):
        return "article"
    if venue:
        return "article-journal"
    return "document" if doi or best.catalogued else "webpage"
