"""Printing a frame as a table, CSV or JSON."""

from __future__ import annotations

import csv
import io
import sys
from typing import TYPE_CHECKING, Any

from webmagic.text import one_line, strip_controls

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@")


def print_frame(frame: pd.DataFrame, style: str) -> None:
    flat = frame.reset_index() if any(frame.index.names) else frame
    if style == "json":
        # ASCII only, so that no control code reaches a terminal.
        print(flat.to_json(orient="records", date_format="iso", indent=2))
    elif style == "csv":
        sys.stdout.flush()
        sys.stdout.buffer.write(_csv(flat).encode())
    else:
        print(_table(frame, flat))


def _csv(flat: pd.DataFrame) -> str:
    from webmagic.frames.views.view import records_of

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, flat.columns))
    writer.writerows(map(_cell, record.values()) for record in records_of(flat, len(flat)))
    return text.getvalue()


def _cell(value: Any) -> Any:
    """Keep text as text in a spreadsheet, which would run a cell that starts like a formula."""
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return value
    value = strip_controls(value)
    return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value


def _table(frame: pd.DataFrame, flat: pd.DataFrame) -> str:
    from webmagic.frames.table import Table
    from webmagic.frames.views.view import records_of

    if isinstance(frame, Table) and (view := frame._view(len(frame))):
        return view.plain()
    rows = [list(map(str, flat.columns))]
    for record in records_of(flat, len(flat)):
        rows.append(["" if value is None else one_line(str(value)) for value in record.values()])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
