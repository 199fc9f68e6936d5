"""Counting the records that a review identified, by source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from webmagic.broker.session import Session
from webmagic.errors import warn
from webmagic.frames.provenance import Origin, held_snapshot
from webmagic.request.operations.records import RecordsSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.typed.work_names import chase_in
from webmagic.text import count

OTHER_SOURCES, CHASING = "other sources", "Citation searching"


class Listing(NamedTuple):
    """What one search or export added to a table."""

    source: str
    records: int  # with the blank ones
    blank: int  # the records that its import left out
    other_method: str  # as PRISMA names it, or "" for a database or register
    is_held: bool  # whether its snapshot is here


def listings(session: Session, rows: Iterable[Origin]) -> dict[Origin, Listing]:
    """`rows` has the origin of each record."""
    found, absent = {}, 0
    for origin, listed in Counter(rows).items():
        snapshot = held_snapshot(session, origin.hash)
        source, blank = origin.provider or OTHER_SOURCES, 0
        named = source.capitalize()
        method = named if named in (CHASING, "Websites", "Organisations") else ""
        if isinstance(snapshot, SearchSnapshot):
            absent += max(0, len(snapshot.rows) - listed)
            listed = min(listed, len(snapshot.rows))  # a table stacked twice was searched once
            blank = records_in(snapshot) - len(snapshot.rows)
            method = method if snapshot.scholarly else "Websites"
        method = CHASING if chase_in(origin.query) else method
        found[origin] = Listing(source, listed + blank, blank, method, snapshot is not None)
    if absent:
        warn(
            f"The hits lack {count(absent, 'record')} that their searches retrieved, and the flow "
            "leaves those out. Pass all the hits, with the others excluded at a stage."
        )
    return found


def records_in(snapshot: SearchSnapshot) -> int:
    """An export's `total` counts the blank records that have no row."""
    return (isinstance(snapshot, RecordsSnapshot) and snapshot.total) or len(snapshot.rows)
