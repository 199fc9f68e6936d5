"""Merging the rows that are the same work."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from webmagic.errors import Code, WebError
from webmagic.frames.provenance import COLUMNS, Origin, as_cell, origins
from webmagic.frames.table import Table, rowless_searches, view_of
from webmagic.frames.text_type import text_column
from webmagic.frames.validate import is_true, require, texts, year_in
from webmagic.frames.views.own_columns import fingerprint, is_ours
from webmagic.frames.views.view import SHOWN_ROWS, View, values_of
from webmagic.request.operations import fetch, search
from webmagic.review.decisions.values import DECISIONS, STAGES, decision_in
from webmagic.review.duplicates.grouping import identities, match
from webmagic.review.duplicates.work_ids import given_ids, record_ids, retrieval_times
from webmagic.text import count, one_line
from webmagic.text.hashes import is_hash

_OF_THE_WORK = frozenset({"title", "author", "published", "doi"})
# These describe one retrieval. Filled from another row, they would no longer match the hash.
_OF_ONE_RETRIEVAL = frozenset([*fetch.COLUMNS, "full_text"]) - _OF_THE_WORK
_COUNTED = [*COLUMNS, "duplicates"]
_ADDED = [*_COUNTED, "matched_on", "merged_rows", "work_id", "record_ids"]
_HIDDEN = [name for name in _ADDED if name != "work_id"]
_FOUND_BY = "Found by"


def dedupe(
    frame: pd.DataFrame, *, titles: bool = True, same: Iterable[Iterable[str]] = ()
) -> pd.DataFrame:
    """Return a row for each work: its first read row, or else its first, with gaps filled."""
    require_works(frame, "dedupe")
    named = identities(frame)
    ids = record_ids(frame)
    numbers, reasons = match(named, titles=titles, ids=[*ids, *_checked(same, ids)])
    works = np.array(numbers, dtype="intp")
    unread = np.array([status != "ok" for status in texts(frame, "status")], dtype="bool")
    in_part = np.array([not is_true(cell) for cell in texts(frame, "full_text")], dtype="bool")
    order = np.lexsort((in_part, unread, works))

    def first_rows(wanted: Any) -> Any:
        """Return each work's first row that is wanted, or else its first."""
        ranked = order[np.lexsort((~np.asarray(wanted, dtype="bool")[order], works[order]))]
        return ranked[np.diff(works[ranked], prepend=-1) > 0]

    leads = first_rows(~unread)
    sources = {
        name: leads if name in _OF_ONE_RETRIEVAL else first_rows(_is_filled(frame[name]))
        for name in frame.columns
        if name not in _ADDED
    }
    if "url" in sources:  # an imported record may have none
        sources["url"] = first_rows(_is_filled(frame["url"]))
    catalogued = np.array([one.is_catalogued for one in named], dtype="bool")
    for name in _OF_THE_WORK & set(sources):  # a catalogue outranks what a page says of itself
        known = catalogued & _is_filled(frame[name]).to_numpy()
        rows = first_rows(known)
        sources[name] = np.where(known[rows], rows, sources[name])
    if "retracted" in sources:  # one catalogue's word for it outweighs another's silence
        said = np.array(list(map(is_true, texts(frame, "retracted"))), dtype="bool")
        rows = first_rows(said)
        sources["retracted"] = np.where(said[rows], rows, sources["retracted"])
    if "year" in sources and "published" in sources:  # a preprint's day is not the paper's
        years, days = texts(frame, "year"), texts(frame, "published")
        sources["published"] = [
            dated if year_in(years[row]) in (None, year_in(days[dated])) else row
            for row, dated in zip(sources["year"], sources["published"], strict=True)
        ]
    merged = {name: frame[name].take(rows).reset_index(drop=True) for name, rows in sources.items()}

    found: list[list[Origin]] = [[] for _ in leads]
    positions: list[list[str]] = [[] for _ in leads]
    earlier = texts(frame, "matched_on")
    for row, (work, more) in enumerate(zip(numbers, origins(frame), strict=True)):
        found[work] += more
        positions[work].append(str(row))
        reasons[work] += earlier[row].splitlines()
    for place, name in enumerate(COLUMNS):
        cells = [as_cell([origin[place] for origin in work]) for work in found]
        merged[name] = text_column(cell if cell.strip() else "" for cell in cells)
    merged["duplicates"] = pd.Series([len(work) - 1 for work in found], dtype="int64")
    merged["matched_on"] = text_column(as_cell(sorted(set(work))) for work in reasons)
    merged["merged_rows"] = text_column(map(as_cell, positions))
    members = _ids_by_work(frame, numbers, ids)
    merged["work_id"] = text_column(work[0] for work in members)
    merged["record_ids"] = text_column(map(as_cell, members))
    for stage in set(STAGES) & set(merged):
        merged[stage] = _with_conflicts(merged[stage], numbers, texts(frame, stage))
    table = Works(merged, copy=False)
    table._rowless = rowless_searches(frame)
    if isinstance(frame, Table) and frame._fingerprints:
        # Beside results, a page's text is hidden too.
        hidden = _HIDDEN + ["text"] * {"query", "text", "body_hash"}.issubset(merged)
        added = {name: fingerprint(values_of(table[name])) for name in hidden}
        table._fingerprints = {**frame._fingerprints, **added}
    return table


