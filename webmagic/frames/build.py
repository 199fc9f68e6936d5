"""Frames, built from snapshots alone: a better parser never changes an old table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from webmagic.frames.table import Table
from webmagic.operations.base import Operation
from webmagic.operations.snapshot import Snapshot

# Whatever this pandas makes of text, so that a column with no values has the same type.
_TEXT = pd.Series(["text"]).dtype
_TIME = pd.DatetimeTZDtype("us", "UTC")
_COMMON_TYPES = {"truncated": "bool", "retrieved_at": _TIME}


def frame_of(operation: Operation, snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    types = {**_COMMON_TYPES, **operation.column_types}
    columns = operation.columns(snapshots)
    arrays = {name: _array(values, types.get(name, _TEXT)) for name, values in columns.items()}
    return Table(arrays, copy=False)


def _array(values: list[Any], dtype: Any) -> Any:
    if dtype is _TIME:
        moments = np.array([value.removesuffix("Z") for value in values], dtype="datetime64[us]")
        return pd.array(moments.view("int64"), dtype=_TIME)
    return pd.array(values, dtype=dtype)
