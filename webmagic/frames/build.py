"""Frames, built from snapshots alone: a better parser never changes an old table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd

from webmagic.columns import FETCH, SCHOLARLY, SEARCH
from webmagic.display.records import frame_from
from webmagic.frames.table import Table
from webmagic.storage.snapshot import Snapshot

_PAGES_AT_ONCE = 100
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
    return _frame(FETCH, pages, derived, text=_text_array(snapshots))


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
    names: Sequence[str],
    rows: Sequence[Mapping[str, Any]],
    derived: dict[str, list[Any]],
    **ready: Any,
) -> pd.DataFrame:
    derived["author"] = [
        "; ".join(authors) if (authors := row.get("authors")) else row.get("author") for row in rows
    ]
    wanted = [name for name in names if name not in ready]
    values = {name: derived.get(name) or [row.get(name) for row in rows] for name in wanted}
    # Making an array costs far more than slicing one, so the short text columns share theirs.
    short = [name for name in wanted if name not in _TYPES]
    pooled = _array(list(chain.from_iterable(map(values.__getitem__, short))), _TEXT)
    size = len(rows)
    arrays = {name: pooled[place * size : (place + 1) * size] for place, name in enumerate(short)}
    arrays |= {
        name: _array(values[name], _TYPES[name]) for name in wanted if name in _TYPES
    } | ready
    return frame_from(Table, {name: arrays[name] for name in names}, size)


def _text_array(snapshots: Sequence[Snapshot]) -> Any:
    """Convert a few pages at a time, or a large batch would be in memory three times over."""
    starts = range(0, len(snapshots) or 1, _PAGES_AT_ONCE)
    groups = (snapshots[start : start + _PAGES_AT_ONCE] for start in starts)
    first, *rest = (_array([one.text for one in group], _TEXT) for group in groups)
    if not rest:
        return first
    return (
        np.concatenate([first, *rest])
        if isinstance(first, np.ndarray)
        else first._concat_same_type([first, *rest])
    )


def _array(values: list[Any], kind: Any) -> Any:
    if isinstance(kind, pd.DatetimeTZDtype):
        return pd.array(np.array(values, dtype="int64"), dtype=kind)
    return np.array(values, dtype=kind) if isinstance(kind, np.dtype) else pd.array(values, kind)
