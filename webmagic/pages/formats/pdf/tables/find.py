"""Decide which of a page's words are in tables."""

from __future__ import annotations

from collections.abc import Iterator

from webmagic.pages.formats.pdf.layout import Layout
from webmagic.pages.formats.pdf.model import Box, Rule, Table, Word
from webmagic.pages.formats.pdf.tables import extent
from webmagic.pages.formats.pdf.tables.aligned import aligned_rows
from webmagic.pages.formats.pdf.tables.columns import phrase_rows
from webmagic.pages.formats.pdf.tables.ruled import RuledGrid
from webmagic.pages.formats.pdf.tables.rules import Frame, frames, joined


def find_tables(words: list[Word], layout: Layout) -> tuple[list[Table], list[Word]]:
    """Return the tables, and the words that are in none. The surest evidence is tried first."""
    horizontal, vertical = joined(layout.horizontal), joined(layout.vertical)
    tables = []
    for frame in sorted(frames(horizontal, vertical), key=_area):
        if table := _framed(frame, [word for word in words if frame.box.holds(word)], layout):
            tables.append(table)
            words = [word for word in words if not frame.box.holds(word)]
    rows = phrase_rows([word for word in words if word.upright], vertical)
    for seed in list(_seeds(rows, horizontal, layout)):
        if not (box := extent.grown(rows, seed, horizontal)):
            continue
        inside = [word for word in words if word.upright and box.holds(word)]
        cells = aligned_rows(inside, horizontal, vertical)
        if _is_table(cells) and not _is_chart(box, layout):
            tables.append(Table(cells, box))
            words = [word for word in words if not (word.upright and box.holds(word))]
            rows = [rest for row in rows if (rest := [p for p in row if not box.holds(p)])]
    return tables, words


def _area(frame: Frame) -> float:
    return (frame.box.right - frame.box.left) * (frame.box.bottom - frame.box.top)


def _framed(frame: Frame, words: list[Word], layout: Layout) -> Table | None:
    if len(words) < 4 or _is_chart(frame.box, layout):
        return None
    grid = RuledGrid(frame, words)
    if not _is_table(rows := grid.rows()):
        return None
    if grid.hides_cells():
        rows = aligned_rows(words, frame.horizontal, frame.vertical)
    return Table(rows, frame.box) if _is_table(rows) else None


def _seeds(rows: extent.Rows, horizontal: list[Rule], layout: Layout) -> Iterator[Box]:
    yield from extent.between_rules(rows, horizontal)
    for box in (*extent.runs_of_figures(rows), *layout.tables):
        if trimmed := extent.without_prose(rows, box):
            yield trimmed


def _is_chart(box: Box, layout: Layout) -> bool:
    return sum(map(box.holds, layout.drawings)) > 3


def _is_table(rows: list[list[str]]) -> bool:
    filled = sum(bool(cell) for row in rows for cell in row)
    full_rows = sum(len(set(row) - {""}) > 1 for row in rows)
    return full_rows >= 2 and filled > 0.3 * len(rows) * len(rows[0])
