"""What a view of a frame is, and how it gets at the values."""

from __future__ import annotations

from typing import Any, Protocol

import pandas as pd

from webmagic.frames.arrays import arrays_of
from webmagic.storage.objects import is_hash

SHOWN_ROWS = 20

Record = dict[Any, Any]


class View(Protocol):
    def html(self) -> str: ...
    def plain(self) -> str: ...


def hashes_in(frame: pd.DataFrame) -> list[str]:
    named = zip(frame.columns.tolist(), arrays_of(frame), strict=True)
    hashes = (value for name, array in named if name == "hash" for value in values_of(array))
    values = (value for value in hashes if type(value) is str)
    return [value for value in dict.fromkeys(values) if is_hash(value)]


def records_of(frame: pd.DataFrame, shown: int) -> list[Record]:
    """Return the first rows, with None for every kind of missing value."""
    names = frame.columns.tolist()
    heads = (array if len(array) <= shown else array[:shown] for array in arrays_of(frame))
    return [dict(zip(names, row, strict=True)) for row in zip(*map(values_of, heads), strict=True)]


def values_of(array: Any) -> list[Any]:
    if isinstance(array, pd.arrays.ArrowStringArray):  # ten times quicker than by way of numpy
        return list(array.__arrow_array__().to_pylist())
    return [value if type(value) is str else _present(value) for value in array.tolist()]


def _present(value: Any) -> Any:
    missing = value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)
    return None if missing else value
