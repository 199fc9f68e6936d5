"""Frames, built from snapshots alone: a better parser never changes an old table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from webmagic.frames.table import Table
from webmagic.frames.views.own_columns import fingerprints_of
from webmagic.request.operation import Operation
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.text import message_line, one_line

# Whatever this pandas makes of text, so that a column with no values has the same type.
_TEXT = pd.Series(["text"]).dtype
_TIME = pd.DatetimeTZDtype("us", "UTC")
_COMMON_TYPES = {"truncated": "bool", "retrieved_at": _TIME}


def frame_of(operation: Operation, snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    types = {**_COMMON_TYPES, **operation.column_types}
    columns = operation.columns(snapshots)
    arrays = {name: _array(values, types.get(name, _TEXT)) for name, values in columns.items()}
    table = Table(arrays, copy=False)
    table._fingerprints = fingerprints_of(columns)
    rowless = (one for one in snapshots if isinstance(one, SearchSnapshot) and not one.rows)
    table._rowless = {search.hash: _why_no_rows(search) for search in rowless}
    return table


def _why_no_rows(search: SearchSnapshot) -> str:
    query = f"“{one_line(search.subject, 120)}”"
    if search.error:
        return f"The search for {query} failed: {one_line(message_line(search.error.cause), 200)}"
    return f"No results for {query} from {search.provider}."


def _array(values: list[Any], dtype: Any) -> Any:
    if dtype is _TIME:
        moments = np.array([value.removesuffix("Z") for value in values], dtype="datetime64[us]")
        return pd.array(moments.view("int64"), dtype=_TIME)
    return pd.array(values, dtype=dtype)
