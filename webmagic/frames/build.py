"""Frames, built from snapshots alone: a better parser never changes an old table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from webmagic.frames.table import Table
from webmagic.frames.text_type import TEXT
from webmagic.frames.views.own_columns import fingerprints_of
from webmagic.request.operation import Operation
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.text import message_line, one_line

_IS_ARROW = getattr(TEXT, "storage", None) == "pyarrow"
_PAGES_AT_ONCE = 50
_TIME = pd.DatetimeTZDtype("us", "UTC")
# Pages' text has an array of its own, so that dropping the column frees its memory.
_COMMON_TYPES = {"truncated": "bool", "retrieved_at": _TIME, "text": TEXT}


def frame_of(operation: Operation, snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    columns = operation.columns(snapshots)
    arrays = _arrays(columns, {**_COMMON_TYPES, **operation.column_types})
    # Named afterwards, since indexing the names anew is a large part of a small table's cost.
    table = Table(dict(enumerate(arrays)), copy=False)
    table.columns = _index_of(*columns).copy(deep=True)
    table._fingerprints = fingerprints_of(columns)
    rowless = (one for one in snapshots if isinstance(one, SearchSnapshot) and not one.rows)
    table._rowless = {search.hash: _why_no_rows(search) for search in rowless}
    return table


def _why_no_rows(search: SearchSnapshot) -> str:
    query = f"“{one_line(search.subject, 120)}”"
    if search.error:
        return f"The search for {query} failed: {one_line(message_line(search.error.cause), 200)}"
    return f"No results for {query} from {search.provider}."


@cache
def _index_of(*names: str) -> pd.Index[str]:
    return pd.Index(names)


def _arrays(columns: Mapping[str, list[Any]], types: Mapping[str, Any]) -> Iterator[Any]:
    """Convert the columns of text together, since each conversion has a fixed cost."""
    texts = [values for name, values in columns.items() if name not in types]
    joined, start = pd.array(list(chain.from_iterable(texts)), dtype=TEXT), 0
    for name, values in columns.items():
        if name in types:
            yield _array(values, types[name])
        else:
            yield joined[start : start + len(values)]
            start += len(values)


def _array(values: list[Any], dtype: Any) -> Any:
    if dtype is _TIME:
        moments = np.array([value.removesuffix("Z") for value in values], dtype="datetime64[us]")
        return pd.array(moments.view("int64"), dtype=_TIME)
    if dtype is TEXT and _IS_ARROW and len(values) > _PAGES_AT_ONCE:
        return _text_in_parts(values)
    return np.array(values, dtype) if dtype in ("bool", "int64") else pd.array(values, dtype=dtype)


def _text_in_parts(texts: list[str | None]) -> Any:
    """Converting a large batch's pages at once would take three times the column's memory.

    Arrow doubles its buffer as it goes, and leaves a UTF-8 copy on each string that it is given.
    """
    parts = []
    for start in range(0, len(texts), _PAGES_AT_ONCE):
        copies = [text and text.encode().decode() for text in texts[start : start + _PAGES_AT_ONCE]]
        parts.append(pd.Series(copies, dtype=TEXT))
    return pd.concat(parts).array
