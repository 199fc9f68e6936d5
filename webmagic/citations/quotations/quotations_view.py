"""How checked quotations read: each in its source, with whatever differs marked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from webmagic.archives.verify.verify_view import Verification
from webmagic.citations.manuscripts.find_quotations import MIN_WORDS
from webmagic.citations.quotations.folding import fold
from webmagic.citations.quotations.judge import FAULTS, STATUSES, QuotationRow
from webmagic.frames.table import Table, UncitedTable
from webmagic.frames.views import markup
from webmagic.frames.views.results_view import wrapped
from webmagic.frames.views.static_view import extent, has_only
from webmagic.frames.views.view import SHOWN_ROWS, ShownRow, View, records_of
from webmagic.text import count, one_line
from webmagic.text.words import LETTER

_TOKEN = re.compile(rf"\d+(?:[.,]\d+)+|{LETTER}+|\.\.\.|\S")
_MAX_TOKENS = 2_000  # aligning takes quadratic time at worst
_INDENT = " " * 14
_WHAT_COUNTS = f"A quotation is {MIN_WORDS} or more words in quotation marks, or a block quote."


class CheckedQuotations(Table):
    """The table that `check_quotes` returns."""

    @classmethod
    def of(cls, rows: Sequence[QuotationRow]) -> CheckedQuotations:
        return cls(rows, columns=list(QuotationRow._fields))

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        suits = has_only(self, QuotationRow._fields) and self["status"].isin(STATUSES).all()
        return _QuotationsView(self, shown) if suits else None


class VerificationWithQuotations(UncitedTable):
    """The table that `verify(quotes=True)` returns: the rows of hashes, then of quotations."""

    _metadata = ["_hashes"]  # noqa: RUF012
    _hashes: Verification | None = None

    @classmethod
    def of(cls, hashes: pd.DataFrame, rows: Sequence[QuotationRow]) -> VerificationWithQuotations:
        records = [*hashes.to_dict("records"), *(row._asdict() for row in rows)]
        table = cls(records, columns=[*hashes.columns, "quotation", "nearest"])
        # pandas would take a frame that is assigned in the usual way for a column.
        object.__setattr__(table, "_hashes", hashes)
        return table

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        hashes = self._hashes
        if hashes is None or not has_only(self, (*hashes.columns, "quotation", "nearest")):
            return None
        is_quotation = self["status"].isin(STATUSES)
        if not self.index[~is_quotation].isin(hashes.index).all():
            return None
        hashes = hashes.loc[self.index[~is_quotation]]
        if hashes["status"].tolist() != self.loc[~is_quotation, "status"].tolist():
            return None
        if not (view := hashes._view(shown)):
            return None
        quotations = _QuotationsView(self[is_quotation], shown)
        are_sound = bool(hashes["status"].isin(("ok", "withheld")).all())
        return _BothViews(view, quotations, are_sound)

    def __getstate__(self) -> dict[str, object]:
        # A pickle must not name the class of `_hashes`.
        return Table(self).__getstate__()  # type: ignore[return-value]


class _QuotationsView:
    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        self.records = records_of(frame, shown)
        self.counts = Counter(frame["status"].tolist())
        self.total = len(frame)
        self.faults = sum(self.counts[status] for status in FAULTS)

    def verdict(self) -> tuple[str, str]:
        if not self.total:
            return "No quotation", f"was found, so none was checked. {_WHAT_COUNTS}"
        tally = [f"{self.counts[one]:,} {one}" for one in STATUSES[::-1] if self.counts[one]]
        among = f"among {count(self.total, 'quotation')}: {', '.join(tally)}."
        return count(self.faults, "fault") if self.faults else "No fault", among

    def plain(self) -> str:
        lines = []
        for record in self.records:
            first, *rest = wrapped([f"“{record['quotation']}”"])
            lines += [f"{record['status']:<14}{first}", *(_INDENT + line for line in rest)]
            source = "".join(
                f"[-{words}-]" if kind == "differs" else words for kind, words in _runs(record)[1]
            )
            details = [source and f"Source: {source}", record["where"], record["hash"]]
            lines += [*wrapped(filter(None, details), _INDENT), ""]
        return "\n".join([*lines, *self._notes(), " ".join(self.verdict())])

    def html(self) -> Markup:
        verdict, rest = self.verdict()
        lead = markup.badge(verdict) if self.faults or not self.total else markup.bold(verdict)
        listing = markup.frame_table(["Status", "Quotation", "Hash"], self.records, _cells)
        summary = markup.line(markup.join([lead, rest], " "), "margin-bottom:4px")
        return summary + listing + markup.join(map(markup.note, self._notes()))

    def _notes(self) -> list[str]:
        shown = len(self.records)
        return [f"{extent(shown, self.total, 'quotation')}."] if shown < self.total else []


class _BothViews(NamedTuple):
    hashes: View
    quotations: _QuotationsView
    hashes_are_sound: bool

    def plain(self) -> str:
        """In a terminal the last line is the one that is read, so a fault goes there."""
        views = [self.hashes.plain(), self.quotations.plain()]
        return "\n\n".join(views if self.hashes_are_sound else views[::-1])

    def html(self) -> Markup:
        if not self.hashes_are_sound:
            return self.hashes.html() + self.quotations.html()
        hashes = self.hashes.html()
        # Their "No fault" must not catch the eye beside a quotation that failed.
        is_folded = self.quotations.faults
        return self.quotations.html() + (markup.folded("Hashes", hashes) if is_folded else hashes)


_Runs = list[tuple[str, str]]  # each is "same", "differs" or "around", with its words


def _runs(record: ShownRow) -> tuple[_Runs, _Runs]:
    """Cut the quotation and its source where they part."""
    quotation, source = one_line(str(record["quotation"])), one_line(str(record["nearest"] or ""))
    ours, theirs = list(_TOKEN.finditer(quotation)), list(_TOKEN.finditer(source))
    blocks = []
    if len(ours) + len(theirs) <= _MAX_TOKENS:
        quoted, said = ([fold(token[0]) for token in tokens] for tokens in (ours, theirs))
        blocks = SequenceMatcher(None, quoted, said, autojunk=False).get_matching_blocks()[:-1]
    # A lone word or stop that recurs far from the rest is chance.
    while len(blocks) > 1 and blocks[0].size == 1 and blocks[1].b - blocks[0].b > 6:
        del blocks[0]
    while len(blocks) > 1 and blocks[-1].size == 1 and blocks[-1].b - sum(blocks[-2][1:]) > 6:
        del blocks[-1]
    edge = "differs" if blocks and record["status"] != "exact" else "around"
    return (
        _cut(quotation, [(ours[a].start(), ours[a + n - 1].end()) for a, _, n in blocks], edge),
        _cut(
            source, [(theirs[b].start(), theirs[b + n - 1].end()) for _, b, n in blocks], "around"
        ),
    )


def _cut(text: str, same: list[tuple[int, int]], edge: str) -> _Runs:
    runs, done = [], 0
    for start, end in [*same, (len(text), len(text))]:
        between = text[done:start]
        lead, words, trail = between.partition(between.strip() or "\n")
        kind = "differs" if done and start < end else edge
        runs += [("around", lead), (kind, words), ("around", trail), ("same", text[start:end])]
        done = end
    return [run for run in runs if run[1]]


def _cells(record: ShownRow) -> list[str]:
    ours, theirs = _runs(record)
    quotation = markup.join(
        markup.changed(words, is_added=True) if kind == "differs" else words for kind, words in ours
    )
    source = markup.join(_source_words(kind, words) for kind, words in theirs)
    rule = "border-left:2px solid #999;padding-left:8px;margin:3px 0"
    parts = [
        markup.line("“" + markup.isolated(quotation) + "”"),
        markup.line(source and markup.isolated(source), rule),
        markup.line(markup.dim(markup.text(record["where"])), "font-size:12px"),
    ]
    status = record["status"]
    return [
        markup.badge(status) if status in FAULTS else markup.text(status),
        markup.line(markup.join(parts), markup.WRAPPED),
        markup.short_hash(record["hash"]) if record["hash"] else "",
    ]


def _source_words(kind: str, words: str) -> Markup:
    if kind == "differs":
        return markup.changed(words, is_added=False)
    return markup.bold(words) if kind == "same" else markup.dim(words)
