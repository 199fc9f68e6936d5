"""How the result of `verify` reads when links or quotations follow its hashes."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from webmagic.citations.checked_table import CheckedTable
from webmagic.citations.cited_links import LinkRow
from webmagic.citations.quotations.judge import QuotationRow
from webmagic.citations.quotations.quotations_view import QuotationsView
from webmagic.frames.table import UncitedTable
from webmagic.frames.views import markup
from webmagic.frames.views.view import (
    Column,
    Line,
    ShownRow,
    Verdict,
    View,
    faint,
    has_only,
    records_of,
    status,
    tally,
)
from webmagic.text import count


class _LinksView(View):
    """Lists the addresses that were not read, and counts the rest."""

    margin = indent = 10

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        super().__init__(frame, shown)
        self._unread = frame[frame["status"] != "ok"]
        self.records = records_of(self._unread, shown)

    def columns(self) -> list[Column]:
        return [
            Column("Status", lambda one: status(one["status"], is_fault=True)),
            Column("Address", _address, is_prose=True),
        ]

    def verdict(self) -> Verdict:
        if not (statuses := self.frame["status"].tolist()):
            return Verdict("No address", "is cited, so none was checked.")
        addresses = count(len(statuses), "address", "addresses")
        among, faults = (
            f"among {addresses}: {tally(statuses, ('unread', 'ok'))}.",
            len(self._unread),
        )
        return Verdict(count(faults, "fault") if faults else "No fault", among, bool(faults))

    def notes(self) -> list[str]:
        hidden = len(self._unread) - len(self.records)
        return [f"The table has {count(hidden, 'more row')} like these."] if hidden else []


def _address(record: ShownRow) -> list[Line]:
    return [Line(str(record["url"]), role="title"), faint(str(record["where"]))]


class _CombinedView(View):
    """The views of the hashes, links and quotations, with the worst where it is seen first."""

    frame: CombinedVerification

    def suits(self) -> bool:
        frame, hashes, added = self.frame, self.frame._hashes, self.frame._added
        if hashes is None or not has_only(frame, (*hashes.columns, *added)):
            return False
        self._views: list[View] = []
        for column, kind in (("url", _LinksView), ("quotation", QuotationsView)):
            # With no rows, a view says that the document has none. A filter may have taken them.
            if column in added and (frame[column].notna().any() or not frame._is_filtered):
                self._views.append(kind(frame[frame[column].notna()], self.shown))
        rest = frame[frame[list(added)].isna().all(axis="columns")]
        if not rest.index.isin(hashes.index).all():
            return False
        hashes = hashes.loc[rest.index]
        if hashes["status"].tolist() != rest["status"].tolist():
            return False
        if not (view := hashes._view(self.shown)):
            return False
        self._views = sorted([view] * bool(len(rest)) + self._views, key=_gravity)
        return True

    def plain(self) -> str:
        """In a terminal the last line is the one that is read, so a fault goes there."""
        return "\n\n".join(view.plain() for view in self._views)

    def html(self) -> Markup:
        # "No fault" must not catch the eye beside something that failed, or has to be read.
        grave = [view.html() for view in self._views[::-1] if _gravity(view)]
        sound = markup.join(view.html() for view in self._views[::-1] if not _gravity(view))
        return markup.join(
            [*grave, markup.folded("Other checks", sound) if grave and sound else sound]
        )


def _gravity(view: View) -> int:
    statuses = view.frame["status"]
    return 2 if len(statuses) and not CheckedTable(view.frame).ok else int("edited" in [*statuses])


class CombinedVerification(CheckedTable, UncitedTable):
    """The rows of hashes, then of links, then of quotations."""

    _views = (_CombinedView,)
    _metadata = ["_hashes", "_added"]  # noqa: RUF012
    _hashes: CheckedTable | None = None
    _added: tuple[str, ...] = ()  # the columns that the links and quotations brought
    _draws_every_row = True  # each view says for itself what it left out

    @classmethod
    def of(
        cls,
        hashes: pd.DataFrame,
        links: Sequence[LinkRow] | None,
        quotations: Sequence[QuotationRow] | None,
    ) -> CombinedVerification:
        added = ("quotation", "nearest") * (quotations is not None) + ("url",) * (links is not None)
        rows: list[LinkRow | QuotationRow] = [*(links or ()), *(quotations or ())]
        records = [*hashes.to_dict("records"), *(row._asdict() for row in rows)]
        table = cls(records, columns=[*hashes.columns, *added])
        # pandas would take what is assigned in the usual way for a column.
        object.__setattr__(table, "_hashes", hashes)
        object.__setattr__(table, "_added", added)
        return table

    def __getstate__(self) -> dict[str, object]:
        # A pickle must not name the class of `_hashes`.
        return CheckedTable(self).__getstate__()
