"""Small tables that are shown whole, where pandas would cut both rows and cells."""

from __future__ import annotations

import json
from typing import Any

import pandas as pd
from markupsafe import Markup

from webmagic.frames.table import Table
from webmagic.frames.views import markup
from webmagic.frames.views.view import SHOWN_ROWS, View, records_of
from webmagic.text import one_line


class FullTable(Table):
    """A table that shows every row and the whole of every cell."""

    _draws_every_row = True

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        names = [*self.index.names, *self.columns]
        return _FullView(self) if len(set(names)) == len(names) else None

    def __repr__(self) -> str:
        view = self._view()
        return view.plain() if view else super().__repr__()


class _FullView:
    def __init__(self, frame: pd.DataFrame) -> None:
        flat = frame.reset_index()
        self._headings = [one_line(str(name)) for name in flat.columns]
        self._rows = [list(map(_cell, record.values())) for record in records_of(flat, len(flat))]

    def html(self) -> Markup:
        return markup.table(self._headings, map(markup.row, self._rows), fold=False)

    def plain(self) -> str:
        rows = [self._headings, *self._rows]
        # One long value must not push every other row's last column off the screen.
        widths = [min(44, max(map(len, column))) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list) or (isinstance(value, str) and not value):
        value = json.dumps(value, ensure_ascii=False, default=str)  # as config.toml spells it
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return one_line(str(value))
