"""How checked quotations read: each in its source, with whatever differs marked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from markupsafe import Markup

from webmagic.citations.checked_table import CheckedTable
from webmagic.citations.manuscripts.find_quotations import MIN_WORDS
from webmagic.citations.quotations.judge import FAULTS, NOT_FOLLOWED, STATUSES, QuotationRow
from webmagic.frames.views import markup
from webmagic.frames.views.view import (
    HASH,
    Column,
    Line,
    ShownRow,
    Verdict,
    View,
    status,
    tally,
)
from webmagic.text import count, one_line
from webmagic.text.typography import fold_typography
from webmagic.text.words import LETTER

_TOKEN = re.compile(rf"\d+(?:[.,]\d+)+|{LETTER}+|\.\.\.|\S")
_MAX_TOKENS = 2_000  # aligning takes quadratic time at worst
_WHAT_COUNTS = f"A quotation is {MIN_WORDS} or more words in quotation marks, or a block quote."
_ANY_PAGE = "the page that has the words may not be the one that you meant."
_ONLY_A_READER = "Only a reader can tell whether an edit is fair."


class QuotationsView(View):
    layouts = (QuotationRow._fields,)
    margin = indent = 14
    is_spaced = True

    def suits(self) -> bool:
        return super().suits() and bool(self.frame["status"].isin(STATUSES).all())

    def columns(self) -> list[Column]:
        return [
            Column("Status", lambda one: status(one["status"], is_fault=one["status"] in FAULTS)),
            Column("Quotation", _quotation, is_prose=True),
            HASH,
        ]

    def verdict(self) -> Verdict:
        if not (statuses := self.frame["status"].tolist()):
            reason = f"was found, so none was checked. {_WHAT_COUNTS}"
            return Verdict("No quotation", reason, is_fault=True)
        among = f"among {count(len(statuses), 'quotation')}: {tally(statuses, STATUSES[::-1])}."
        if unfollowed := sum(str(one).endswith(NOT_FOLLOWED) for one in self.frame["where"]):
            among += f" The source of {unfollowed:,} was not followed: {_ANY_PAGE}"
        faults = sum(one in FAULTS for one in statuses)
        if not faults and (edited := statuses.count("edited")):
            return Verdict(f"{edited:,} to read", f"{among} {_ONLY_A_READER}")
        return Verdict(count(faults, "fault") if faults else "No fault", among, bool(faults))

    def notes(self) -> list[str]:
        return [f"{self.extent('quotation')}."] if self.shown < len(self.frame) else []


class CheckedQuotations(CheckedTable):
    """The table that `check_quotes` returns."""

    _views = (QuotationsView,)

    @classmethod
    def of(cls, rows: Sequence[QuotationRow]) -> CheckedQuotations:
        return cls(rows, columns=list(QuotationRow._fields))


_Runs = list[tuple[str, str]]  # each is "same", "differs" or "around", with its words


def _runs(record: ShownRow) -> tuple[_Runs, _Runs]:
    """Cut the quotation and its source where they part."""
    quotation, source = one_line(str(record["quotation"])), one_line(str(record["nearest"] or ""))
    ours, theirs = list(_TOKEN.finditer(quotation)), list(_TOKEN.finditer(source))
    blocks = []
    if len(ours) + len(theirs) <= _MAX_TOKENS:
        quoted, said = (
            [fold_typography(token[0]) for token in tokens] for tokens in (ours, theirs)
        )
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


def _quotation(record: ShownRow) -> list[Line]:
    ours, theirs = _runs(record)
    # Red, as in the source: green would seem to approve of words that the source lacks.
    marked = (
        markup.changed(words, is_added=False) if kind == "differs" else words
        for kind, words in ours
    )
    drawn = "“" + markup.isolated(markup.join(marked)) + "”"
    source = "".join(f"[-{words}-]" if kind == "differs" else words for kind, words in theirs)
    where = markup.line(markup.dim(markup.text(record["where"])), "font-size:12px")
    return [
        Line(f"“{record['quotation']}”", lambda _: drawn, "title", wraps=True),
        Line(source and f"Source: {source}", lambda _: _drawn_source(theirs), wraps=True),
        Line(str(record["where"] or ""), lambda _: where, wraps=True),
    ]


def _drawn_source(runs: _Runs) -> Markup:
    source = markup.join(_source_words(kind, words) for kind, words in runs)
    rule = "border-left:2px solid #999;padding-left:8px;margin:3px 0"
    return markup.line(source and markup.isolated(source), rule)


def _source_words(kind: str, words: str) -> Markup:
    if kind == "differs":
        return markup.changed(words, is_added=False)
    return markup.bold(words) if kind == "same" else markup.dim(words)
