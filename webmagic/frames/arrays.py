"""Between a frame and its columns' arrays, without pandas checking what we already know.

The checks cost more than all the rest of a cached search. The short cuts are not public, so a
pandas without them gets the long way.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

import pandas as pd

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
