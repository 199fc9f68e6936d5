"""Frames, built from snapshots alone: a better parser never changes an old table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd

from webmagic.frames.arrays import frame_from
from webmagic.frames.columns import FETCH, SCHOLARLY, SEARCH
from webmagic.frames.table import Table
from webmagic.storage.snapshot import Snapshot

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# Whatever this pandas makes of text, so that a column with no values has the same type.
_TEXT = pd.Series(["text"]).dtype
_TYPES = {
    **dict.fromkeys(("http_status", "year", "cited_by"), pd.Int64Dtype()),
    "retracted": pd.BooleanDtype(),
    "position": np.dtype("int64"),
    "truncated": np.dtype("bool"),
    "retrieved_at": pd.DatetimeTZDtype("us", "UTC"),
    "text": _TEXT,
}


def search_frame(snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    listings = [snapshot.data["rows"] for snapshot in snapshots]
    rows = list(chain.from_iterable(listings))
    sizes = list(map(len, listings))
    shared = _provenance(snapshots) | {"query": [snapshot.subject for snapshot in snapshots]}
    derived = {name: list(chain.from_iterable(map(repeat, shared[name], sizes))) for name in shared}
    derived["position"] = list(chain.from_iterable(range(1, size + 1) for size in sizes))
    scholarly = any(snapshot.data["scholarly"] for snapshot in snapshots)
    return _frame(SCHOLARLY if scholarly else SEARCH, rows, derived)


def fetch_frame(snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    pages = [snapshot.data for snapshot in snapshots]
    derived = _provenance(snapshots) | {
        "url": [page["request"]["url"] for page in pages],
        "error": [_error(page) for page in pages],
    }
    return _frame(FETCH, pages, derived)


def frame_of(snapshot: Snapshot) -> pd.DataFrame:
    return (search_frame if snapshot.kind == "search" else fetch_frame)([snapshot])


def _provenance(snapshots: Sequence[Snapshot]) -> dict[str, list[Any]]:
    fields = [snapshot.data for snapshot in snapshots]
    copied = ("truncated", "provider", "invocation")
    return {name: [data[name] for data in fields] for name in copied} | {
        "retrieved_at": [_microseconds(data["retrieved_at"]) for data in fields],
        "notice": [" ".join(data["notices"]) or None for data in fields],
        "hash": [snapshot.hash for snapshot in snapshots],
    }


def _microseconds(timestamp: str) -> int:
    return (datetime.fromisoformat(timestamp) - _EPOCH) // _MICROSECOND


def _error(page: Mapping[str, Any]) -> str | None:
    if fault := page["error"]:
        return f"{fault['code']}: {fault['cause']} {fault['fix']}".strip()
    if page["status"] == "http_error":
        return f"HTTP {page['http_status']}" if page["http_status"] else "HTTP error"
    return None


def _frame(
    names: Sequence[str], rows: Sequence[Mapping[str, Any]], derived: dict[str, list[Any]]
) -> pd.DataFrame:
    derived["author"] = [
        "; ".join(authors) if (authors := row.get("authors")) else row.get("author") for row in rows
    ]
    values = {name: derived.get(name) or [row.get(name) for row in rows] for name in names}
    # Making an array costs far more than slicing one, so the short text columns share theirs.
    short = [name for name in names if name not in _TYPES]
    pooled = _array(list(chain.from_iterable(map(values.__getitem__, short))), _TEXT)
    size = len(rows)
    arrays = {name: pooled[place * size : (place + 1) * size] for place, name in enumerate(short)}
    arrays |= {name: _array(values[name], _TYPES[name]) for name in names if name in _TYPES}
    return frame_from(Table, {name: arrays[name] for name in names}, size)


def _array(values: list[Any], kind: Any) -> Any:
    if isinstance(kind, pd.DatetimeTZDtype):
        return pd.array(np.array(values, dtype="int64"), dtype=kind)
    return np.array(values, dtype=kind) if isinstance(kind, np.dtype) else pd.array(values, kind)