def as_works(frame: pd.DataFrame, function: str, *, titles: bool = True) -> pd.DataFrame:
    """Return the table itself if each row has ids of its own, and otherwise its works."""
    require_works(frame, function)
    ids = list(map(set, given_ids(frame)))
    if "work_id" in frame.columns and all(ids) and sum(map(len, ids)) == len(set().union(*ids)):
        return frame
    return dedupe(frame.dropna(how="all"), titles=titles)  # without a spreadsheet's empty rows


def _checked(same: Any, ids: list[list[str]]) -> list[list[str]]:
    known = {one for row in ids for one in row}
    groups = []
    for group in same if isinstance(same, Iterable) else [same]:
        names = list(group) if isinstance(group, Iterable) and not isinstance(group, str) else []
        if len(names) < 2:
            cause = f"same takes pairs of ids, and has {one_line(repr(group), 60)}."
            raise WebError(Code.INVALID_INPUT, cause, "Write same=[(one_id, other_id)].")
        if unknown := [name for name in names if str(name) not in known]:
            cause = f"same names {one_line(repr(unknown[0]), 60)}, which no row has as its id."
            raise WebError(Code.INVALID_INPUT, cause, "Copy it from the work_id column.")
        groups.append(list(map(str, names)))
    return groups


def _ids_by_work(frame: pd.DataFrame, numbers: list[int], ids: list[list[str]]) -> list[list[str]]:
    """Lead with the id that a work already has, or else that of its earliest-retrieved record."""
    is_new = [not own for own in given_ids(frame)]
    # A page that was given some member's id does not rename the work.
    is_unmerged = [not cell for cell in texts(frame, "record_ids")]
    ranked = sorted(zip(is_new, is_unmerged, retrieval_times(frame), ids, numbers, strict=True))
    members: dict[int, list[str]] = {}
    for *_, own, work in ranked:
        members.setdefault(work, []).extend(own)
    return [list(dict.fromkeys(members[work])) for work in range(len(members))]


def _with_conflicts(merged: pd.Series, numbers: list[int], cells: list[str]) -> pd.Series:
    """Rows that were decided differently must not take whichever decision came first."""
    votes: list[set[str]] = [set() for _ in merged]
    for work, decision in zip(numbers, map(decision_in, cells), strict=True):
        votes[work] |= {decision} & set(DECISIONS)
    differ = np.array([len(work) > 1 for work in votes], dtype="bool")
    return merged.astype(object).mask(differ, "conflict").infer_objects() if any(differ) else merged


def require_works(frame: Any, function: str) -> None:
    """Refuse anything but a frame whose rows can be told apart: by `url`, or else by `title`."""
    named_by = "title" if "title" in getattr(frame, "columns", ()) else "url"
    require(frame, function, [named_by], "search, fetch or add_records, or one with url or title")


def _is_filled(column: pd.Series) -> Any:
    return ~(column.isna() | column.isin([""]))


class Works(Table):
    """Displays as the table that it came from, with who found each row."""

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        bundle, metadata = super()._repr_mimebundle_(include, exclude)
        if list(self.columns).count("hashes") == 1:  # `verify` and `pack` need the merged ones too
            hashes = metadata["webmagic"]["hashes"]
            hashes += filter(is_hash, " ".join(texts(self, "hashes")).split())
            metadata["webmagic"]["hashes"] = list(dict.fromkeys(hashes))
        return bundle, metadata

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        names = set(self.columns)
        if self.columns.has_duplicates or _FOUND_BY in names or not self._are_ours(_COUNTED):
            return super()._view(shown)
        hidden = list(_HIDDEN)
        if set(search.COLUMNS) <= names:
            hidden += [name for name in fetch.COLUMNS if name not in (*search.COLUMNS, "status")]
        hidden = [name for name in hidden if self._are_ours([name])]
        finders = [_finders(found) for found in origins(self.iloc[:shown])]
        finders += [""] * (len(self) - len(finders))
        shape = self.drop(columns=hidden).assign(**{_FOUND_BY: finders})
        if "query" in names:  # a page that no search listed has none
            shape = shape.assign(query=texts(self, "query"))
        if view := view_of(shape, shown):
            removed = int(pd.to_numeric(self["duplicates"], errors="coerce").sum())
            view.last_notes = [f"{count(removed, 'duplicate')} merged into these rows."]
        return view

    def _are_ours(self, names: list[str]) -> bool:
        known, columns = self._fingerprints, self.columns
        return all(
            name in columns and is_ours(name, values_of(self[name]), known, columns)
            for name in names
        )


def _finders(found: list[Origin]) -> str:
    providers = ", ".join(dict.fromkeys(one.provider for one in found if one.provider))
    queries = len({one.query for one in found if one.query})
    return f"{providers} ({queries:,} queries)" if queries > 1 else providers
