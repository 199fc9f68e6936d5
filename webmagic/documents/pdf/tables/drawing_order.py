"""Tell a table's rows from the order in which it was drawn.

Most programs draw a table cell by cell, so each line of a wrapped cell comes before the next cell.
That shows which lines make one row, however the cells are worded and aligned.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from webmagic.documents.pdf.content.geometry import Line
from webmagic.documents.pdf.tables.columns import Cell, Row, is_figure, is_measurement


def rows_as_drawn(lines: list[Row], runs_on: Callable[[Cell, Cell], bool]) -> list[Row] | None:
    """Return None for a table that has no wrapped cell, or was drawn by lines or by columns.

    `runs_on` decides for two lines of which the order says nothing.
    """
    parts = sorted(
        (cell for line in lines for cell in line), key=lambda c: c.lines[0].words[0].index
    )
    stacks: list[list[Cell]] = []
    for part in parts:
        if stacks and _is_under(stacks[-1][-1], part):
            stacks[-1].append(part)
        else:
            stacks.append([part])
    cells: list[Cell] = []
    is_wrapped = False
    for (top, *rest), following in zip(stacks, [*stacks[1:], None], strict=True):
        cells.append(Cell(top.first, top.last, [*top.lines]))
        for part in rest:
            # The drawing goes back up for the next cell, so this line is not yet the next row.
            goes_back = following and _is_below(part.lines[0], following[0].lines[0])
            if goes_back and are_two_values(cells[-1], part):
                return None
            if goes_back or runs_on(cells[-1], part):
                cells[-1].lines += part.lines
            else:
                cells.append(Cell(part.first, part.last, [*part.lines]))
            is_wrapped |= bool(goes_back)
    rows = _rows(cells)
    starts = [row[-1].lines[0] for row in rows]
    goes_down = all(_is_below(lower, upper) for upper, lower in pairwise(starts))
    return rows if is_wrapped and len(rows) > 1 and goes_down else None


def _rows(cells: list[Cell]) -> list[Row]:
    rows: list[Row] = []
    for cell in cells:
        is_beside = rows and cell.first > rows[-1][-1].last
        if is_beside and not all(_is_clear_below(cell, other) for other in rows[-1]):
            rows[-1].append(cell)
        else:
            rows.append([cell])
    return rows


def _is_under(upper: Cell, lower: Cell) -> bool:
    is_aligned = upper.first <= lower.last and lower.first <= upper.last
    return is_aligned and _is_below(lower.lines[0], upper.lines[0])


def _is_below(lower: Line, upper: Line) -> bool:
    return lower.baseline - upper.baseline > 0.3 * lower.size


def _is_clear_below(cell: Cell, other: Cell) -> bool:
    return cell.lines[0].baseline - other.lines[-1].baseline > 0.85 * cell.lines[0].size


def are_two_values(cell: Cell, below: Cell) -> bool:
    """A value may have its range or error beneath it, but not another value."""
    upper, lower = cell.lines[-1].text, below.text
    is_one = lower[0] in "([±" or upper[-1] in "±–-,;("
    return is_figure(upper) and is_measurement(lower) and not is_one
