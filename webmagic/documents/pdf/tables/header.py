"""Name the columns of a table whose cells are not drawn."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

from webmagic.documents.pdf.geometry import Line, Rule
from webmagic.documents.pdf.tables.cells import Cell, Row
from webmagic.documents.pdf.tables.columns import Column


def header_rows(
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
    whole = Column(columns[low].left, columns[high].right)
    is_central = abs(_centre(whole) - _centre(name)) < 0.08 * (whole.right - whole.left)
    if is_alone and is_central and (rule or cell.first < cell.last):
        return low, high
    if cell.first == cell.last and own.left < _centre(name) < own.right:
        is_spaced = low < cell.first and cell.last < high and not is_alone
        if not (is_spaced and rule):
            return cell.first, cell.last
    others = [other.lines[0] for other in line if other is not cell and other.first]
    room = min((abs(_centre(other) - _centre(name)) for other in others), default=inf) + name.size
    spans = [
        (first, last)
        for first, last in _spans_around(cell, low, high)
        if abs((columns[first].left + columns[last].right) / 2 - _centre(name)) < 1.2 * name.size
        and columns[last].right - columns[first].left < room
    ]
    return max(spans, key=lambda span: span[1] - span[0], default=(cell.first, cell.last))


def _spans_around(cell: Cell, low: int, high: int) -> Iterator[tuple[int, int]]:
    return ((a, b) for a in range(low, cell.first + 1) for b in range(cell.last, high + 1))


def _centre(item: Line | Column) -> float:
    return (item.left + item.right) / 2
