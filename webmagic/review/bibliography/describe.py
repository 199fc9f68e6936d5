"""One entry from all that was said of a work, believing the best record first."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from webmagic.model import Name
from webmagic.review.bibliography.source_records import SourceRecord
from webmagic.review.duplicates.grouping import WorkIdentity
from webmagic.text import one_line
from webmagic.text.urls import is_web_url, mask
from webmagic.works.entry import Work
from webmagic.works.identifiers import doi_of, pmid_of
from webmagic.works.names import is_written_whole, parse_name

_STRENGTH = ("read", "partial", "listed", "unread")
_OF_THE_PREPRINT = (
    "venue",
    "publisher",
    "withdrawn",
    "work_type",
)  # and not of the journal's paper
# How publishers mark a title. "Withdrawn children" and a "Retraction:" notice are not marked.
_MARKED = re.compile(
    r"\[?(?:(RETRACTED|WITHDRAWN)\b(?! [A-Z]{2,} [A-Z])"
    r"|(?i:(retracted|withdrawn)(?: article)?) ?[:\]])"
)
_STAND_ALONE = ("book", "thesis", "report")  # the site that lists one is not its venue
_COPIED = (
    "volume",
    "issue",
    "pages",
    "publisher",
    "series",
    "isbn",
    "genre",
    "version",
    "abstract",
)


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


def work_of(
    names: list[WorkIdentity], records: list[SourceRecord], corrections: dict[str, Any]
) -> Work:
    records = sorted(records, key=_authority)
    best = records[0]
    facts: dict[str, Any] = {}
    for record in reversed(records):
        unsaid = _OF_THE_PREPRINT if _is_preprint(record) and not _is_preprint(best) else ()
        facts |= {name: value for name, value in record.facts.items() if name not in unsaid}
    facts |= corrections
    if "published" in corrections and "year" not in corrections:
        facts["year"] = int(facts["published"][:4])
    own_doi = max(name.doi for name in names)
    doi = own_doi or doi_of(facts.get("doi", ""))
    arxiv = max(name.arxiv for name in names)
    strongest = min(records, key=lambda record: _STRENGTH.index(record.evidence))
    urls = (one.url for one in (strongest, *records))
    url = one_line(mask(next(filter(None, urls), "")))
    published, venue = facts.get("published", ""), facts.get("venue", "")
    kind = facts.get("work_type") or _likely_type(best, venue, doi, arxiv)
    title, site = facts.get("title", ""), "" if kind in _STAND_ALONE else facts.get("site", "")
    marked = _MARKED.match(title)
    mark = marked and (marked[1] or marked[2]).lower()
    pmid = pmid_of(facts.get("pmid", "")) or max(name.pmid for name in names)
    address = min(filter(None, (name.address for name in names)), default="")
    description = repr((title, facts.get("year"), facts.get("authors", ())[:1], venue))
    readings = {one.hash for one in records if one.evidence == "read"} - {strongest.hash}
    return Work(
        identity=own_doi or arxiv or address or pmid or description,
        type=kind,
        title=title or url,
        authors=_names(facts.get("authors", ()), records, facts.get("site")),
        editors=_names(facts.get("editors", ()), records, None),
        year=facts.get("year"),
        published=published if published[:4] == str(facts.get("year")) else "",
        venue=venue or ("arXiv" if arxiv and kind == "article" else site),
        doi=one_line(doi),
        arxiv=arxiv,
        url=url if is_web_url(url) else "",
        retracted=facts.get("retracted", False) or mark == "retracted",
        withdrawn=facts.get("withdrawn", False) or mark == "withdrawn",
        evidence=strongest.evidence,
        accessed=strongest.accessed,
        captured=strongest.captured,
        hash=strongest.hash,
        supplied=strongest.supplied,
        other_readings=tuple(sorted(readings)),
        pmid=pmid,
        keywords=tuple(map(one_line, facts.get("keywords", ()))),
        **{name: facts.get(name, "") for name in _COPIED},
    )


def _names(
    written: Iterable[Name | str], records: list[SourceRecord], site: str | None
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


def _likely_type(best: SourceRecord, venue: str, doi: str, arxiv: str) -> str:
    if venue == "Wikipedia":
        return "entry-encyclopedia"
    if _is_preprint(best) or (arxiv and not venue):
        return "article"
    if venue:
        return "article-journal"
    return "document" if doi or best.catalogued else "webpage"
