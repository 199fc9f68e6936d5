"""The table of searches that a methods section needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

import pandas as pd

from webmagic.archives.contents import entries_of
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.build import frame_of
from webmagic.frames.provenance import held_snapshot, origins
from webmagic.frames.validate import day_in, require, texts
from webmagic.operations.search import PERIOD_DAYS, SEARCH, SearchSnapshot
from webmagic.review.works.matching import identities, work_numbers
from webmagic.review.works.search_log_view import COLUMNS, COUNTS, ArchiveLog, FrameLog
from webmagic.storage.archive import Archive
from webmagic.text import count

Entry = dict[str, Any]


def search_log(session: Session, frame: pd.DataFrame | None = None) -> pd.DataFrame:
    if frame is not None:
        require(frame, "search_log", ["query", "provider", "url", "hash"], "search or dedupe")
        return FrameLog(_counted(_frame_entries(session, frame), frame))
    if session.archive is None:
        cause = "No archive is open, and no table was given."
        raise WebError(Code.INVALID_INPUT, cause, "Pass a search's table, or run %web_archive PATH")
    searches = _archived_searches(session.archive)
    entries = [_entry(snapshot, others) for snapshot, others in searches]
    return ArchiveLog(_counted(entries, frame_of(SEARCH, [snapshot for snapshot, _ in searches])))


def _archived_searches(archive: Archive) -> list[tuple[SearchSnapshot, int]]:
    """Return what each search replays as, and how many other versions it has."""
    # Two requests can share one snapshot, through the cache. The search was made once.
    held = {one.recording.hash: one for one in entries_of(archive)}
    searches = [
        (snapshot, versions - 1)
        for recording, versions in held.values()
        if recording.operation is SEARCH
        and isinstance(snapshot := archive.snapshot(recording), SearchSnapshot)
    ]
    # Within a day, the order in which a batch's replies arrived means nothing.
    return sorted(
        searches,
        key=lambda one: (one[0].retrieved_at[:10], one[0].provider or "", one[0].subject),
    )


def _frame_entries(session: Session, frame: pd.DataFrame) -> list[Entry]:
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
    if absent:
        warn(
            f"Limits and totals are blank for {count(absent, 'search', 'searches')} not stored "
            "here. Open the archive that the table came from."
        )
    return entries


def _entry(snapshot: SearchSnapshot, other_versions: int = 0) -> Entry:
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
    if other_versions:
        notices.append(f"The archive holds {count(other_versions, 'other run')} of this search.")
    return limits | {
        "provider": snapshot.provider,
        "query": snapshot.subject,
        "sent": snapshot.sent,
        "options": ", ".join(f"{name}={value}" for name, value in snapshot.options.items()) or None,
        "date": day,
        "outcome": snapshot.outcome,
        "total": snapshot.total,
        # A failed search did not find nothing: what it would have found is unknown.
        "retrieved": None if error else len(snapshot.rows),
        "notice": " ".join(notices) or None,
        "hash": snapshot.hash,
    }


def _counted(entries: Iterable[Entry], frame: pd.DataFrame) -> pd.DataFrame:
    """Credit each work to the first search that lists it; later listings are duplicates."""
    by_hash = {entry["hash"]: entry for entry in entries}
    listings: Counter[str] = Counter()
    first_finder: dict[int, str] = {}
    for work, found in zip(work_numbers(identities(frame)), origins(frame), strict=True):
        for origin in found:
            if origin.hash in by_hash:
                listings[origin.hash] += 1
                first_finder.setdefault(work, origin.hash)
    kept = Counter(first_finder.values())
    for digest, entry in by_hash.items():
        if entry["outcome"] == "failed":
            continue
        listed = listings[digest]
        if (retrieved := entry.get("retrieved")) is not None:
            listed = min(listed, retrieved)  # a table that was stacked twice was searched once
            entry["dropped"] = retrieved - listed
        entry |= {"kept": kept[digest], "duplicates": max(0, listed - kept[digest])}
    log = pd.DataFrame({name: [one.get(name) for one in by_hash.values()] for name in COLUMNS})
    return log.astype(dict.fromkeys(COUNTS, "Int64"))
