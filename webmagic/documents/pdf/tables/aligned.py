"""Read a table whose cells are kept apart by alignment, with few rules or none."""

from __future__ import annotations

import re
from functools import partial
from itertools import pairwise, product
from math import inf

from webmagic.documents.pdf.content.geometry import Line, Rule, Word
from webmagic.documents.pdf.content.lines import merged
from webmagic.documents.pdf.tables.columns import (
    Cell,
    Column,
    Row,
    columns_of,
    divided,
    is_datum,
    is_figure,
    is_measurement,
    phrase_rows,
    span_of,
)
from webmagic.documents.pdf.tables.drawing_order import are_two_values, rows_as_drawn

_DEEPEST_HEADER = 12  # lines
_UNFINISHED = re.compile(r"(?:[-,/&]|\b(?:and|or|of|the|in|for|to|with|by|on|a|per))$")


def aligned_rows(
    words: list[Word], horizontal: list[Rule], vertical: list[Rule]
) -> list[list[str]]:
    lines = phrase_rows(words, vertical)
    columns = columns_of(lines)
    if len(columns) < 2 or len(lines) < 2:
        return []
    rows = [_cells(line, columns) for line in lines]
    between = [
        [rule for rule in horizontal if above[0].baseline < rule.at < below[0].baseline - 2]
        for above, below in pairwise(lines)
    ]
    left, right = columns[0].left, columns[-1].right
    widths = [sum(max(0, min(r.end, right) - max(r.start, left)) for r in each) for each in between]
    ruled = [False, *(width > 0.88 * (right - left) for width in widths)]
    depth = _header_depth(rows, ruled)
    head = _header_rows(rows[:depth], between, columns, vertical)
    body = rows_as_drawn(rows[depth:], partial(_runs_on, columns, horizontal))
    body = body or _body(rows[depth:], ruled[depth:], columns)
    return head + [_texts(row, len(columns)) for row in body]


def _cells(line: list[Line], columns: list[Column]) -> Row:
    row: Row = []
    for phrase in (part for whole in line for part in divided(whole, columns)):
        first, last = span_of(phrase, columns)
        if row and last <= row[-1].last:
            row[-1].lines = [merged([*row[-1].lines, phrase])]
        else:
            row.append(Cell(max(first, row[-1].last + 1) if row else first, last, [phrase]))
    return row


def _has_values(row: Row) -> bool:
    return any(cell.first and is_figure(cell.lines[0].text) for cell in row)


def _header_depth(rows: list[Row], ruled: list[bool]) -> int:
    """The header ends at the last rule above the data, or else where the data starts."""
    measured = [at for at, row in enumerate(rows) if any(is_measurement(c.text) for c in row[1:])]
    rules = [at for at, is_ruled in enumerate(ruled[:_DEEPEST_HEADER]) if is_ruled]
    if not measured or measured[0] > _DEEPEST_HEADER:
        return rules[0] if rules and rules[0] < min(6, len(rows) - 1) else 1
    if rules and measured[0] < rules[0] < len(rows) - 1:
        return (
            rules[0] if rules[0] == 1 or not any(map(_is_data, rows[: rules[0]])) else measured[0]
        )
    data = next((at for at in measured if not rows[at][0].first or _is_data(rows[at])), measured[0])
    above = [at for at in rules if at <= data]
    depth = above[-1] if above else measured[0]
    least = above[0] if above else 1
    while depth > least and len(rows[depth - 1]) == 1 and rows[depth - 1][0].first == 0:
        depth -= 1  # the name of the first group of rows
    return depth


def _is_data(row: Row) -> bool:
    return sum(is_datum(cell.text) for cell in row) > 0.6 * len(row)


def _body(lines: list[Row], ruled: list[bool], columns: list[Column]) -> list[Row]:
    """Join the lines that make one row, by their rules, spacing and wording."""
    full = sum(len(line) > 1 and line[0].first == 0 for line in lines)
    by_rules = sum(ruled[1:]) >= max(2, 0.6 * sum(map(_has_values, lines)), 0.3 * full)
    steps = [b[0].lines[0].baseline - a[0].lines[0].baseline for a, b in pairwise(lines)]
    rows: list[Row] = []
    for at, line in enumerate(lines):
        if rows and not ruled[at] and _continues(rows[-1], line, by_rules, steps[at - 1], columns):
            for cell in line:
                above = next(
                    (c for c in rows[-1] if c.first <= cell.last and cell.first <= c.last), None
                )
                if above:
                    above.lines += cell.lines
                else:
                    rows[-1].append(cell)
            rows[-1].sort(key=lambda cell: cell.first)
        else:
            rows.append(line)
    return rows


