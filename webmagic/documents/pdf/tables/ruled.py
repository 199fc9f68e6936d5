"""Join drawn strokes into rules and frames, and read a table whose cells they enclose."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from webmagic.documents.pdf.content.geometry import Box, Line, Rule, Word
from webmagic.documents.pdf.content.lines import is_level, phrases_of, rows_of, text_of
from webmagic.documents.pdf.tables.columns import is_figure

Slot = tuple[int, int]  # a row and a column
_MOST_SLOTS = 20_000
NEAR = 3.0  # points within which two strokes are one rule, or meet
_MOST_RULES = 2_000  # in each direction; a page with more is a drawing


class Frame(NamedTuple):
    """Rules that are connected to each other."""

    box: Box
    horizontal: list[Rule]
    vertical: list[Rule]


def joined(strokes: Iterable[Rule]) -> list[Rule]:
    """Make one rule of a double line, a thin box's two edges, or a line drawn cell by cell."""
    levels: list[list[Rule]] = []
    for stroke in sorted(strokes):
        if levels and stroke.at - levels[-1][0].at <= NEAR:
            levels[-1].append(stroke)
        else:
            levels.append([stroke])
    rules = []
    for level in levels:
        at = (level[0].at + level[-1].at) / 2
        (start, end), *rest = sorted(stroke[1:] for stroke in level)
        for next_start, next_end in rest:
            if next_start > end + NEAR:
                rules.append(Rule(at, start, end))
                start = next_start
            end = max(end, next_end)
        rules.append(Rule(at, start, end))
    rules = [rule for rule in rules if rule.end - rule.start > 2 * NEAR]
    return rules if len(rules) <= _MOST_RULES else []


def frames(horizontal: list[Rule], vertical: list[Rule]) -> list[Frame]:
    if not horizontal or not vertical:
        return []
    y, left, right = np.array(horizontal).T[:, :, None]
    x, top, bottom = np.array(vertical).T[:, None, :]
    meets = (left - NEAR <= x) & (x <= right + NEAR) & (top - NEAR <= y) & (y <= bottom + NEAR)
    unseen = meets.any(axis=1)
    found = []
    while unseen.any():
        rows = np.arange(len(horizontal)) == unseen.argmax()
        while (reached := meets[:, meets[rows].any(axis=0)].any(axis=1)).sum() > rows.sum():
            rows = reached
        unseen &= ~rows
        across = [horizontal[at] for at in np.flatnonzero(rows)]
        down = [vertical[at] for at in np.flatnonzero(meets[rows].any(axis=0))]
        box = Box(
            min(rule.start for rule in across),
            min(rule.start for rule in down),
            max(rule.end for rule in across),
            max(rule.end for rule in down),
        )
        found.append(Frame(box, across, down))
    return found


def _positions(values: Iterable[float]) -> list[float]:
    """Sort, and drop each that leaves no room for text after the one before it."""
    kept: list[float] = []
    for value in sorted(values):
        if not kept or value - kept[-1] > 1.5 * NEAR:
            kept.append(value)
    return kept


