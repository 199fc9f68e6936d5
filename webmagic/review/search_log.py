"""The table of searches that a methods section needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cached_property, partial
from itertools import chain
from typing import Any

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.build import frame_of
from webmagic.frames.provenance import held_snapshot, origins
from webmagic.frames.table import Table, rowless_searches
from webmagic.frames.validate import day_in, require, texts
from webmagic.frames.views.markup import badge, bold, isolated, line, short_hash, text
from webmagic.frames.views.view import Column, Line, ShownRow, View, faint
from webmagic.request.operations.records import RECORDS
from webmagic.request.operations.search import PERIOD_DAYS, SEARCH, SearchRequest, SearchSnapshot
from webmagic.review.duplicates.dedupe import require_works
from webmagic.review.identified import records_in
from webmagic.review.screening import Found
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording, by_request, offline_choice
from webmagic.text import count
from webmagic.text.hashes import is_hash

_LIMITS = tuple(name for name in SearchRequest.__struct_fields__ if name != "query")
_FLOW = ("total", "retrieved", "duplicates", "dropped", "kept")
COUNTS = ("limit", *_FLOW)
COLUMNS = (
    *("provider", "query", "sent", *_LIMITS[:5], "options", "date", "outcome"),
    *(*_FLOW, "notice", "hash"),
    *_LIMITS[5:],  # a later option's column goes at the end
)

_LogRow = dict[str, Any]


def search_log(
    session: Session,
    frame: pd.DataFrame | None = None,
    *,
    kept: pd.DataFrame | None = None,
    titles: bool = True,
) -> pd.DataFrame:
    if kept is not None:
        require_works(kept, "kept")
    if frame is not None:
        require(frame, "search_log", ["query", "provider", "url", "hash"], "search or dedupe")
        return FrameLog(_counted(_frame_entries(session, frame), frame, kept, titles))
    if kept is not None:
        # An archive also holds the searches that were tried and abandoned.
        cause = "kept needs the hits that it was screened from."
        raise WebError(Code.INVALID_INPUT, cause, "Pass both: search_log(hits, kept=included)")
    if session.archive is None:
        cause = "No archive is open, and no table was given."
        raise WebError(Code.INVALID_INPUT, cause, "Pass a search's table, or run %web_archive PATH")
    searches = _archived_searches(session.archive)
    entries = [_entry(snapshot, remark) for snapshot, remark in searches]
    hits = frame_of(SEARCH, [snapshot for snapshot, _ in searches])
    return ArchiveLog(_counted(entries, hits, None, titles))


def _archived_searches(archive: Archive) -> list[tuple[SearchSnapshot, str]]:
    """Return each run of each search, with a remark on those that were run more than once."""
    # By hash: two requests can share one snapshot, through the cache. The search was made once.
    runs: dict[str, tuple[Recording, str]] = {}
    recordings = (
        one
        for one in archive.recordings()
        # A file that could not be read says nothing of a search.
        if one.operation is SEARCH or (one.operation is RECORDS and not one.is_failure)
    )
    for versions in by_request(recordings):
        replayed = offline_choice(versions)
        # A failure that a later try made good is not a run.
        made = {one.hash: one for one in versions if not one.is_failure or one is replayed}
        if replayed and replayed.operation is RECORDS:
            made = {replayed.hash: replayed}  # nor is a second reading of one export
        others = f"The archive holds {count(len(made) - 1, 'other run')} of this search"
        for digest, one in made.items():
            if replayed and digest == replayed.hash:
                runs[digest] = one, f"{others}, and replays this one." if len(made) > 1 else ""
            else:
                runs.setdefault(digest, (one, f"{others}, and does not replay this one."))
    searches = [
        (snapshot, remark)
        for recording, remark in sorted(runs.values(), key=lambda run: run[0].version)
        if isinstance(snapshot := archive.snapshot(recording), SearchSnapshot)
    ]
    # Within a day, the order in which a batch's replies arrived means nothing.
    return sorted(
        searches,
        key=lambda one: (one[0].retrieved_at[:10], one[0].provider or "", one[0].subject),
    )


def _frame_entries(session: Session, frame: pd.DataFrame) -> list[_LogRow]:
    rows = origins(frame)
    days = dict(zip(texts(frame, "hash"), texts(frame, "retrieved_at"), strict=True))
    # Rows' first origins come first, so that `dedupe` does not change the order of the log.
    searches = {one.hash: one for found in [*(row[:1] for row in rows), *rows] for one in found}
    entries, absent = [], 0
    for digest, origin in searches.items():
        if snapshot := held_snapshot(session, digest):
            entries += [_entry(snapshot)] if isinstance(snapshot, SearchSnapshot) else []
        elif origin.query:
            if not digest:
                cause = f"A row for {origin.query!r} has no hash, so its search is unknown."
                raise WebError(Code.INVALID_INPUT, cause, "Leave out rows that were added by hand.")
            absent += 1
            known = {"date": day_in(days.get(digest, "")) or None, "outcome": "ok"}
            entries.append(origin._asdict() | known)
    rowless = (held_snapshot(session, digest) for digest in rowless_searches(frame))
    entries += [_entry(snapshot) for snapshot in rowless if isinstance(snapshot, SearchSnapshot)]
    if absent:
        warn(
            f"Limits and totals are blank for {count(absent, 'search', 'searches')} not stored "
            "here. Open the archive that the table came from."
        )
    return entries


def _entry(snapshot: SearchSnapshot, remark: str = "") -> _LogRow:
    limits = {
        name: ", ".join(value) or None if isinstance(value, list) else value
        for name, value in snapshot.request.options().items()
    }
    day, since = snapshot.retrieved_at[:10], snapshot.request.since
    if since in PERIOD_DAYS:  # "year" means nothing to a later reader
        limits["since"] = str(date.fromisoformat(day) - timedelta(days=PERIOD_DAYS[since]))
    notices = list(snapshot.notices)
    if error := snapshot.error:
        notices.insert(0, f"{error.code}: {error.cause}")
    if remark:
        notices.append(remark)
    return limits | {
        "provider": snapshot.provider,
        "query": snapshot.query,
        "sent": snapshot.sent,
        "options": ", ".join(f"{name}={value}" for name, value in snapshot.options.items()) or None,
        "date": day,
        "outcome": snapshot.outcome,
        "total": snapshot.total,
        # A failed search did not find nothing: what it would have found is unknown.
        "retrieved": None if error else records_in(snapshot),
        "notice": " ".join(notices) or None,
        "hash": snapshot.hash,
    }


def _counted(
    entries: Iterable[_LogRow], hits: pd.DataFrame, kept: pd.DataFrame | None, titles: bool
) -> pd.DataFrame:
    """Credit each work to the first search that lists it; later listings are duplicates."""
    by_hash = {entry["hash"]: entry for entry in entries}
    found = Found(hits, [] if kept is None else [kept], titles=titles)
    finders: dict[int, list[str]] = {}
    for work, row_origins in zip(found.works, origins(hits), strict=True):
        finders.setdefault(work, []).extend(one.hash for one in row_origins if one.hash in by_hash)
    listings = Counter(chain.from_iterable(finders.values()))
    survivors = [{work} for work in finders] if kept is None else found.trace(kept, "kept")
    credits, dropped = _credits(finders, survivors)
    for digest, entry in by_hash.items():
        if entry["outcome"] == "failed":
            continue
        listed = listings[digest]
        if (retrieved := entry.get("retrieved")) is not None:
            listed = min(listed, retrieved)  # a table that was stacked twice was searched once
            entry["dropped"] = retrieved - listed + dropped[digest]
        elif kept is not None:
            entry["dropped"] = dropped[digest]
        duplicates = max(0, listed - credits[digest] - dropped[digest])
        entry |= {"kept": credits[digest], "duplicates": duplicates}
    log = {name: [one.get(name) for one in by_hash.values()] for name in COLUMNS}
    types: dict[str, Any] = dict.fromkeys(COLUMNS, "str") | dict.fromkeys(COUNTS, "Int64")
    if "all" in log["limit"]:
        types["limit"] = object
    return pd.DataFrame({name: pd.Series(log[name], dtype=types[name]) for name in COLUMNS})


def _credits(
    finders: dict[int, list[str]], survivors: list[set[int]]
) -> tuple[Counter[str], Counter[str]]:
    """Count, for each search, the works that it listed first: those kept, and those dropped."""
    kept: Counter[str] = Counter()
    claimed: Counter[int] = Counter()
    for works in sorted(survivors, key=len):
        if unclaimed := [work for work in works if claimed[work] < len(finders[work])]:
            work = min(unclaimed, key=lambda one: (claimed[one], one))
            kept[finders[work][claimed[work]]] += 1
            claimed[work] += 1
    return kept, Counter(found[0] for work, found in finders.items() if found and not claimed[work])


class _LogView(View):
    layouts = (COLUMNS,)
    is_spaced = True
    folds = False  # a log is read whole, with its failures, unlike a list of results
    frame: ArchiveLog

    def suits(self) -> bool:
        return super().suits() and all(is_hash(record["hash"]) for record in self.records)

    @cached_property
    def _counts(self) -> list[str]:
        return [name for name in _FLOW if name != "dropped" or self.frame[name].sum()]

    def columns(self) -> list[Column]:
        figures = (Column(name.capitalize(), partial(_figure, name)) for name in self._counts)
        return [Column("Search", self._search, is_prose=True), *figures]

    def notes(self) -> list[str]:
        log = self.frame
        # Catalogues' totals overlap, so they are not added up.
        known = (name for name in self._counts if name != "total" and log[name].notna().any())
        sums = ", ".join(f"{int(log[name].sum()):,} {name}" for name in known)
        return [
            f"{self.extent('search', 'searches')}." + (sums and f" In all: {sums}."),
            log._scope,
        ]

    def _search(self, record: ShownRow) -> list[Line]:
        query, outcome, provider = record["query"], record["outcome"], record["provider"] or "auto"
        heading = bold(isolated(text(query))) + ("" if outcome == "ok" else " " + badge(outcome))
        limits = [f"{name} {record[name]}" for name in _LIMITS if record[name]]
        sent = record["sent"] not in (None, query) and f"Sent as: {record['sent']}"
        details = (sent, " · ".join(filter(None, [*limits, record["options"]])), record["notice"])
        figures = ", ".join(f"{name} {_figure(name, record).words}" for name in self._counts)
        source = text(f"{provider} · {record['date'] or 'undated'}")
        return [
            Line(f"[{outcome}] {provider}: {query}", lambda _: heading, "title"),
            *(faint(str(detail)) for detail in details if detail),
            Line(f"{record['date'] or 'Undated'}: {figures}", None),
            Line(record["hash"], lambda digest: source + " " + short_hash(digest)),
        ]


def _figure(name: str, record: ShownRow) -> Line:
    words = "–" if record[name] is None else f"{record[name]:,}"
    return Line(words, partial(line, style="text-align:right"), "unprinted")


class ArchiveLog(Table):
    """The table that `search_log` returns. `_scope` says which searches it can know of."""

    _views = (_LogView,)
    _scope = "Taken from the archive, empty and failed searches included."


class FrameLog(ArchiveLog):
    _scope = "If these rows came from CSV, empty and failed searches are only in search_log()."
