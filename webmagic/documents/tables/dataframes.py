"""Build DataFrames from grids of cell texts, whichever format they came from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from webmagic.documents.tables.numbers import (
    Numbers,
    Typed,
    mark_in_text,
    mark_of_language,
    marks_shown_by,
    readings,
)
from webmagic.text import one_line

_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


class TextGrid(NamedTuple):
    """One table as plain text, with "" for a blank cell. Short rows are padded on the right."""

    head: Sequence[Sequence[str]]  # if empty, a first row of words above numbers names them
    body: Sequence[Sequence[str]]
    caption: str = ""
    notes: Sequence[str] = ()
    attrs: dict[Any, Any] | None = None  # more for the frame's attrs, such as its page


class TextTable(NamedTuple):
    grid: TextGrid
    names: list[str | int]
    columns: list[list[str]]
    numbers: list[dict[str, Numbers]]  # each column's readings


class Ambiguous(NamedTuple):
    """A column such as 51,544, which is other numbers under each decimal mark."""

    position: int
    options: dict[str, Numbers]
    mark: str | None  # None if the evidence conflicts, and "" if the tables have none
    basis: str


def data_frames(grids: Iterable[TextGrid], language: str | None = None) -> list[pd.DataFrame]:
    """Return a frame for each grid that has data.

    Pass all of a document's tables together: one may show which decimal mark another uses.
    The frames are finished by `settle_decimal_marks`.
    """
    tables = [table for grid in grids if (table := _by_column(grid)).columns]
    shown = marks_shown_by(column for table in tables for column in table.numbers)
    declared = mark_of_language(language)
    if len(shown) == 1:
        mark = None if declared and declared not in shown else shown.pop()
        basis = "the page's other tables"
    else:
        mark = declared or (None if shown else "")
        basis = f"the page's language ({language})"
    return [_frame(table, mark, basis) for table in tables]


def settle_decimal_marks(
    frames: list[pd.DataFrame], decimal: str | None, read_text: Callable[[], str]
) -> list[pd.DataFrame]:
    """Make numbers of the ambiguous columns. The document's text is read only as a last resort."""
    in_text = cache(lambda: mark_in_text(read_text()))
    for frame in frames:
        for position, options, mark, basis in frame.attrs.pop("ambiguous", ()):
            if decimal:
                mark, basis = decimal, "what was asked for"
            elif mark == "":
                mark, basis = in_text()
            name = frame.columns.tolist()[position]
            if mark:
                frame.isetitem(position, _numeric(options[mark]))
                frame.attrs["units"] |= {name: options[mark].unit} if options[mark].unit else {}
                note = f"takes {mark!r} as its decimal mark, going by {basis}."
            else:
                note = 'stays text: nothing shows its decimal mark. Give decimal="." or ",".'
            frame.attrs["notes"].append(f"Column {name!r} {note}")
    return frames


def _by_column(grid: TextGrid) -> TextTable:
    width = max(map(len, (*grid.head, *grid.body)), default=0)
    names = [_padded(row, width) for row in grid.head]
    rows = [_padded(row, width) for row in grid.body if any(row)]
    rows = [row for row in rows if row not in names]  # long tables repeat their head
    if not names and _first_row_names_numbers(rows):
        names = [rows.pop(0)]
    titles = [
        " / ".join(dict.fromkeys(one_line(name) for name in column if name))
        for column in zip(*names, strict=True)
    ] or [""] * width
    columns = [list(column) for column in zip(*rows, strict=True)]
    used = [n for n, column in enumerate(columns) if titles[n] or any(column)]
    return TextTable(
        grid,
        _distinct([titles[n] for n in used]),
        [columns[n] for n in used],
        [readings(columns[n]) for n in used],
    )


def _padded(row: Sequence[str], width: int) -> list[str]:
    return [*row, *[""] * (width - len(row))]


def _first_row_names_numbers(rows: list[list[str]]) -> bool:
    if len(rows) > 1 and _are_years(rows[0][1:]) and not rows[0][0][:1].isdigit():
        return not any(_YEAR.fullmatch(cell) for row in rows[1:] for cell in row[1:2])
    if len(rows) < 3 or not all(rows[0][1:]) or any(name[:1].isdigit() for name in rows[0]):
        return False
    return any(readings([*c[1:]]) and not readings([*c]) for c in zip(*rows, strict=True))


def _are_years(cells: list[str]) -> bool:
    in_order = sorted(set(cells))
    is_series = len(cells) > 1 and cells in (in_order, in_order[::-1])
    return is_series and all(map(_YEAR.fullmatch, cells))


def _distinct(titles: list[str]) -> list[str | int]:
    seen: Counter[str] = Counter()
    names: list[str | int] = []
    for position, title in enumerate(titles):
        seen[title] += 1
        names.append(
            position if not title else f"{title} ({seen[title]})" if seen[title] > 1 else title
        )
    return names


def _frame(table: TextTable, mark: str | None, basis: str) -> pd.DataFrame:
    if shown := marks_shown_by(table.numbers):
        mark, basis = shown.pop() if len(shown) == 1 else None, "the table's other columns"
    units, ambiguous = {}, []
    columns: list[Any] = []
    for name, texts, options in zip(table.names, table.columns, table.numbers, strict=True):
        numbers = next(iter(options.values()), None)
        if len(options) > 1 and options["."] != options[","]:
            numbers = None
            ambiguous.append(Ambiguous(len(columns), options, mark, basis))
        if numbers and numbers.unit:
            units[name] = numbers.unit
        columns.append(_numeric(numbers) if numbers else _other(texts))
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(table.names)
    about = {"caption": table.grid.caption or None, "units": units, "notes": [*table.grid.notes]}
    frame.attrs = about | (table.grid.attrs or {}) | ({"ambiguous": ambiguous} if ambiguous else {})
    return frame


def _other(texts: list[str]) -> Any:
    """Return text, unless a spreadsheet says that the whole column is dates, times or truths."""
    if Typed not in map(type, texts):
        return [text or None for text in texts]
    values: list[Any] = [text.value if isinstance(text, Typed) else text or None for text in texts]
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {date, datetime}:
        return np.array(values, dtype="datetime64[us]")
    if kinds == {bool}:
        return pd.array(values, dtype="boolean")
    return values if len(kinds) == 1 else [str(text) or None for text in texts]


def _numeric(numbers: Numbers) -> Any:
    if any(isinstance(value, float) for value in numbers.values):
        return np.array(numbers.values, dtype="float64")
    if None in numbers.values:
        return pd.array(numbers.values, dtype="Int64")
    return np.array(numbers.values, dtype="int64")
