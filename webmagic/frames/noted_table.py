"""A listing of what an action did, or would do, with the sentences that sum it up."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from webmagic.frames.table import UncitedTable
from webmagic.frames.views.markup import short_hash
from webmagic.frames.views.view import Column, Line, ShownRow, View
from webmagic.text import message_line, one_line
from webmagic.text.hashes import is_hash


class _NotedView(View):
    def suits(self) -> bool:
        frame = self.frame
        return "notes" in frame.attrs and not any(frame.index.names) and frame.columns.is_unique

    def columns(self) -> list[Column]:
        return [Column(str(name), partial(_cell, name)) for name in self.frame.columns]

    def notes(self) -> list[str]:
        cut = [f"{self.extent('row')}."] if self.shown < len(self.frame) else []
        return [*cut, *self.frame.attrs["notes"]]


def _cell(name: str, record: ShownRow) -> Line:
    words = one_line(str(record[name]))
    return Line(words, short_hash if is_hash(words) else str, "title")


class NotedTable(UncitedTable):
    """`attrs["notes"]` holds the sentences, which show under the rows."""

    _views = (_NotedView,)

    @classmethod
    def of(cls, rows: Sequence[Any], columns: Sequence[str], *notes: str) -> NotedTable:
        table = cls(rows, columns=list(columns))
        table.attrs["notes"] = list(map(message_line, notes))
        return table


def size(number: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if number < 999.5:
            return f"{number:.3g} {unit}"
        number /= 1000
    return f"{number:,.1f} GB"
