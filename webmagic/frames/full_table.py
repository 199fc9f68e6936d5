"""Small tables that are shown whole, where pandas would cut both rows and cells."""

from __future__ import annotations

import json
from typing import Any

from markupsafe import Markup

from webmagic.frames.table import Table
from webmagic.frames.views import markup
from webmagic.frames.views.view import View, records_of
from webmagic.text import one_line


class _FullView(View):
    def suits(self) -> bool:
        names = [*self.frame.index.names, *self.frame.columns]
        return len(set(names)) == len(names)

    def drawn_body(self) -> Markup:
        headings, *rows = self._grid()
        return markup.table(headings, map(markup.row, rows))

    def plain(self) -> str:
        rows = self._grid()
        # One long value must not push every other row's last column off the screen.
        widths = [min(44, max(map(len, column))) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _grid(self) -> list[list[str]]:
        flat = self.frame.reset_index()
        rows = (list(map(_cell, record.values())) for record in records_of(flat, len(flat)))
        return [[one_line(str(name)) for name in flat.columns], *rows]


class FullTable(Table):
    """A table that shows every row and the whole of every cell."""

    _views = (_FullView,)
    _draws_every_row = True

    def __repr__(self) -> str:
        view = self._view()
        return view.plain() if view else super().__repr__()


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list) or (isinstance(value, str) and not value):
        value = json.dumps(value, ensure_ascii=False, default=str)  # as config.toml spells it
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return one_line(str(value))
