"""Tell data tables from layout tables, and lay their cells out as a browser would."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import TypeAlias

from webmagic.documents.html.dom.document import (
    Container,
    HtmlCell,
    HtmlRow,
    HtmlTable,
    SegmentedPage,
)

Line: TypeAlias = Sequence[HtmlCell | None]  # a row as it is laid out
Grid: TypeAlias = list[Line]

_SPAN = re.compile(r"\s*\+?(\d{1,5})")
_LAYOUT_CLASS = re.compile(r"navbox-|highlighttable|lntable|wp-calendar")
_SLOTS_PER_CELL = 50  # spans and ragged rows may enlarge a table this much, and no more


def cell_of(tag: str, attributes: dict[str, str | None], start: int, end: int) -> HtmlCell:
    rowspan = colspan = 1
    if attributes:
        if "rowspan" in attributes and (found := _SPAN.match(attributes["rowspan"] or "")):
            rowspan = int(found[1]) or 65534  # zero reaches to the end of the section
        if "colspan" in attributes and (found := _SPAN.match(attributes["colspan"] or "")):
            colspan = min(int(found[1]), 1000) or 1
    return HtmlCell(start, end, tag == "th", rowspan, colspan)


class OpenTable:
    """A table that the walk is still inside."""

    def __init__(self, attributes: dict[str, str | None]) -> None:
        self.rows: list[HtmlRow] = []
        self.caption: HtmlCell | None = None
        self.declared_layout = attributes.get("role") in ("presentation", "none") or bool(
            _LAYOUT_CLASS.search(attributes.get("class") or "")
        )
        self.levels_inside = 0
        self.most_blocks = 1  # in any cell

    def add(self, tag: str, cell: HtmlCell, blocks: int) -> None:
        if tag == "caption":
            self.caption = cell
        elif self.rows:
            self.rows[-1].cells.append(cell)
            self.most_blocks = max(self.most_blocks, blocks)

    def close(
        self,
        doc: SegmentedPage,
        outer: list[OpenTable],
        first: int,
        first_part: int,
        containers: tuple[Container, ...],
    ) -> None:
        """If this is a data table, replace its blocks, from `first` on, with a single one."""
        if outer:
            outer[-1].levels_inside = max(outer[-1].levels_inside, self.levels_inside + 1)
        if len(doc.blocks) == first or not self._holds_data(doc, first):
            return
        table = HtmlTable(self.rows, self.caption)
        doc.tables.append((first_part, table))
        while doc.wholes and next(reversed(doc.wholes)) >= first:
            doc.wholes.popitem()
        doc.wholes[first] = table
        doc.blocks[first:] = [(first_part, len(doc.parts), (), containers)]
        doc.texts[first:] = [" ".join(doc.texts[first:])]
        doc.linked[first:] = [sum(doc.linked[first:])]
        doc.own_labels[first:] = ["datatable"]
        boxes = bisect_right(doc.ends, first)
        del doc.starts[boxes:], doc.ends[boxes:], doc.labels[boxes:]
        del doc.images[bisect_right(doc.images, first) :]
        for met in (doc.headings, doc.times, doc.authors):
            while met and met[-1][0] >= first:
                met.pop()

    def _holds_data(self, doc: SegmentedPage, first: int) -> bool:
        rows = [row.cells for row in self.rows if row.cells]
        if self.declared_layout or self.levels_inside > 1 or len(rows) < 2:
            return False
        headers = sum(cell.is_header for row in rows for cell in row)
        if headers > 1 or self.caption or self.rows[0].section == "thead":
            return self.most_blocks <= 60
        wide = sum(len(row) > 1 for row in rows)
        if headers and not wide:  # one column under a heading
            return rows[0][0].is_header and self.most_blocks <= 1 and len(rows) > 2
        if self.levels_inside or self.most_blocks > 4 or wide < 2 or 2 * wide < len(rows):
            return False
        lengths = [len(" ".join(text.split())) for text in doc.texts[first:]]
        is_menu = len(rows) < 4 and sum(doc.linked[first:]) >= 0.9 * sum(lengths)
        return not is_menu and len(lengths) > 2 and max(lengths) < 400 + 100 * len(rows)


def lay_out(table: HtmlTable) -> Grid | None:
    """Return equal rows in which a cell fills every slot it spans; None if spans explode it."""
    if len({len(row.cells) for row in table.rows}) == 1 and all(
        cell.rowspan == cell.colspan == 1 for row in table.rows for cell in row.cells
    ):
        return [row.cells for row in table.rows]
    budget = 500 + _SLOTS_PER_CELL * sum(len(row.cells) for row in table.rows)
    grid: list[list[HtmlCell | None]] = []
    hanging: dict[int, tuple[HtmlCell, int]] = {}  # by column: a cell from above, and its last row
    # A lone cell often claims 99 or 999 columns to mean all of them.
    sums = (sum(cell.colspan for cell in row.cells) for row in table.rows if len(row.cells) > 1)
    widest = max(sums, default=1)
    section = None
    width = 0
    for index, row in enumerate(table.rows):
        if row.section_id != section:  # a rowspan ends with its thead or tbody
            section, hanging = row.section_id, {}
        elif hanging:
            hanging = {column: held for column, held in hanging.items() if held[1] >= index}
        line: list[HtmlCell | None] = []
        for cell in row.cells:
            while len(line) in hanging:
                line.append(hanging[len(line)][0])
            across = cell.colspan if cell.colspan < 30 else min(cell.colspan, widest)
            if cell.rowspan > 1:
                held = (cell, index + cell.rowspan - 1)
                hanging.update(dict.fromkeys(range(len(line), len(line) + across), held))
            line += [cell] * across
            if len(line) > budget:
                return None
        if hanging:
            rest = range(len(line), max(hanging) + 1)
            line += [hanging[column][0] if column in hanging else None for column in rest]
        grid.append(line)
        width = max(width, len(line))
        if width * len(grid) > budget:
            return None
    for line in grid:
        line += [None] * (width - len(line))
    # A column in which no cell begins exists only because a colspan overshot.
    begun = {0} | {
        column
        for line in grid
        for column in range(1, width)
        if line[column] is not None and line[column] is not line[column - 1]
    }
    columns = sorted(begun)
    return [line if len(columns) == width else [line[at] for at in columns] for line in grid]


def is_banner(row: Line) -> bool:
    """Whether one cell runs across the whole table: a title, a subheading or a note."""
    return len(row) > 1 and row[0] is not None and row[0] is row[-1]


def split_head(
    table: HtmlTable, grid: Grid, doc: SegmentedPage
) -> tuple[list[HtmlCell | None], Grid, Grid]:
    """Return the banners above the columns' names, the rows of names, and the other rows."""
    rows = [at for at, row in enumerate(table.rows) if row.cells]
    sections = [row.section for row in table.rows]
    rows.sort(key=lambda at: sections[at] == "tfoot")  # a footer may be written before the body
    lines = [grid[at] for at in rows]
    top = 0
    while top < len(lines) - 1 and is_banner(lines[top]):
        top += 1
    bottom = top
    declared = sections[rows[top]] == "thead"
    while bottom < len(lines) - 1 and not is_banner(lines[bottom]):
        if not (sections[rows[bottom]] == "thead" if declared else _names_columns(lines[bottom])):
            break
        # A second row of names refines a first that spans; otherwise it is data set in <th>.
        if bottom > top and not declared and not any(map(_spans, lines[bottom - 1])):
            break
        bottom += 1
    if bottom == top < len(lines) - 1 and _is_bold(lines[top], doc):
        bottom += not _is_bold(lines[top + 1], doc)
    return [line[0] for line in lines[:top]], lines[top:bottom], lines[bottom:]


def _names_columns(line: Line) -> bool:
    filled = [cell for cell in line if cell and (cell.is_header or cell.end > cell.start)]
    if len(line) > 1 and filled == [line[0]]:  # a row's own header, with its values missing
        return False
    return bool(filled) and all(cell.is_header for cell in filled)


def _is_bold(line: Line, doc: SegmentedPage) -> bool:
    """Editors that cannot write <th> set the first row in bold."""
    bold = []
    for cell in filter(None, line):
        is_bold = cell.is_header
        for at in range(cell.start, cell.end):
            mark = doc.marks.get(at)
            if mark is None and doc.parts[at].strip():
                bold.append(is_bold)
                break
            is_bold = is_bold or (isinstance(mark, tuple) and mark[0] == "strong")
    return len(bold) > 1 and all(bold)


def _spans(cell: HtmlCell | None) -> bool:
    return cell is not None and cell.colspan * cell.rowspan > 1
