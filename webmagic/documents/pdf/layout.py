"""Ask liteparse how pages are laid out.

Its text is not used: it straightens quotation marks, shortens dashes and drops hyphens.
"""

from __future__ import annotations

from typing import NamedTuple

import liteparse
from liteparse.types import AnnotationRect, FormField, ParsedPage, TextItem, VectorGraphics

from webmagic.documents.pdf.characters import typed
from webmagic.documents.pdf.geometry import Box, Rule, Word
from webmagic.documents.pdf.tables.strokes import visible_strokes
from webmagic.text import one_line

_PASSWORD_FIELD = 1 << 13  # ISO 32000-1, table 228
_GUTTER = 6.0  # the least space between two columns


class Layout(NamedTuple):
    """One page's layout. The default stands for a page that liteparse could not read."""

    regions: tuple[Box, ...] = ()  # in reading order
    tables: tuple[Box, ...] = ()
    horizontal: tuple[Rule, ...] = ()
    vertical: tuple[Rule, ...] = ()
    drawings: tuple[Box, ...] = ()  # curves, which a chart has and a table lacks
    answers: tuple[Word, ...] = ()  # what was filled into a form


def read_layouts(body: bytes, turns: dict[int, int]) -> dict[int, Layout]:
    """`turns` has the pages wanted, counted from 1, each with the angle of its text."""
    if not turns:
        return {}
    parser = liteparse.LiteParse(
        ocr_enabled=False,  # it would download models
        table_model="",  # or else an environment variable could change the result
        quiet=True,
        target_pages=",".join(map(str, turns)),
        max_pages=max(turns),
        page_orientation_corrections=[(page, turn) for page, turn in turns.items() if turn],
        continue_on_page_error=True,
        keep_headers_footers=True,
        extract_links=False,
        extract_blocks=True,
        extract_vector_graphics=True,
        extract_form_fields=True,
    )
    try:
        # Bytes that do not start as a PDF does would be handed to a converter program.
        pages = parser.parse(body[body.index(b"%PDF-") :]).pages
    except (liteparse.ParseError, ValueError):
        return {}
    return {page.page_num: _layout(page) for page in pages}


def _layout(page: ParsedPage) -> Layout:
    regions, tables = [], []
    for block in page.blocks or ():
        if block.kind == "table" and block.bbox:
            tables.append(_box(block.bbox))
            regions.append(_box(block.bbox))
        elif block.text_item_indices:
            regions += _by_column([_box(page.text_items[at]) for at in block.text_item_indices])
    graphics = page.vector_graphics or VectorGraphics([], [])
    horizontal, vertical = visible_strokes(graphics)
    drawings = (_box(AnnotationRect(*shape.bbox)) for shape in graphics.shapes if shape.has_curve)
    return Layout(
        tuple(regions),
        tuple(tables),
        tuple(horizontal),
        tuple(vertical),
        tuple(drawings),
        tuple(filter(None, map(_answer, page.form_fields or ()))),
    )


def _by_column(items: list[Box]) -> list[Box]:
    """Divide a paragraph that runs on into the next column."""
    columns = [min(items)]
    for item in sorted(items):
        if item.left < columns[-1].right + _GUTTER:
            columns[-1] = Box.around((columns[-1], item))
        else:
            columns.append(item)
    whole = Box.around(columns)
    return columns if whole.bottom - whole.top > 2 * (items[0].bottom - items[0].top) else [whole]


def _box(rect: AnnotationRect | TextItem) -> Box:
    return Box(rect.x, rect.y, rect.x + rect.width, rect.y + rect.height)


def _answer(field: FormField) -> Word | None:
    if field.type in ("checkbox", "radiobutton", "radio"):
        text = "☒" if field.checked else "☐"
    elif field.type == "text" and field.field_flags & _PASSWORD_FIELD:
        return None
    else:
        text = typed(one_line("; ".join(field.selected_options) or field.value or ""))
    if not text or not field.rect:
        return None
    left, top, right, bottom = _box(field.rect)
    size = 10.0
    baseline = min((top + bottom + size) / 2 - 2, top + 1.5 * size)
    right = min(right, left + len(text) * size / 2)
    return Word(text, left, baseline - 7.5, right, baseline + 2, baseline, size, index=-2)
