"""How the result of `verify` reads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import pandas as pd
from markupsafe import Markup

from webmagic.archives.stamps import WHAT_IT_PROVES
from webmagic.archives.verify.check_objects import FAULTS, STATUSES
from webmagic.frames.table import UncitedTable
from webmagic.frames.views.markup import (
    WRAPPED,
    badge,
    bold,
    dim,
    element,
    frame_table,
    join,
    line,
    note,
    short_hash,
    text,
)
from webmagic.frames.views.static_view import has_only
from webmagic.frames.views.view import SHOWN_ROWS, ShownRow, View, records_of
from webmagic.text import count, one_line

COLUMNS = ("hash", "status", "where", "stamped_at")

_OBJECT_NAME_TAIL = re.compile(r"(?<=[/\\][0-9a-f]{14})[0-9a-f]{48}\b")
_WITHHELD = (
    "Withheld content was left out on purpose, so it could not be checked: search replies always "
    "are, and pages are with pack --hashes-only."
)


class Verification(UncitedTable):
    """The table that `verify` returns."""

    # The parts that each `where` cell was joined from. pandas hands `_metadata` on to slices.
    _metadata = ["_where_parts", "_remarks"]  # noqa: RUF012
    _where_parts: Mapping[str, Sequence[str]] | None = None
    _remarks: Sequence[str] = ()

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[tuple[str | None, str, Sequence[str]]],
        remarks: Sequence[str] = (),
        stamped_at: Mapping[str, datetime] | None = None,
    ) -> Verification:
        """Each row is a hash, a status, and the parts of `where`, of which the file comes first."""
        cells, where_parts = [], {}
        for digest, status, parts in rows:
            where = " · ".join(parts)
            cells.append((digest, status, where, (stamped_at or {}).get(digest or "")))
            where_parts[where] = parts
        table = cls(cells, columns=list(COLUMNS))
        times = pd.to_datetime(table["stamped_at"], utc=True)
        table["stamped_at"] = times.astype("datetime64[us, UTC]")
        table._where_parts, table._remarks = where_parts, remarks
        return table

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        suits = (
            has_only(self, COLUMNS)
            and self["status"].isin(STATUSES).all()
            and isinstance(self["stamped_at"].dtype, pd.DatetimeTZDtype)
        )
        return _View(self, shown, self._where_parts or {}, self._remarks or ()) if suits else None


class _View:
    def __init__(
        self,
        frame: pd.DataFrame,
        shown: int,
        where_parts: Mapping[str, Sequence[str]],
        remarks: Sequence[str],
    ) -> None:
        self.where_parts = where_parts
        self.records = records_of(frame, shown)
        self.counts = Counter(frame["status"].tolist())
        self.total = len(frame)
        self.remarks = remarks
        self.times = frame["stamped_at"].dropna()
        # Several hashes may suffer from one fault, which is the first part of `where`.
        faulty = frame.loc[frame["status"].isin(FAULTS), "where"]
        self.faults = len({where_parts.get(where, [where])[0] for where in map(str, faulty)})

    def verdict(self) -> tuple[str, str]:
        if not self.total:
            return "No hash", "was found, so nothing was checked."
        tally = [f"{self.counts[one]:,} {one}" for one in STATUSES[::-1] if self.counts[one]]
        # The user may have filtered the table, so this speaks only of its rows.
        among = f"among {count(self.total, 'hash', 'hashes')}: {', '.join(tally)}."
        if stamped := len(self.times):
            share = "All" if stamped == self.total else f"{stamped:,}"
            among += f" {share} stamped by {_moment(self.times.max())}."
        if self.faults:
            return count(self.faults, "fault"), among
        return "Needs a newer webmagic" if self.counts["unchecked"] else "No fault", among

    def notes(self) -> list[str]:
        hidden = self.total - len(self.records)
        notes = [f"The table has {count(hidden, 'more row')}."] if hidden else []
        notes += [_WITHHELD] * bool(self.counts["withheld"])
        return notes + [WHAT_IT_PROVES] * bool(len(self.times)) + list(self.remarks)

    def plain(self) -> str:
        lines = []
        for record in self.records:
            lines.append(f"{record['status']:<9}{one_line(str(record['hash'] or 'no hash'))}")
            lines += [" " * 9 + one_line(part) for part in self._parts(record)]
        return "\n".join([*lines, *[""] * bool(lines), *self.notes(), " ".join(self.verdict())])

    def html(self) -> Markup:
        verdict, rest = self.verdict()
        lead = (
            badge(verdict)
            if self.faults or self.counts["unchecked"] or not self.total
            else bold(verdict)
        )
        listing = frame_table(
            ["Status", "Where", "Hash"], self.records, lambda one: _cells(one, *self._parts(one))
        )
        listing += join(map(note, self.notes()))
        if self.total and not (self.faults or self.counts["unchecked"]):
            listing = element("details", element("summary", dim("Show the hashes")) + listing)
        return line(join([lead, rest], " "), "margin-bottom:4px") + listing

    def _parts(self, record: ShownRow) -> list[str]:
        """Return the lines of `where`. An intact object's file only repeats its hash."""
        where = str(record["where"])
        file, *others = self.where_parts.get(where, [where])
        parts = others if others and record["status"] == "ok" else [file, *others]
        return [*parts, f"stamped {_moment(time)}"] if (time := record["stamped_at"]) else parts


def _moment(time: pd.Timestamp) -> str:
    return f"{time.tz_convert('UTC'):%Y-%m-%d %H:%M:%S} UTC"


def _cells(record: ShownRow, file: str, *others: str) -> list[str]:
    first = element("span", text(_OBJECT_NAME_TAIL.sub("…", file)), title=one_line(file))
    status = record["status"]
    where = line(line(first) + join(line(dim(text(part))) for part in others), WRAPPED)
    digest = short_hash(record["hash"]) if record["hash"] else ""
    return [badge(status) if status in FAULTS else text(status), where, digest]
