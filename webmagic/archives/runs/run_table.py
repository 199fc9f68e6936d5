"""The table that `record` and `replay` return, and how it reads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from webmagic.frames.table import UncitedTable
from webmagic.frames.views import markup
from webmagic.frames.views.view import Column, Line, ShownRow, Verdict, View, status, tally
from webmagic.text import count
from webmagic.text.diff import ADDED, REMOVED

COLUMNS = ("cell", "status", "detail")
STATUSES = ("same", "varies", "not compared", "differs", "error")
FAULTS = ("differs", "error")


class Row(NamedTuple):
    cell: int  # its number among all of the notebook's cells
    status: str
    detail: str = ""


class _RunView(View):
    layouts, margin, indent, wraps_notes = (COLUMNS,), 14, 14, True
    frame: RunTable

    def suits(self) -> bool:
        return super().suits() and self.frame._verdict is not None

    def columns(self) -> list[Column]:
        return [
            Column("Cell", _cell),
            Column("Status", lambda row: status(row["status"], is_fault=row["status"] in FAULTS)),
            Column("Detail", _detail, is_prose=True),
        ]

    def verdict(self) -> Verdict | None:
        return self.frame._verdict

    def notes(self) -> list[str]:
        return list(self.frame._notes)


def _cell(row: ShownRow) -> Line:
    return Line(f"cell {row['cell']}", lambda _: markup.text(row["cell"]), "title")


def _detail(row: ShownRow) -> list[Line]:
    return [
        Line(line, _diff_line) if line.startswith((REMOVED, ADDED)) else Line(line, wraps=True)
        for line in str(row["detail"] or "").splitlines()
    ]


def _diff_line(line: str) -> Markup:
    return markup.changed(markup.text(line), is_added=line.startswith(ADDED))


class RunTable(UncitedTable):
    """A row for each code cell. The verdict and `ok` are the whole run's, also in a slice."""

    _views = (_RunView,)
    _metadata = ["_verdict", "_notes"]  # noqa: RUF012
    _verdict: Verdict | None = None
    _notes: Sequence[str] = ()

    @property
    def ok(self) -> bool:
        return self._verdict is not None and not self._verdict.is_fault

    @classmethod
    def of(cls, rows: Iterable[Row], verdict: Verdict, notes: Sequence[str] = ()) -> RunTable:
        table = cls(list(rows), columns=list(COLUMNS))
        table._verdict, table._notes = verdict, notes
        return table

    @classmethod
    def skipped(cls) -> RunTable:
        return cls.of([], Verdict("Skipped:", "this notebook is being recorded or replayed."))


def verdict_of(rows: Sequence[Row], passed: str, failed: str, *, is_cut: bool | None) -> Verdict:
    """`is_cut` is None if no replay was started."""
    statuses = [row.status for row in rows]
    said = [f"{count(len(rows), 'code cell')}: {tally(statuses, STATUSES) or 'nothing ran'}."]
    if unchecked := sum(row.status not in FAULTS and bool(row.detail) for row in rows):
        said.append(f"{unchecked:,} went unchecked, in whole or in part.")
    if is_cut is not None:
        said.append(f"The network was {'cut' if is_cut else 'not cut, as the system refused'}.")
    if faulty := [row.cell for row in rows if row.status in FAULTS]:
        return Verdict(f"{failed} at cell {faulty[0]}.", " ".join(said), is_fault=True)
    return Verdict(passed, " ".join(said))
