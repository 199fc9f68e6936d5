"""Read a table whose cells are kept apart by alignment, with few rules or none."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from webmagic.pages.formats.pdf.lines import merged
from webmagic.pages.formats.pdf.model import Line, Rule, Word
from webmagic.pages.formats.pdf.tables.cells import is_figure, is_measurement
from webmagic.pages.formats.pdf.tables.columns import Column, columns_of, phrase_rows, span_of

_UNFINISHED = re.compile(r"(?:[-,/&]|\b(?:and|or|of|the|in|for|to|with|by|on|a|per))$")


@dataclass(eq=False)
class _Cell:
    first: int  # column
    last: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


Row = list[_Cell]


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
    width = columns[-1].right - columns[0].left
    ruled = [False, *(sum(r.end - r.start for r in rules) > 0.85 * width for rules in between)]
    depth = _header_depth(rows, ruled)
    head = _header(rows[:depth], between, columns, vertical)
    body = _body(rows[depth:], ruled[depth:], columns)
    return head + [_texts(row, len(columns)) for row in body]


def _cells(line: list[Line], columns: list[Column]) -> Row:
    row: Row = []
    for phrase in line:
        first, last = span_of(phrase, columns)
        if row and first <= row[-1].last:
            if last > row[-1].last:
                first = row[-1].last + 1
            else:
                row[-1].lines = [merged([*row[-1].lines, phrase])]
                continue
        row.append(_Cell(first, last, [phrase]))
    return row


def _has_values(row: Row) -> bool:
    return any(cell.first and is_figure(cell.lines[0].text) for cell in row)


def _header_depth(rows: list[Row], ruled: list[bool]) -> int:
    """The header ends at the last rule above the data, or else where the data starts."""
    data = next(
        (
            at
            for at, row in enumerate(rows)
            if row[0].first == 0 and any(is_measurement(cell.text) for cell in row[1:])
            if not (any(ruled[at + 1 : at + 3]) and not any(ruled[: at + 1]) and at < 5)
            or (sum(ruled) > len(rows) / 2 and at)
        ),
        None,
    )
    rules = [at for at, is_ruled in enumerate(ruled[: 8 if data is None else data + 1]) if is_ruled]
    if data is None or data > 10:
        return rules[0] if rules and rules[0] < min(6, len(rows) - 1) else 1
    depth = rules[-1] if rules else data
    while depth > 1 and len(rows[depth - 1]) == 1 and rows[depth - 1][0].first == 0:
        if rules and depth == rules[0]:
            break
        depth -= 1  # the name of the first group of rows
    return depth


def _header(
    rows: list[Row], between: list[list[Rule]], columns: list[Column], vertical: list[Rule]
) -> list[list[str]]:
    """Stack the lines of each column's name, and repeat a name over the columns that it spans."""
    stacks: list[list[_Cell]] = [[] for _ in columns]
    for at, row in enumerate(rows):
        for cell in row:
            if at < len(rows) - 1:
                _widen(
                    cell,
                    row,
                    [r for rules in between[at : len(rows) - 1] for r in rules],
                    columns,
                    vertical,
                )
            above = stacks[cell.first][-1] if stacks[cell.first] else None
            if above and (above.first, above.last) == (cell.first, cell.last):
                above.lines += cell.lines
            else:
                for stack in stacks[cell.first : cell.last + 1]:
                    stack.append(cell)
    depth = max(map(len, stacks))
    return [
        [stack[min(level, len(stack) - 1)].text if stack else "" for stack in stacks]
        for level in range(depth)
    ]


def _widen(
    cell: _Cell, row: Row, below: list[Rule], columns: list[Column], vertical: list[Rule]
) -> None:
    """Give a name all the columns that its rule covers, or that it is centred over."""
    line = cell.lines[0]
    centre = (line.left + line.right) / 2
    others = [other for other in row if other is not cell]
    low = max(
        (other.last + 1 for other in others if other.last < cell.first), default=min(1, cell.first)
    )
    high = min(
        (other.first - 1 for other in others if other.first > cell.last), default=len(columns) - 1
    )
    if cell.first == 0:
        return
    walls = [rule.at for rule in vertical if rule.start < line.baseline - 2 < rule.end]
    rule = next((rule for rule in below if rule.start < centre < rule.end), None)
    if rule or walls:
        start = max([x for x in walls if x < centre] + [rule.start if rule else -1e9])
        end = min([x for x in walls if x > centre] + [rule.end if rule else 1e9])
        covered = [at for at, c in enumerate(columns) if start < (c.left + c.right) / 2 < end]
        if (
            rule
            and covered
            and low <= covered[0] <= cell.first
            and cell.last <= covered[-1] <= high
        ):
            cell.first, cell.last = covered[0], covered[-1]
            return
    if (
        cell.first == cell.last
        and line.left < columns[cell.first].right
        and line.right > columns[cell.first].left
    ):
        return
    spans = [
        (first, last)
        for first in range(low, cell.first + 1)
        for last in range(cell.last, high + 1)
        if abs((columns[first].left + columns[last].right) / 2 - centre) < 1.2 * line.size
        if not any(
            columns[first].left < o.lines[0].left and o.lines[0].left - columns[last].right < 0
            for o in others
        )
    ]
    if spans:
        gaps = [abs((o.lines[0].left + o.lines[0].right) / 2 - centre) for o in others if o.first]
        fitting = [
            s
            for s in spans
            if columns[s[1]].right - columns[s[0]].left < min(gaps, default=1e9) + line.size
        ]
        cell.first, cell.last = max(fitting or spans[:1], key=lambda span: span[1] - span[0])


def _body(lines: list[Row], ruled: list[bool], columns: list[Column]) -> list[Row]:
    """Join the lines that make one row."""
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
    if line[0].first:
        return not _has_values(line) or not _has_values(row)
    if row[0].first:
        return False
    label = row[0].lines[-1]
    if _has_values(row) and _has_values(line):
        return False
    if _UNFINISHED.search(label.text):
        return True
    if len(row) > 1 and len(line) > 1:
        return all(cell.text[0].islower() for cell in line) and not row[0].text[0].islower()
    if first.text[0].islower() or first.text[0] == "(":
        return not row[0].text[0].islower() or len(line) == 1
    word = first.words[0]
    wrapped = label.right + word.right - word.left > columns[0].right and label.text[-1] != ":"
    return wrapped and first.left > label.left + 1 and label.words[0].font == word.font


def _texts(row: Row, width: int) -> list[str]:
    texts = [""] * width
    for cell in row:
        texts[cell.first] = cell.text
    return texts
