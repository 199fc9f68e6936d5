"""Decide which of a page's words are in tables."""

from __future__ import annotations

import re
from collections.abc import Iterator

from webmagic.documents.pdf.content.geometry import Box, PdfTable, Rule, Word, overlap
from webmagic.documents.pdf.content.layout import Layout
from webmagic.documents.pdf.prose.structure import CAPTION
from webmagic.documents.pdf.tables import extent
from webmagic.documents.pdf.tables.aligned import aligned_rows
from webmagic.documents.pdf.tables.columns import is_figure, phrase_rows
from webmagic.documents.pdf.tables.ruled import Frame, RuledGrid, frames, joined

_FIGURE = re.compile("fig|chart", re.IGNORECASE)


def find_tables(words: list[Word], layout: Layout) -> tuple[list[PdfTable], list[Word]]:
    """Return the tables, and the words that are in none. The surest evidence is tried first."""
    horizontal, vertical = joined(layout.horizontal), joined(layout.vertical)
    rows = phrase_rows([word for word in words if word.upright], vertical)
    tables = []

    def take(table: PdfTable) -> None:
        nonlocal words, rows
        tables.append(table)
        words = [word for word in words if not table.box.holds(word)]
        rows = [rest for row in rows if (rest := [p for p in row if not table.box.holds(p)])]

    for frame in sorted(frames(horizontal, vertical), key=_area):
        table = _framed(frame, [word for word in words if frame.box.holds(word)])
        if table and not _is_chart(table, rows, layout):
            take(table)
    for seed, is_ruled in list(_seeds(rows, horizontal, layout)):
        if not (box := extent.grown(rows, seed, horizontal, is_ruled)):
            continue
        cells = aligned_rows([word for word in words if box.holds(word)], horizontal, vertical)
        is_table = _is_table(cells) and (is_ruled or _is_more_than_a_list(cells))
        if is_table and not _is_chart(PdfTable(cells, box), rows, layout):
            take(PdfTable(cells, box))
    return tables, words


def _area(frame: Frame) -> float:
    return (frame.box.right - frame.box.left) * (frame.box.bottom - frame.box.top)


def _framed(frame: Frame, words: list[Word]) -> PdfTable | None:
    if len(words) < 4:
        return None
    grid = RuledGrid(frame, words)
    if not _is_table(rows := grid.rows()) or len(grid.words) < 0.22 * len(rows) * len(rows[0]):
        return None
    if len(grid.words) < len(rows) * len(rows[0]) / 2 and _is_mostly_repeats(rows):
        return None  # the boxes of a diagram or a slide
    box = grid.body()
    words = [word for word in words if box.holds(word)]
    if grid.hides_cells():
        rows = aligned_rows(words, frame.horizontal, frame.vertical)
    else:
        across, down = grid.implied_rules()
        if across or down or len(words) < sum(map(len, grid.words.values())):
            rows = RuledGrid(
                Frame(frame.box, frame.horizontal + across, frame.vertical + down), words
            ).rows()
    return PdfTable(rows, box) if _is_table(rows) else None


def _seeds(rows: extent.Rows, horizontal: list[Rule], layout: Layout) -> Iterator[tuple[Box, bool]]:
    """Yield places that may hold part of a table, and whether rules show that they do."""
    for box in (*extent.under_captions(rows, horizontal), *extent.between_rules(rows, horizontal)):
        yield box, True
    for box in (*extent.runs_of_figures(rows), *layout.tables):
        if trimmed := extent.without_prose(rows, box):
            yield trimmed, False


def _is_table(rows: list[list[str]]) -> bool:
    return sum(len(set(row) - {""}) > 1 for row in rows) >= 2 and _share_filled(rows) > 0.25


def _is_mostly_repeats(rows: list[list[str]]) -> bool:
    cells = [cell for row in rows for cell in row]
    return sum(map(len, cells)) > 2 * sum(map(len, set(cells)))


def _is_more_than_a_list(rows: list[list[str]]) -> bool:
    """Numbered headings, references, formulas and lists of terms are in columns too."""
    if len(rows) < 3 or _share_filled(rows) < 0.45:
        return False
    figures = sum(is_figure(cell) for row in rows for cell in row[1:])
    return figures >= len(rows) / 2 or (len(rows[0]) > 2 and _share_filled(rows) > 0.7)


def _share_filled(rows: list[list[str]]) -> float:
    return sum(bool(cell) for row in rows for cell in row) / (len(rows) * len(rows[0]))


def _is_chart(table: PdfTable, rows: extent.Rows, layout: Layout) -> bool:
    """A chart's labels stand in rows and columns too, but leave many gaps."""
    box = table.box
    if _share_filled(table.rows) > 0.85:
        return False
    captions = [
        (max(box.top - phrase.bottom, 2 * (phrase.top - box.bottom)), phrase.text)
        for row in rows
        for phrase in row
        if CAPTION.match(phrase.text) and overlap(phrase, box) > -100
    ]
    distance, caption = min(captions, default=(0, ""))
    if caption and distance < 120:
        return bool(_FIGURE.match(caption))
    return sum(map(box.holds, layout.drawings)) > 3
