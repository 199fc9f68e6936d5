"""Build DataFrames from grids of cell texts, whichever format they came from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any, NamedTuple, TypeAlias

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
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.text import one_line

# A decimal mark, or None if the signs conflict or are lacking, and what showed it.
Evidence: TypeAlias = tuple[str | None, str]

_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


class TextTable(NamedTuple):
    grid: TextGrid
    names: list[str | int]
    columns: list[Sequence[str]]
    numbers: list[dict[str, Numbers]]  # each column's readings


def data_frames(
    grids: Iterable[TextGrid], decimal: str | None = None, read_text: Callable[[], str] = str
) -> list[pd.DataFrame]:
    """Return a frame for each grid that has data.

    Pass all of a document's tables together: one may show which decimal mark another uses.
    The document's text is read only as a last resort.
    """
    tables = [table for grid in grids if (table := _by_column(grid)).columns]
    shown = marks_shown_by(column for table in tables for column in table.numbers)
    in_text = cache(lambda: mark_in_text(read_text()))

    def mark_for(table: TextTable) -> Evidence:
        if decimal:
            return decimal, "what was asked for"
        if own := marks_shown_by(table.numbers):
            return own.pop() if len(own) == 1 else None, "the table's other columns"
        declared = mark_of_language(table.grid.language)
        if len(shown) == 1:
            (mark,) = shown
            return mark if declared in (None, mark) else None, "the page's other tables"
        if declared or shown:
            return declared, f"the page's language ({table.grid.language})"
        return in_text()

    return [_frame(table, mark_for) for table in tables]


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
    columns = list(zip(*rows, strict=True))
    used = [n for n, column in enumerate(columns) if titles[n] or any(column)]
    return TextTable(
        grid,
        _distinct([titles[n] for n in used]),
        [columns[n] for n in used],
        [readings(columns[n]) for n in used],
    )


def _padded(row: list[str], width: int) -> list[str]:
    return row if len(row) == width else row + [""] * (width - len(row))


def _first_row_names_numbers(rows: list[list[str]]) -> bool:
    if len(rows) > 1 and _are_years(rows[0][1:]) and not rows[0][0][:1].isdigit():
        return not any(_YEAR.fullmatch(cell) for row in rows[1:] for cell in row[1:2])
    if len(rows) < 3 or not all(rows[0][1:]) or any(name[:1].isdigit() for name in rows[0]):
        return False
    return any(readings(c[1:]) and not readings(c) for c in zip(*rows, strict=True))


def _are_years(cells: list[str]) -> bool:
    in_order = sorted(set(cells))
    is_series = len(cells) > 1 and cells in (in_order, in_order[::-1])
    return is_series and all(map(_YEAR.fullmatch, cells))


def _distinct(titles: list[str]) -> list[str | int]:
    names: dict[str | int, int] = {}  # each with the number that its latest namesake was given
    for position, title in enumerate(titles):
        name = title or position
        while name in names:
            names[title] += 1
            name = f"{title} ({names[title]})"
        names[name] = 1
    return list(names)


def _frame(table: TextTable, mark_for: Callable[[TextTable], Evidence]) -> pd.DataFrame:
    units, notes, columns = {}, [*table.grid.notes], []
    evidence = None
    for name, texts, options in zip(table.names, table.columns, table.numbers, strict=True):
        numbers = next(iter(options.values()), None)
        if len(options) > 1 and options["."] != options[","]:  # as for 51,544
            mark, basis = evidence = evidence or mark_for(table)
            if mark:
                numbers, note = (
                    options[mark],
                    f"takes {mark!r} as its decimal mark, going by {basis}.",
                )
            else:
                numbers = None
                note = 'stays text: nothing shows its decimal mark. Give decimal="." or ",".'
            notes.append(f"Column {name!r} {note}")
        if numbers and numbers.unit:
            units[name] = numbers.unit
        columns.append(_numeric(numbers) if numbers else _other(texts))
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(table.names)
    about = {"caption": table.grid.caption or None, "units": units, "notes": notes}
    frame.attrs = about | (table.grid.attrs or {})
    return frame


def _other(texts: Sequence[str]) -> Any:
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
    if float in map(type, numbers.values):
        return np.array(numbers.values, dtype="float64")
    if None in numbers.values:
        return pd.array(numbers.values, dtype="Int64")
    return np.array(numbers.values, dtype="int64")
