"""What a view of a frame is, and how it gets at the values."""

from __future__ import annotations

from typing import Any, Protocol

import pandas as pd
from markupsafe import Markup

from webmagic.frames.views.row_limits import SHOWN_ROWS as SHOWN_ROWS
from webmagic.text.hashes import is_hash


class ShownRow(dict[Any, Any]):
    """One row's values by column, with the index label that selects it."""

    label: object = ""


class View(Protocol):
    """One frame as HTML and as terminal text. It is made for one display, and then dropped."""

    def html(self) -> Markup: ...
    def plain(self) -> str: ...


def hashes_in(frame: pd.DataFrame) -> list[str]:
    places = [place for place, name in enumerate(frame.columns.tolist()) if name == "hash"]
    hashes = (value for place in places for value in frame.iloc[:, place].tolist())
    values = (value for value in hashes if type(value) is str)
    return [value for value in dict.fromkeys(values) if is_hash(value)]


def records_of(frame: pd.DataFrame, shown: int) -> list[ShownRow]:
    """Return the first rows, with None for every kind of missing value."""
    names = frame.columns.tolist()
    head = frame if len(frame) <= shown else frame.iloc[:shown]
    rows = head.to_numpy(dtype=object).tolist()
    records = [ShownRow(zip(names, map(_present, row), strict=True)) for row in rows]
    for record, label in zip(records, head.index.tolist(), strict=True):
        record.label = label
    return records


def values_of(column: pd.Series[Any]) -> list[Any]:
    cells = column.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = None
    return list(cells)


def _present(value: Any) -> Any:
    missing = value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)
    return None if missing else value
