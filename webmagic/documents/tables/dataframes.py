"""Build DataFrames from grids of cell texts, whichever format they came from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from webmagic.documents.tables.numbers import (
    Numbers,
    Typed,
    mark_of_language,
    mark_shown_by,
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


def data_frames(grids: Iterable[TextGrid], language: str | None = None) -> list[pd.DataFrame]:
    """Return a frame for each grid that has data.

    Pass all of a document's tables together: one may show which decimal mark another uses.
    """
    tables = [table for grid in grids if (table := _by_column(grid)).columns]
    on_page = mark_shown_by(column for table in tables for column in table.numbers)
    declared = mark_of_language(language)
    usual: tuple[str | None, str]
    if on_page and declared and on_page != declared:
        usual = None, ""
    elif on_page:
        usual = on_page, "the page's other tables"
    else:
        usual = declared, f"the page's language ({language})"
    return [_frame(table, *usual) for table in tables]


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
    if shown := mark_shown_by(table.numbers):
        mark, basis = shown, "the table's other columns"
    elif any(len(column) == 1 for column in table.numbers):  # they disagree
        mark = None
    notes, units = list(table.grid.notes), {}
    columns: list[Any] = []
    for name, texts, options in zip(table.names, table.columns, table.numbers, strict=True):
        numbers = next(iter(options.values()), None)
        if len(options) > 1 and options["."] != options[","]:
            numbers = options.get(mark or "")
            notes.append(
                f"Column {name!r} takes {mark!r} as its decimal mark, going by {basis}."
                if numbers
                else f"Column {name!r} stays text: nothing shows whether its decimal mark is . or ,"
            )
        if numbers and numbers.unit:
            units[name] = numbers.unit
        columns.append(_numeric(numbers) if numbers else _other(texts))
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(table.names)
    caption = table.grid.caption or None
    frame.attrs = {"caption": caption, "units": units, "notes": notes, **(table.grid.attrs or {})}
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
