"""Ask liteparse how pages are laid out.

Its text is not used: it straightens quotation marks, shortens dashes and drops hyphens.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import liteparse
import numpy as np
from liteparse.types import (
    AnnotationRect,
    FormField,
    ParsedPage,
    TextItem,
    VectorGraphics,
    VectorShape,
)
from numpy.typing import NDArray

from webmagic.documents.pdf.content.characters import typed
from webmagic.documents.pdf.content.geometry import Box, Rule, Word
from webmagic.text import one_line

_PASSWORD_FIELD = 1 << 13  # ISO 32000-1, table 228
_GUTTER = 6.0  # the least space between two columns
_SLANT = 1.0  # points by which the two ends of a rule may differ
_THIN = 3.0  # a filled shape up to this thick is a rule, and a thicker one is shading
_BESIDE = 0.8  # how far from an edge its two colours are compared
_MOST_SHADES = 2_000  # a page with more is a drawing
_WHITE = "ffffffff"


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
    horizontal, vertical = _visible_strokes(graphics)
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


def _visible_strokes(graphics: VectorGraphics) -> tuple[list[Rule], list[Rule]]:
    """Return the horizontal and the vertical edges that a reader sees, of all that are drawn."""
    strokes: tuple[list[Rule], list[Rule]] = [], []
    outlines: defaultdict[tuple[int, str | None, int, int], list[Rule]] = defaultdict(list)
    for line in graphics.lines:
        (left, right), (top, bottom) = sorted((line.x1, line.x2)), sorted((line.y1, line.y2))
        if bottom - top <= _SLANT < right - left:
            axis, rule = 0, Rule(top, left, right)
        elif right - left <= _SLANT < bottom - top:
            axis, rule = 1, Rule(left, top, bottom)
        else:
            continue
        if line.stroke:
            strokes[axis].append(rule)
        elif line.fill_color != _WHITE:
            outlines[axis, line.fill_color, round(rule.start), round(rule.end)].append(rule)
    for (axis, *_), edges in outlines.items():  # a thin box shows as two equal edges
        edges.sort()
        strokes[axis].extend(a for a, b in pairwise(edges) if 0.1 < b.at - a.at <= _THIN)
    filled = [shape for shape in graphics.shapes if shape.fill and not shape.has_curve]
    for shape in filled:
        left, top, width, height = shape.bbox
        if min(width, height) <= _THIN < max(width, height) and shape.fill_color != _WHITE:
            across = Rule(top, left, left + width)
            strokes[width < height].append(
                Rule(left, top, top + height) if width < height else across
            )
    shades = [shape for shape in filled if min(shape.bbox[2:]) > _THIN]
    if 0 < len(shades) <= _MOST_SHADES:
        for axis, rule in _edges_of_shading(shades):
            strokes[axis].append(rule)
    return strokes


def _edges_of_shading(shades: list[VectorShape]) -> Iterator[tuple[int, Rule]]:
    """Word shades one cell with several boxes, so only a change of colour makes an edge."""
    left, top, width, height = np.array([shade.bbox for shade in shades]).T
    right, bottom = left + width, top + height
    colours = np.array([shade.fill_color or "" for shade in shades])

    def colour_at(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.str_]:
        x, y = x[:, None], y[:, None]
        covers = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        topmost = colours[::-1][covers[:, ::-1].argmax(axis=1)]
        return np.where(covers.any(axis=1), topmost, _WHITE)

    x, y = left + width / 2, top + height / 2
    for at in top, bottom:
        for n in np.flatnonzero(colour_at(x, at - _BESIDE) != colour_at(x, at + _BESIDE)):
            yield 0, Rule(float(at[n]), float(left[n]), float(right[n]))
    for at in left, right:
        for n in np.flatnonzero(colour_at(at - _BESIDE, y) != colour_at(at + _BESIDE, y)):
            yield 1, Rule(float(at[n]), float(top[n]), float(bottom[n]))
