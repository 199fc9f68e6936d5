"""How the result of `changes` reads, with its diffs in colour."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd
from markupsafe import Markup

from webmagic.frames.table import UncitedTable
from webmagic.frames.views.markup import (
    ADDED_TINT,
    REMOVED_TINT,
    WRAPPED,
    badge,
    bold,
    changed,
    dim,
    frame_table,
    isolated,
    join,
    line,
    link,
    note,
    text,
)
from webmagic.frames.views.row_limits import unfolded_rows
from webmagic.frames.views.static_view import has_only
from webmagic.frames.views.view import SHOWN_ROWS, ShownRow, View, records_of
from webmagic.text import count, one_line
from webmagic.text.diff import ADDED, REMOVED, word_diff

COLUMNS = ("url", "change", "diff")
SEARCH_COLUMNS = (*COLUMNS, "query", "provider")

REDIRECTS = ("It now redirects to", "It no longer redirects to")

_CHANGES = ("new", "changed", "moved", "gone", "unreachable", "skipped", "same")
_SHOWN_LINES = 24
_CONTEXT = 160  # characters on each side of an edit
_LONGEST_LINE = 1200
# Translucent, so that the theme's own text colour reads on them, light or dark.
_TINTS = {REMOVED: REMOVED_TINT, ADDED: ADDED_TINT}
_TERMINAL = {REMOVED: "\x1b[31m", ADDED: "\x1b[32m"}


class Changes(UncitedTable):
    """The table that `changes` returns."""

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        suits = has_only(self, COLUMNS, SEARCH_COLUMNS) and self["change"].isin(_CHANGES).all()
        return ChangesView(self, shown) if suits else None


class ChangesView:
    """A count of each kind of change, and the rows with their diffs."""

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        # A result that several searches list is counted once. An empty search has no URL.
        repeated = frame.duplicated(["url", "change"]) & frame["url"].notna()
        self.counts = Counter(frame["change"][~repeated].tolist())
        self.whole = shown >= len(frame)
        # When not all rows fit, the one that differs must not be the one left out.
        worth_showing = frame if self.whole else frame[_is_notable(frame)]
        self.records = records_of(worth_showing, shown)
        self.unlisted = len(worth_showing) - len(self.records)

    def summary(self) -> str:
        tally = [f"{self.counts[one]:,} {one}" for one in _CHANGES if self.counts[one]]
        return f"{', '.join(tally)}." if tally else "Nothing to compare."

    def remark(self) -> str:
        if self.unlisted:
            return f"The table has {count(self.unlisted, 'more row')} that differ, and the rest."
        return "" if self.whole else "Rows that are the same are not listed."

    def plain(self, *, coloured: bool = False) -> str:
        lines = []
        for heading, records in self._groups():
            lines += [one_line(heading)] * bool(heading)
            for record in records:
                lines.append(f"{record['change']:<12}{one_line(str(record['url'] or ''))}")
                for part in map(one_line, _lines(record, None if self.whole else _SHOWN_LINES)):
                    colour = _TERMINAL.get(part[:2]) if coloured else None
                    lines.append(f"    {colour}{part}\x1b[0m" if colour else f"    {part}")
        return "\n".join([*lines, *[""] * bool(lines), f"{self.summary()} {self.remark()}".strip()])

    def html(self) -> Markup:
        records = self.records
        if len(records) > unfolded_rows():  # nor may the one that differs be folded away
            records = sorted(records, key=lambda one: (one["change"] == "same", not one["diff"]))
        listing = frame_table(["Change", "Page"], records, _cells, _group)
        return line(bold(self.summary()), "margin-bottom:4px") + listing + note(self.remark())

    def _groups(self) -> Iterator[tuple[str, Iterator[ShownRow]]]:
        return groupby(self.records, _group)


def _is_notable(frame: pd.DataFrame) -> pd.Series:
    return (frame["change"] != "same") | frame["diff"].astype(str).str.startswith(REDIRECTS)


def _group(record: ShownRow) -> str:
    return f"{record['query']} · {record['provider']}" if record.get("query") else ""


def _lines(record: ShownRow, most: int | None) -> list[str]:
    lines = str(record["diff"]).split("\n") if record["diff"] else []
    if most is None or len(lines) <= most:
        return lines
    # Keep both ends, or a rewritten page would show only what went.
    half = most // 2
    gap = f"… {count(len(lines) - most, 'more line')} in the diff column …"
    return [*lines[:half], gap, *lines[-half:]]


def _cells(record: ShownRow) -> list[Markup]:
    url, change = str(record["url"] or ""), record["change"]
    page = line(link(url, text(url, 120))) + join(_diff_html(_lines(record, _SHOWN_LINES)))
    label = badge(change) if change in ("gone", "unreachable") else bold(change)
    return [dim(change) if change == "same" else label, line(page, WRAPPED)]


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
    return changed(words, is_added=mark == ADDED)


def _marked(mark: str, content: Markup) -> Markup:
    style = f"background-color:{_TINTS[mark].format(0.15)};padding:2px 6px;margin-top:2px"
    sign = "−" if mark == REMOVED else "+"
    return line(bold(sign) + " " + isolated(content), style)