def _continues(row: Row, line: Row, by_rules: bool, step: float, columns: list[Column]) -> bool:
    taken = {cell.first for cell in row if is_figure(cell.lines[-1].text)}
    if any(cell.first in taken and is_figure(cell.text) for cell in line):
        return False
    first = line[0].lines[0]
    if by_rules or step < 0.85 * first.size:
        return True
    if step > 1.6 * first.size:
        return False
    pairs = [(above, cell) for above in row for cell in line if above.first == cell.first]
    if len(pairs) > 1 and any(_had_room(above, cell, columns) for above, cell in pairs):
        return False
    if line[0].first:
        ends_words = len(pairs) == len(line) == 1 and len(pairs[0][0].lines[-1].words) > 3
        return ends_words or not _has_values(line) or not _has_values(row)
    if row[0].first:
        return False
    if _has_values(row) and _has_values(line):
        return False
    if len(row) > 1 and len(line) > 1 and not _UNFINISHED.search(row[0].text):
        return all(cell.text[0].islower() for cell in line) and not row[0].text[0].islower()
    return _label_goes_on(row[0], line[0], columns, is_alone=len(line) == 1)


def _runs_on(columns: list[Column], rules: list[Rule], above: Cell, cell: Cell) -> bool:
    """Is a line part of the cell above it, which was drawn just before?"""
    upper, lower = above.lines[-1], cell.lines[0]
    if lower.baseline - upper.baseline > 1.6 * lower.size or any(
        upper.baseline < rule.at < lower.baseline - 2 and rule.start < lower.left < rule.end
        for rule in rules
    ):
        return False
    if above.first:
        return not are_two_values(above, cell)
    return _label_goes_on(above, cell, columns, is_alone=False)


def _label_goes_on(above: Cell, cell: Cell, columns: list[Column], *, is_alone: bool) -> bool:
    label, first = above.lines[-1], cell.lines[0]
    if _UNFINISHED.search(label.text):
        return True
    is_indented = first.left > label.left + 1
    is_wrapped = not _had_room(above, cell, columns) and label.text[-1] != ":"
    if first.text[0].islower() or first.text[0] == "(":
        return is_alone or (not above.text[0].islower() and (is_wrapped or not is_indented))
    return is_wrapped and is_indented and label.words[0].font == first.words[0].font


def _had_room(above: Cell, cell: Cell, columns: list[Column]) -> bool:
    """Would a cell's first word have fitted on the line above?"""
    word = cell.lines[0].words[0]
    return above.lines[-1].right + word.right - word.left <= columns[above.last].right


def _texts(row: Row, width: int) -> list[str]:
    texts = [""] * width
    for cell in row:
        texts[cell.first] = cell.text
    return texts


def _header_rows(
    lines: list[Row], between: list[list[Rule]], columns: list[Column], vertical: list[Rule]
) -> list[list[str]]:
    """Stack the lines of each name, and repeat a name over the columns that it spans.

    `between` has the rules below each line.
    """
    stacks: list[list[Cell]] = [[] for _ in columns]
    for at, line in enumerate(lines):
        below = [rule for rules in between[at : len(lines) - 1] for rule in rules]
        for cell in line:
            if cell.first and at < len(lines) - 1:
                cell.first, cell.last = _span(cell, line, below, columns, vertical)
            above = stacks[cell.first][-1] if stacks[cell.first] else None
            if above and (above.first, above.last) == (cell.first, cell.last):
                above.lines += cell.lines
            else:
                for stack in stacks[cell.first : cell.last + 1]:
                    stack.append(cell)
    return [
        [stack[min(level, len(stack) - 1)].text if stack else "" for stack in stacks]
        for level in range(max(map(len, stacks)))
    ]


def _span(
    cell: Cell, line: Row, below: list[Rule], columns: list[Column], vertical: list[Rule]
) -> tuple[int, int]:
    """Return the columns that a name's rule covers, or else those that it is centred over."""
    name = cell.lines[0]
    low = max((other.last + 1 for other in line if other.last < cell.first), default=1)
    high = min((other.first for other in line if other.first > cell.last), default=len(columns)) - 1
    if rule := next((rule for rule in below if rule.start < _centre(name) < rule.end), None):
        walls = [wall.at for wall in vertical if wall.start < name.baseline - 2 < wall.end]
        start = max([rule.start, *(x for x in walls if x < _centre(name))])
        end = min([rule.end, *(x for x in walls if x > _centre(name))])
        covered = [at for at, column in enumerate(columns) if start < _centre(column) < end]
        if covered and low <= covered[0] <= cell.first and cell.last <= covered[-1] <= high:
            return covered[0], covered[-1]
    own = columns[cell.first]
    is_alone = all(other is cell or not other.first for other in line)
    if cell.first == cell.last and own.left < _centre(name) < own.right:
        is_spaced = low < cell.first and cell.last < high and not is_alone
        if not (is_spaced and rule):
            return cell.first, cell.last
    others = [other.lines[0] for other in line if other is not cell and other.first]
    room = min((abs(_centre(other) - _centre(name)) for other in others), default=inf) + name.size
    spans = [
        (first, last)
        for first, last in product(range(low, cell.first + 1), range(cell.last, high + 1))
        if abs((columns[first].left + columns[last].right) / 2 - _centre(name)) < 1.2 * name.size
        and columns[last].right - columns[first].left < room
    ]
    return max(spans, key=lambda span: span[1] - span[0], default=(cell.first, cell.last))


def _centre(item: Line | Column) -> float:
    return (item.left + item.right) / 2
