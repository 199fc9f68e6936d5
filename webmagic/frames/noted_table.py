"""A listing of what an action did, or would do, with the sentences that sum it up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from webmagic.frames.table import UncitedTable
from webmagic.frames.views import markup
from webmagic.frames.views.static_view import StaticView, extent
from webmagic.frames.views.view import SHOWN_ROWS, ShownRow, View, records_of
from webmagic.text import message_line, one_line
from webmagic.text.hashes import is_hash


class NotedTable(UncitedTable):
    """`attrs["notes"]` holds the sentences, which show under the rows."""

    @classmethod
    def of(cls, rows: Sequence[Any], columns: Sequence[str], *notes: str) -> NotedTable:
        table = cls(rows, columns=list(columns))
        table.attrs["notes"] = list(map(message_line, notes))
        return table

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        if "notes" not in self.attrs or any(self.index.names) or self.columns.has_duplicates:
            return None
        headings = list(map(str, self.columns))
        records = records_of(self, shown)
        cut = [f"{extent(shown, len(self), 'row')}."] if shown < len(self) else []
        listing = markup.frame_table(headings, records, _cells)
        lines = ["  ".join(_texts(record)) for record in records]
        return StaticView(listing, lines, cut + self.attrs["notes"])


def _texts(record: ShownRow) -> list[str]:
    return [one_line(str(cell)) for cell in record.values()]


def _cells(record: ShownRow) -> list[str]:
    return [markup.short_hash(cell) if is_hash(cell) else cell for cell in _texts(record)]
