"""Turn each data table of a parsed page into plain text, without Markdown or footnote marks."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from webmagic.documents.html.dom.document import HtmlCell, HtmlTable, SegmentedPage
from webmagic.documents.html.dom.parser_limits import too_large
from webmagic.documents.html.dom.plain_text import cell_text
from webmagic.documents.html.dom.table_grid import is_banner, lay_out, split_head
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.text import one_line


def text_grids(doc: SegmentedPage, language: str | None) -> list[TextGrid]:
    """Return the tables in the order in which they begin."""
    tables = sorted(doc.tables, key=lambda entry: entry[0])
    return [_as_text(doc, table, language) for _, table in tables]


def _as_text(doc: SegmentedPage, table: HtmlTable, language: str | None) -> TextGrid:
    grid = lay_out(table)
    if grid is None:
        raise too_large("a table whose spans cover far more slots than it has cells")
    text_of: Callable[[HtmlCell | None], str] = partial(cell_text, doc)
    if any(row.cells is not line for row, line in zip(table.rows, grid, strict=True)):
        text_of = cache(text_of)  # a cell that spans is met many times
    banners, head, body = split_head(table, grid, doc)
    notes: list[str] = []
    while len(body) > 1 and is_banner(body[-1]):
        notes.append(one_line(text_of(body.pop()[0])))
    return TextGrid(
        [[*map(text_of, line)] for line in head],
        [[text_of(line[0])] if is_banner(line) else [*map(text_of, line)] for line in body],
        one_line(" ".join(map(text_of, (table.caption, *banners)))),
        [note for note in reversed(notes) if note],
        language=language,
    )
