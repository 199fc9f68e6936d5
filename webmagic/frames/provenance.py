"""The searches and fetches behind each row, which `dedupe` keeps in three aligned columns.

Each has a line for every merged row. Unlike lists, lines come back from CSV as they went in.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.frames.validate import texts
from webmagic.request.snapshot import Snapshot
from webmagic.text.hashes import is_hash

COLUMNS = ("queries", "providers", "hashes")


class Origin(NamedTuple):
    """One search or fetch that returned a row."""

    query: str  # "" for a fetch
    provider: str
    hash: str


def origins(frame: pd.DataFrame) -> list[list[Origin]]:
    is_merged = set(COLUMNS) <= set(frame.columns)
    own = zip(*(texts(frame, name) for name in Origin._fields), strict=True)
    merged = zip(*(texts(frame, name) for name in COLUMNS), strict=True)
    return [
        [Origin(*line) for line in zip_longest(*map(_lines, cells), fillvalue="")]
        if is_merged and any(cells)
        else [Origin(*row)]
        for row, cells in zip(own, merged, strict=True)
    ]


def _lines(cell: str) -> list[str]:
    return cell.replace("\r\n", "\n").split("\n")


def as_cell(values: Iterable[str]) -> str:
    return "\n".join([value.replace("\n", " ") for value in values])


def held_snapshot(session: Session, digest: str) -> Snapshot | None:
    """Return None for a hash that was never here, as in a colleague's CSV. Corruption raises."""
    try:
        return session.snapshot(digest) if is_hash(digest) else None
    except WebError as error:
        if error.code == Code.NOT_RECORDED:
            return None
        raise