class RuledGrid:
    """The cells that one frame's rules enclose, and the words in each."""

    def __init__(self, frame: Frame, words: list[Word]) -> None:
        box = frame.box
        self.xs = _positions([box.left, box.right, *(rule.at for rule in frame.vertical)])
        self.ys = _positions([box.top, box.bottom, *(rule.at for rule in frame.horizontal)])
        self.height, self.width = len(self.ys) - 1, len(self.xs) - 1
        self.cell_at: dict[Slot, Slot] = {}  # each slot's cell, named by its first slot
        self.words: defaultdict[Slot, list[Word]] = defaultdict(list)
        if not 0 < self.height * self.width <= _MOST_SLOTS:
            return
        walls, floors = (
            _drawn(frame.vertical, self.xs, self.ys),
            _drawn(frame.horizontal, self.ys, self.xs),
        )
        for row in range(self.height):
            for column in range(self.width):
                if (row, column) not in self.cell_at:
                    self._add_cell(row, column, walls, floors)
        for word in words:
            row = bisect(self.ys, (word.top + word.bottom) / 2, 1, self.height) - 1
            column = bisect(self.xs, (word.left + word.right) / 2, 1, self.width) - 1
            self.words[self.cell_at[row, column]].append(word)

    @cached_property
    def phrases(self) -> dict[Slot, list[Line]]:
        upright = {cell: [w for w in words if w.upright] for cell, words in self.words.items()}
        return {cell: phrases_of(words, 1.2) for cell, words in upright.items()}

    def _add_cell(self, row: int, column: int, walls: set[Slot], floors: set[Slot]) -> None:
        right, bottom = column + 1, row + 1
        while right < self.width and (right, row) not in walls and (row, right) not in self.cell_at:
            right += 1
        columns = range(column, right)
        while bottom < self.height and not any(
            (bottom, at) in floors or (at > column and (at, bottom) in walls) for at in columns
        ):
            bottom += 1
        self.cell_at |= {(y, x): (row, column) for y in range(row, bottom) for x in columns}

    def rows(self) -> list[list[str]]:
        """Return the texts, without the rows and columns in which no cell starts."""
        texts = {cell: text_of(words) for cell, words in self.words.items()}
        rows = sorted({row for row, _ in texts})
        columns: list[list[Slot | None]] = []
        for at in sorted({column for _, column in texts}):
            column = [cell if (cell := self.cell_at[row, at]) in texts else None for row in rows]
            if columns and _are_one_column(columns[-1], column):
                column = [one or other for one, other in zip(columns.pop(), column, strict=True)]
            columns.append(column)
        grid = []
        for cells in zip(*columns, strict=True):
            row = [texts[cell] if cell else "" for cell in cells]
            is_banner = len(set(cells)) == 1  # a title or a note, across the whole table
            grid.append(row[:1] + [""] * (len(row) - 1) if is_banner else row)
        return grid

    def body(self) -> Box:
        """Return the frame without the title and the notes that it may enclose."""
        rows = sorted({row for row, _ in self.words})
        first, last = min(c for _, c in self.words), max(c for _, c in self.words)
        inner = [row for row in rows if self.cell_at[row, first] != self.cell_at[row, last]] or rows
        top = max((row for row in rows if row < inner[0]), default=-1) + 1
        bottom = min((row for row in rows if row > inner[-1]), default=self.height)
        return Box(self.xs[0], self.ys[top], self.xs[-1], self.ys[bottom])

    def implied_rules(self) -> tuple[list[Rule], list[Rule]]:
        """Return rules that are not drawn, but that wide spaces in the text stand for."""
        horizontal, vertical = [], []
        last_slots = {cell: slot for slot, cell in sorted(self.cell_at.items())}
        breaks: defaultdict[int, list[tuple[int, Line]]] = defaultdict(list)
        for (row, column), phrases in self.phrases.items():
            bottom, right = last_slots[row, column]
            lines = rows_of(phrases)
            if right > column and len(lines) == 1:
                for one, other in pairwise(lines[0]):
                    if between := [x for x in self.xs if one.right < x < other.left]:
                        x = min(between, key=lambda x: abs(2 * x - one.right - other.left))
                        vertical.append(Rule(x, self.ys[row], self.ys[bottom + 1]))
            for number, (line, *_) in enumerate(lines):
                if not number or line.baseline - lines[number - 1][0].baseline > 1.8 * line.size:
                    breaks[row].append((column, line))
        for starts in breaks.values():  # a new label, level with a new paragraph in every column
            columns = {column for column, _ in starts}
            for label in [line for column, line in starts if column == min(columns)][1:]:
                level = {column for column, line in starts if is_level(line, label)}
                if len(columns) > 1 and level == columns:
                    horizontal.append(Rule(label.top - 2, self.xs[0], self.xs[-1]))
        return horizontal, vertical

    def hides_cells(self) -> bool:
        """Do the rules enclose whole runs of figures, which alignment alone keeps apart?"""
        crowded = figures = 0
        for phrases in self.phrases.values():
            count = sum(is_figure(phrase.text) for phrase in phrases)
            figures += count
            if count > 2 or (count == 2 and len(rows_of(phrases)) == 1):
                crowded += count
        return crowded > 0.3 * figures and crowded > 3


def _are_one_column(left: list[Slot | None], right: list[Slot | None]) -> bool:
    """They are if some cells span both, and no row has something different in each."""
    pairs = [(one, other) for one, other in zip(left, right, strict=True) if one and other]
    return bool(pairs) and all(one == other for one, other in pairs)


def _drawn(rules: list[Rule], lines: list[float], crossing: list[float]) -> set[Slot]:
    """Return each (line, interval of `crossing`) along which a rule runs."""
    middles = [(one + other) / 2 for one, other in pairwise(crossing)]
    return {
        (bisect(lines, rule.at + NEAR / 10) - 1, interval)
        for rule in rules
        for interval in range(bisect(middles, rule.start), bisect(middles, rule.end))
    }
