"""Reading the columns of a frame that may have been edited, joined, or saved and read back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from webmagic.errors import Code, WebError
from webmagic.request.typed.pasted_hashes import hashes_given
from webmagic.text import count, one_line


def require(frame: Any, function: str, needed: Sequence[str], source: str) -> None:
    """Refuse anything but a frame with the `needed` columns, such as `source` returns."""
    fix = f"Pass a table from {source}."
    if not isinstance(frame, pd.DataFrame):
        cause = f"{function} takes a table, not {type(frame).__name__}."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    if absent := [name for name in needed if name not in frame.columns]:
        present = one_line(", ".join(map(str, frame.columns)), 200) or "none"
        cause = f"{function} needs columns that the table lacks: {', '.join(absent)}"
        raise WebError(Code.INVALID_INPUT, f"{cause} (it has: {present}).", fix)
    if frame.columns.has_duplicates:
        twice = ", ".join(map(str, frame.columns[frame.columns.duplicated()].unique()))
        cause = f"The table has more than one column named {twice}."
        raise WebError(Code.INVALID_INPUT, cause, "Stack tables with pd.concat([a, b]).")


def hash_of(given: Any, function: str) -> str:
    """Return the one hash that is given as text, as a row, or as a table of one row."""
    fix = "Give a page's hash, or its row, such as pages.loc[0]."
    if isinstance(given, pd.DataFrame):
        if len(given) != 1:
            cause = f"{function} takes one page, and the table has {count(len(given), 'row')}."
            raise WebError(Code.INVALID_INPUT, cause, fix)
        given = given.iloc[0]
    if not isinstance(given, str):
        given = given.get("hash") if isinstance(given, dict) else getattr(given, "hash", None)
    hashes = hashes_given(given) if isinstance(given, str) else []
    if len(hashes) != 1:
        cause = f"{function} needs one hash, or a row that has one."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    return hashes[0]


def texts(frame: pd.DataFrame, name: str) -> list[str]:
    """Return a column as text, with "" for a missing cell or a missing column."""
    if name not in frame.columns:
        return [""] * len(frame)
    cells = frame[name].to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = ""
    return [cell if type(cell) is str else _text(cell) for cell in cells.tolist()]


def _text(cell: object) -> str:
    # A column of years with one gap comes back from CSV as floats.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def is_true(cell: str) -> bool:
    return cell.lower() in ("true", "1")


def year_in(cell: str) -> int | None:
    """Return the year of a year or a date, even one that a spreadsheet has respelled."""
    found = re.search(r"(?<!\d)[12]\d{3}(?!\d)", cell)
    return int(found[0]) if found else None


def day_in(cell: str) -> str:
    """Return the day of an ISO date or time. Any other spelling is ambiguous, and gives ""."""
    return cell[:10] if re.match(r"\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d)", cell) else ""
