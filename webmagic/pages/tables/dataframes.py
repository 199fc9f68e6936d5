"""Build a DataFrame from each data table of a parsed page."""

from __future__ import annotations

from collections import Counter
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from webmagic.pages.dom.document import HtmlTable, SegmentedPage
from webmagic.pages.dom.limits import too_large
from webmagic.pages.dom.parse import Parsed
from webmagic.pages.dom.table_grid import is_banner, lay_out, split_head
from webmagic.pages.tables.cell_text import cell_text
from webmagic.pages.tables.numbers import Numbers, mark_of_language, mark_shown_by, readings
from webmagic.text import one_line


class TextTable(NamedTuple):
    caption: str
    names: list[str | int]
    columns: list[list[str]]
    numbers: list[dict[str, Numbers]]  # each column's readings
    notes: list[str]


def data_frames(parsed: Parsed) -> list[pd.DataFrame]:
    found = sorted(parsed.doc.tables, key=lambda entry: entry[0])
    tables = [table for _, each in found if (table := _as_text(parsed.doc, each)).columns]
    on_page = mark_shown_by(column for table in tables for column in table.numbers)
    declared = mark_of_language(parsed.head.language)
    usual: tuple[str | None, str]
    if on_page and declared and on_page != declared:
        usual = None, ""
    elif on_page:
        usual = on_page, "the page's other tables"
    else:
        usual = declared, f"the page's language ({parsed.head.language})"
    return [_frame(table, *usual) for table in tables]


def _as_text(doc: SegmentedPage, table: HtmlTable) -> TextTable:
    grid = lay_out(table)
    if grid is None:
        raise too_large("a table whose spans cover far more slots than it has cells")
    text_of = cache(partial(cell_text, doc))
    banners, head, body = split_head(table, grid, doc)
    notes: list[str] = []
    while len(body) > 1 and is_banner(body[-1]):
        notes.append(one_line(text_of(body.pop()[0])))
    names = [[*map(text_of, line)] for line in head]
    rows = [
        [text_of(line[0])] + [""] * (len(line) - 1) if is_banner(line) else [*map(text_of, line)]
        for line in body
    ]
    rows = [row for row in rows if any(row) and row not in names]  # long tables repeat their head
    if not names and _first_row_names_numbers(rows):
        names = [rows.pop(0)]
    titles = [
        " / ".join(dict.fromkeys(one_line(name) for name in column if name))
        for column in zip(*names, strict=True)
    ] or [""] * len(grid[0])
    columns = [list(column) for column in zip(*rows, strict=True)]
    used = [n for n, column in enumerate(columns) if titles[n] or any(column)]
    return TextTable(
        one_line(" ".join(map(text_of, (table.caption, *banners)))),
        _distinct([titles[n] for n in used]),
        [columns[n] for n in used],
        [readings(columns[n]) for n in used],
        [note for note in reversed(notes) if note],
    )


def _first_row_names_numbers(rows: list[list[str]]) -> bool:
    if len(rows) < 3 or not all(rows[0][1:]) or any(name[:1].isdigit() for name in rows[0]):
        return False
    return any(readings([*c[1:]]) and not readings([*c]) for c in zip(*rows, strict=True))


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
    notes, units = list(table.notes), {}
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
        columns.append(_numeric(numbers) if numbers else [text or None for text in texts])
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(table.names)
    frame.attrs = {"caption": table.caption or None, "units": units, "notes": notes}
    return frame


def _numeric(numbers: Numbers) -> Any:
    if any(isinstance(value, float) for value in numbers.values):
        return np.array(numbers.values, dtype="float64")
    if None in numbers.values:
        return pd.array(numbers.values, dtype="Int64")
    return np.array(numbers.values, dtype="int64")
