"""How the result of `changes` reads, with its diffs in colour."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import pandas as pd
from markupsafe import Markup

from webmagic.frames.table import UncitedTable
from webmagic.frames.views import markup
from webmagic.frames.views.markup import bold, dim, join, line, text
from webmagic.frames.views.view import (
    Column,
    Line,
    ShownRow,
    Verdict,
    View,
    records_of,
    tally,
    unfolded_rows,
)
from webmagic.text import count
from webmagic.text.diff import ADDED, REMOVED, word_diff

COLUMNS = ("url", "change", "diff")
SEARCH_COLUMNS = (*COLUMNS, "query", "provider")

REDIRECTS = ("It now redirects to", "It no longer redirects to")

_CHANGES = ("new", "changed", "moved", "gone", "unreachable", "skipped", "same")
_SHOWN_LINES = 24
_CONTEXT = 160  # characters on each side of an edit
_LONGEST_LINE = 1200
# Translucent, so that the theme's own text colour reads on them, light or dark.
_TINTS = {REMOVED: markup.REMOVED_TINT, ADDED: markup.ADDED_TINT}
_TERMINAL = {f"    {REMOVED}": "\x1b[31m", f"    {ADDED}": "\x1b[32m"}


class ChangesView(View):
    """A count of each kind of change, and the rows with their diffs."""

    layouts, margin, indent = (COLUMNS, SEARCH_COLUMNS), 12, 4

    def suits(self) -> bool:
        return super().suits() and bool(self.frame["change"].isin(_CHANGES).all())

    @cached_property
    def records(self) -> list[ShownRow]:
        # When not all rows fit, the one that differs must not be the one left out.
        return records_of(self.frame if self._is_whole else self._notable, self.shown)

    @property
    def _is_whole(self) -> bool:
        return self.shown >= len(self.frame)

    @cached_property
    def _notable(self) -> pd.DataFrame:
        frame = self.frame
        return frame[
            (frame["change"] != "same") | frame["diff"].astype(str).str.startswith(REDIRECTS)
        ]

    def columns(self) -> list[Column]:
        return [Column("Change", _change), Column("Page", self._page, is_prose=True)]

    def _page(self, record: ShownRow) -> list[Line]:
        printed = _lines(record, None if self._is_whole else _SHOWN_LINES)
        return [
            Line(str(record["url"] or ""), lambda url: markup.link(url, text(url, 120)), "title"),
            Line("", lambda _: join(_diff_html(_lines(record, _SHOWN_LINES)))),
            *(Line(one, None) for one in printed),
        ]

    def group(self, record: ShownRow) -> Sequence[str]:
        return (f"{record['query']} · {record['provider']}",) if record.get("query") else ()

    def verdict(self) -> Verdict:
        # A result that several searches list is counted once. An empty search has no URL.
        repeated = self.frame.duplicated(["url", "change"]) & self.frame["url"].notna()
        counts = tally(self.frame["change"][~repeated], _CHANGES)
        return Verdict(f"{counts}." if counts else "Nothing to compare.")

    def notes(self) -> list[str]:
        if self._is_whole:
            return []
        if unlisted := len(self._notable) - len(self.records):
            return [f"The table has {count(unlisted, 'more row')} that differ, and the rest."]
        return ["Rows that are the same are not listed."]

    def drawn_rows(self, records: list[ShownRow]) -> Markup:
        if len(records) > unfolded_rows():  # the one that differs must not be folded away
            records = sorted(records, key=lambda one: (one["change"] == "same", not one["diff"]))
        return super().drawn_rows(records)

    def plain(self, *, coloured: bool = False) -> str:
        lines = super().plain().split("\n")
        colours = (_TERMINAL.get(one[:6]) if coloured else None for one in lines)
        return "\n".join(
            f"    {colour}{one[4:]}\x1b[0m" if colour else one
            for one, colour in zip(lines, colours, strict=True)
        )


class Changes(UncitedTable):
    """The table that `changes` returns."""

    _views = (ChangesView,)


def _change(record: ShownRow) -> Line:
    looks = {"same": dim, "gone": markup.badge, "unreachable": markup.badge}
    return Line(record["change"], looks.get(record["change"], bold), "status")


def _lines(record: ShownRow, most: int | None) -> list[str]:
    lines = str(record["diff"]).split("\n") if record["diff"] else []
    if most is None or len(lines) <= most:
        return lines
    # Keep both ends, or a rewritten page would show only what went.
    half = most // 2
    gap = f"… {count(len(lines) - most, 'more line')} in the diff column …"
    return [*lines[:half], gap, *lines[-half:]]


def _diff_html(lines: Sequence[str]) -> Iterator[Markup]:
    runs = [(mark, [*run]) for mark, run in groupby(lines, lambda one: one[:2])]
    place = 0
    while place < len(runs):
        mark, run = runs[place]
        following, others = runs[place + 1] if place + 1 < len(runs) else ("", [])
        if (mark, following) == (REMOVED, ADDED) and len(run) == len(others):
            for old, new in zip(run, others, strict=True):
                yield from _edited(old[2:], new[2:])
            place += 1
        elif mark in _TINTS:
            yield from (_marked(mark, text(one[2:], _LONGEST_LINE)) for one in run)
        else:
            yield from (line(dim(text(one, _LONGEST_LINE))) for one in run)
        place += 1


def _edited(old: str, new: str) -> Iterator[Markup]:
    """Draw a sentence and its replacement, picking out the words if most of it stayed."""
    runs = word_diff(old, new)
    kept = sum(len(went) for same, went, _ in runs if same)
    for mark, whole, side in ((REMOVED, old, 1), (ADDED, new, 2)):
        if kept * 2 < min(len(old), len(new)) or len(runs) > 200:
            yield _marked(mark, text(whole, _LONGEST_LINE))
        else:
            yield _marked(mark, join(_words(mark, str(run[side]), run[0]) for run in runs))


def _words(mark: str, words: str, same: bool) -> str:
    """Return unchanged words as plain text, with the spaces at their edges, and mark the others."""
    if len(words) > 2 * _CONTEXT + 20:
        words = f"{words[:_CONTEXT]} … {words[-_CONTEXT:]}"
    if same or not words:
        return words
    return markup.changed(words, is_added=mark == ADDED)


def _marked(mark: str, content: Markup) -> Markup:
    style = f"background-color:{_TINTS[mark].format(0.15)};padding:2px 6px;margin-top:2px"
    sign = "−" if mark == REMOVED else "+"
    return line(bold(sign) + " " + markup.isolated(content), style)
