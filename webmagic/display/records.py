"""What a view of a frame is, and how it gets at the values."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol, TypeVar

import pandas as pd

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


Frame = TypeVar("Frame", bound=pd.DataFrame)


def frame_from(kind: type[Frame], arrays: Mapping[str, Any], rows: int) -> Frame:
    short_cut: Any = getattr(kind, "_from_arrays", None)
    if short_cut is None:
        return kind(arrays, copy=False)
    names = _index(tuple(arrays)).copy(deep=True)  # people rename through `columns.values`
    frame: Frame = short_cut([*arrays.values()], names, pd.RangeIndex(rows), verify_integrity=False)
    return frame


def arrays_of(frame: pd.DataFrame) -> list[Any]:
    short_cut: Any = getattr(type(frame), "_iter_column_arrays", None)
    return list(short_cut(frame)) if short_cut else [column.array for _, column in frame.items()]


@cache
def _index(names: tuple[str, ...]) -> Any:
    return pd.Index(names)
