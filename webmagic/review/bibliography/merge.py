"""From rows to works: one entry for each, described by its best record."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.provenance import origins
from webmagic.frames.validate import texts
from webmagic.review.bibliography.describe import entry_of
from webmagic.review.bibliography.sources import (
    ROW_COLUMNS,
    Source,
    Sources,
    record_in_row,
)
from webmagic.review.duplicates.grouping import WorkIdentity, identify, identities, work_numbers
from webmagic.review.duplicates.work_ids import given_ids
from webmagic.text import count, one_line
from webmagic.text.hashes import is_hash
from webmagic.works.entry import Entry

_RANGE = re.compile(r"\d{1,4}[-/]\d{1,4}")
# As in 10-Dec, 10. Okt, Dec-45, 12/10/2027 and 2027-12-10 00:00:00.
_AS_DATE = re.compile(r"\d+(?:-|\. )[^\W\d]{3,4}\.?|[^\W\d]{3,4}\.?-\d+|\d+([-/.])\d+\1\d+[ \d:]*")


class _Row(NamedTuple):
    work: WorkIdentity
    records: list[Source]  # its own snapshot's first
    corrections: dict[str, Any]
    notes: list[str]
    ids: list[str]


def entries_in(
    session: Session, frame: pd.DataFrame, notes: Sequence[str], *, titles: bool
) -> list[Entry]:
    stored = Sources(session)
    rows = list(_read_rows(frame, stored, notes))
    if stored.absent:
        warn(
            f"{count(len(stored.absent), 'snapshot')} of the table could not be found, so "
            "entries may lack their type, volume and pages. Open the archive that it came from."
        )
    grouped: dict[int, list[_Row]] = {}
    numbers = work_numbers([x.work for x in rows], titles=titles, ids=[x.ids for x in rows])
    for row, number in zip(rows, numbers, strict=True):
        grouped.setdefault(number, []).append(row)
    return list(map(_entry, _without_screened_out(list(grouped.values()), stored)))


def _read_rows(frame: pd.DataFrame, stored: Sources, notes: Sequence[str]) -> Iterator[_Row]:
    table = zip(*(texts(frame, name) for name in ROW_COLUMNS), strict=True)
    noted = {one_line(name): texts(frame, name) for name in notes}
    works = identities(frame.assign(doi=list(_dois(frame, stored))))
    rows = zip(table, works, origins(frame), given_ids(frame), strict=True)
    for number, (cells, work, found, ids) in enumerate(rows):
        if not any(cells):
            continue  # a spreadsheet's empty row
        shown = record_in_row(dict(zip(ROW_COLUMNS, cells, strict=True)))
        if not (shown.url.strip() or shown.facts):
            cause = f"Row {number + 1} of the table has no url or title."
            raise WebError(Code.INVALID_INPUT, cause, "Fill it in, or leave the row out.")
        digests = dict.fromkeys([shown.evidence.hash, *(origin.hash for origin in found)])
        held = [stored.record(digest, work) for digest in digests]
        records = [held[0] or shown, *filter(None, held[1:])]
        said = ((name, one_line(column[number])) for name, column in noted.items())
        own = [f"{name}: {text}" for name, text in said if text]
        yield _Row(work, records, _corrections(shown, records), own, ids)


def _dois(frame: pd.DataFrame, stored: Sources) -> Iterator[str]:
    """A page goes by the DOI that it declares, also in a table that has lost or never had it."""
    cells = zip(*(texts(frame, name) for name in ("doi", "status", "hash", "url")), strict=True)
    for doi, status, digest, url in cells:
        page = (
            status == "ok" and not doi and is_hash(digest) and stored.record(digest, identify(url))
        )
        yield page.facts.get("doi", "") if page else doi


def _without_screened_out(groups: list[list[_Row]], stored: Sources) -> list[list[_Row]]:
    """Leave out a stacked page whose work the table's own catalogue searches list, but no row."""
    records = (record for group in groups for row in group for record in row.records)
    listed = [one for one in records if one.catalogued and one.evidence.level == "listed"]
    searches, in_table = {one.evidence.hash for one in listed}, {one.url for one in listed}

    def is_screened_out(row: _Row) -> bool:
        if not row.work.fetched or any(one.evidence.hash in searches for one in row.records):
            return False
        work = identify(row.records[0].url)  # by its address alone
        urls = {one.url for search in searches if (one := stored.record(search, work))}
        return bool(urls) and urls.isdisjoint(in_table)

    kept = [group for group in groups if not all(map(is_screened_out, group))]
    if len(kept) < len(groups):
        warn(
            f"Left out {count(len(groups) - len(kept), 'fetched page')} of works that the searches "
            "found and the table no longer lists. To cite such a work, keep its row."
        )
    return kept


def _entry(rows: list[_Row]) -> Entry:
    records = [record for row in rows for record in row.records]
    corrections = {name: value for row in rows for name, value in row.corrections.items()}
    notes = list(dict.fromkeys(note for row in rows for note in row.notes))
    return entry_of([row.work for row in rows], records, corrections, notes)


def _corrections(shown: Source, records: list[Source]) -> dict[str, Any]:
    """Return what the row says and no snapshot does, which its owner must have typed."""
    return {
        name: value
        for name, value in shown.facts.items()
        if all(_unguarded(value) != _unguarded(one.facts.get(name)) for one in records)
        and not any(_is_range_made_date(one.facts.get(name), value) for one in records)
    }


def _is_range_made_date(stored: Any, shown: Any) -> bool:
    """A spreadsheet turns pages 10-12, or issue 1-2, into a date. That is no correction."""
    return bool(_RANGE.fullmatch(str(stored)) and _AS_DATE.fullmatch(str(shown)))


def _unguarded(value: Any) -> Any:
    # The command's CSV puts an apostrophe before text that a spreadsheet would run.
    if isinstance(value, tuple):
        return tuple(map(_unguarded, value))
    if isinstance(value, str) and value.isdecimal():
        return value.lstrip("0")  # an article number that was read back as a number
    return value.removeprefix("'") if isinstance(value, str) else value
