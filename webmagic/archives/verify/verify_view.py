"""How the result of `verify` reads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property

import pandas as pd
from markupsafe import Markup

from webmagic.archives.stamps import WHAT_IT_PROVES
from webmagic.archives.verify.check_objects import FAULTS, STATUSES
from webmagic.citations.checked_table import PASSING, CheckedTable
from webmagic.frames.table import UncitedTable
from webmagic.frames.views.markup import element, short_hash, text
from webmagic.frames.views.view import (
    Column,
    Line,
    ShownRow,
    Verdict,
    View,
    faint,
    records_of,
    status,
    tally,
)
from webmagic.text import count, one_line

COLUMNS = ("hash", "status", "where", "stamped_at")

_OBJECT_NAME_TAIL = re.compile(r"(?<=[/\\][0-9a-f]{14})[0-9a-f]{48}\b")
_WITHHELD = (
    "Withheld content was left out on purpose, so it could not be checked: search replies always "
    "are, and pages are with pack --hashes-only."
)


class _VerificationView(View):
    """Lists the faults, and counts the rest."""

    layouts, margin, indent = (COLUMNS,), 10, 10
    frame: Verification

    @cached_property
    def records(self) -> list[ShownRow]:
        return records_of(self.frame[~self.frame["status"].isin(PASSING)], self.shown)

    def suits(self) -> bool:
        return (
            super().suits()
            and bool(self.frame["status"].isin(STATUSES).all())
            and isinstance(self.frame["stamped_at"].dtype, pd.DatetimeTZDtype)
        )

    def columns(self) -> list[Column]:
        return [
            Column("Status", lambda one: status(one["status"], is_fault=one["status"] in FAULTS)),
            Column("Where", self._where, is_prose=True),
            Column("Hash", _hash),
        ]

    def verdict(self) -> Verdict:
        frame, statuses = self.frame, self.frame["status"].tolist()
        if not statuses:
            return Verdict("No hash", "was found, so nothing was checked.", is_fault=True)
        # The user may have filtered the table, so this speaks only of its rows.
        among = f"among {count(len(frame), 'hash', 'hashes')}: {tally(statuses, STATUSES[::-1])}."
        if stamped := frame["stamped_at"].count():
            share = "All" if stamped == len(frame) else f"{stamped:,}"
            among += f" {share} stamped by {_moment(frame['stamped_at'].max())}."
        # Several hashes may suffer from one fault, which is the first part of `where`.
        faulty = frame.loc[frame["status"].isin(FAULTS), "where"]
        if faults := {self._parts(where)[0] for where in faulty}:
            return Verdict(count(len(faults), "fault"), among, is_fault=True)
        if "unchecked" in statuses:
            return Verdict("Needs a newer webmagic", among, is_fault=True)
        return Verdict("No fault", among)

    def notes(self) -> list[str]:
        hidden = int((~self.frame["status"].isin(PASSING)).sum()) - len(self.records)
        notes = [f"The table has {count(hidden, 'more row')} like these."] if hidden else []
        notes += [_WITHHELD] * ("withheld" in self.frame["status"].tolist())
        notes += [WHAT_IT_PROVES] * bool(self.frame["stamped_at"].count())
        return [*notes, *(self.frame._remarks or ())]

    def _parts(self, where: object) -> Sequence[str]:
        return (self.frame._where_parts or {}).get(str(where), [str(where)])

    def _where(self, record: ShownRow) -> list[Line]:
        first, *others = self._parts(record["where"])
        if time := record["stamped_at"]:
            others.append(f"stamped {_moment(time)}")
        return [Line(first, _shortened), *map(faint, others)]


def _hash(record: ShownRow) -> Line:
    digest = record["hash"]
    return Line(str(digest or "no hash"), short_hash if digest else None, "title")


def _shortened(file: str) -> Markup:
    return element("span", text(_OBJECT_NAME_TAIL.sub("…", file)), title=one_line(file))


def _moment(time: pd.Timestamp) -> str:
    return f"{time.tz_convert('UTC'):%Y-%m-%d %H:%M:%S} UTC"


class Verification(CheckedTable, UncitedTable):
    """The table that `verify` returns."""

    _views = (_VerificationView,)
    _draws_every_row = True  # the view says for itself what it left out
    # The parts that each `where` cell was joined from. pandas hands `_metadata` on to slices.
    _metadata = ["_where_parts", "_remarks"]  # noqa: RUF012
    _where_parts: Mapping[str, Sequence[str]] | None = None
    _remarks: Sequence[str] = ()

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[tuple[str | None, str, Sequence[str]]],
        remarks: Sequence[str],
        stamped_at: Mapping[str, datetime],
    ) -> Verification:
        """Each row is a hash, a status, and the parts of `where`, of which the file comes first."""
        cells, where_parts = [], {}
        for digest, outcome, parts in rows:
            where = " · ".join(parts)
            cells.append((digest, outcome, where, stamped_at.get(digest or "")))
            where_parts[where] = parts
        table = cls(cells, columns=list(COLUMNS))
        times = pd.to_datetime(table["stamped_at"], utc=True)
        table["stamped_at"] = times.astype("datetime64[us, UTC]")
        table._where_parts, table._remarks = where_parts, remarks
        return table
