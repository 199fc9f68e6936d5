"""Frames, built from snapshots alone: a better parser never changes an old table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from webmagic.frames.columns import FETCH, SCHOLARLY, SEARCH
from webmagic.frames.table import Table
from webmagic.storage.snapshot import Snapshot

# Whatever this pandas makes of text, so that a column with no values has the same type.
_TEXT = pd.Series(["text"]).dtype
_UTC = pd.DatetimeTZDtype("us", "UTC")
_TYPES = {
    **dict.fromkeys(("http_status", "year", "cited_by"), pd.Int64Dtype()),
    "retracted": pd.BooleanDtype(),
    "position": np.dtype("int64"),
    "truncated": np.dtype("bool"),
}


def search_frame(snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    rows = [row for snapshot in snapshots for row in snapshot.data["rows"]]
    sizes = np.array([len(snapshot.data["rows"]) for snapshot in snapshots], dtype="intp")
    owners = np.repeat(np.arange(len(sizes)), sizes)
    scholarly = any(snapshot.data["scholarly"] for snapshot in snapshots)
    shared = _provenance(snapshots) | {"query": [snapshot.subject for snapshot in snapshots]}
    columns: dict[str, Any] = {}
    for name in SCHOLARLY if scholarly else SEARCH:
        if name in shared:
            columns[name] = _array(name, shared[name]).take(owners)
        elif name == "position":
            columns[name] = np.arange(1, len(rows) + 1) - (np.cumsum(sizes) - sizes)[owners]
        elif name == "author":
            columns[name] = _array(name, [_author(row) for row in rows])
        else:
            columns[name] = _array(name, [row.get(name) for row in rows])
    return Table(columns, copy=False)


def fetch_frame(snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    pages = [snapshot.data for snapshot in snapshots]
    derived = _provenance(snapshots) | {
        "url": [page["request"]["url"] for page in pages],
        "author": [_author(page) for page in pages],
        "error": [_error(page) for page in pages],
    }
    columns = {
        name: _array(name, derived[name] if name in derived else [page.get(name) for page in pages])
        for name in FETCH
    }
    return Table(columns, copy=False)


def frame_of(snapshot: Snapshot) -> pd.DataFrame:
    return (search_frame if snapshot.kind == "search" else fetch_frame)([snapshot])


def _provenance(snapshots: Sequence[Snapshot]) -> dict[str, list[Any]]:
    fields = [snapshot.data for snapshot in snapshots]
    copied = ("truncated", "provider", "retrieved_at", "invocation")
    return {name: [data[name] for data in fields] for name in copied} | {
        "notice": [" ".join(data["notices"]) or None for data in fields],
        "hash": [snapshot.hash for snapshot in snapshots],
    }


def _author(work: Mapping[str, Any]) -> str | None:
    return "; ".join(work["authors"]) if work.get("authors") else work.get("author")


def _error(page: Mapping[str, Any]) -> str | None:
    if fault := page["error"]:
        return f"{fault['code']}: {fault['cause']} {fault['fix']}".strip()
    if page["status"] == "http_error":
        return f"HTTP {page['http_status']}" if page["http_status"] else "HTTP error"
    return None


def _array(name: str, values: list[Any]) -> Any:
    if name == "retrieved_at":
        moments = np.array([value[:-1] for value in values], dtype="datetime64[us]")
        return pd.array(moments.view("int64"), dtype=_UTC)
    kind: Any = _TYPES.get(name, _TEXT)
    return np.array(values, dtype=kind) if isinstance(kind, np.dtype) else pd.array(values, kind)
