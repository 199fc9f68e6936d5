"""Turn each data table of a parsed page into a DataFrame, without Markdown or footnote marks."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial

import pandas as pd
from selectolax.lexbor import LexborNode

from webmagic.documents.html.dom.document import (
    END,
    IMAGE,
    LINE_BREAK,
    Formula,
    HtmlCell,
    HtmlTable,
    SegmentedPage,
)
from webmagic.documents.html.dom.parser_limits import too_large
from webmagic.documents.html.dom.table_grid import is_banner, lay_out, split_head
from webmagic.documents.tables.dataframes import TextGrid, data_frames
from webmagic.text import one_line

_SMALL = {
    "sup": ("^", str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")),
    "sub": ("_", str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")),
}
_FIGURES = re.compile(r"[-+−–0-9]+")
_WORDS_OF_A_LINE = re.compile(r"\S(?:.*\S)?")
_NOTE = re.compile(r"\[.{1,30}\]|[*†‡§¶]+")


def table_frames(doc: SegmentedPage, language: str | None) -> list[pd.DataFrame]:
    """Return the tables in the order in which they begin."""
    tables = sorted(doc.tables, key=lambda entry: entry[0])
    return data_frames((_as_text(doc, table) for _, table in tables), language)


def _as_text(doc: SegmentedPage, table: HtmlTable) -> TextGrid:
    grid = lay_out(table)
    if grid is None:
        raise too_large("a table whose spans cover far more slots than it has cells")
    text_of: Callable[[HtmlCell | None], str] = partial(_cell_text, doc)
    if any(row.cells != line for row, line in zip(table.rows, grid, strict=True)):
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
    )


def _cell_text(doc: SegmentedPage, cell: HtmlCell | None) -> str:
    """Lines are joined with a line feed, so that two numbers never fuse into one."""
    if cell is None:
        return ""
    if cell.end == cell.start + 2 and cell.start not in doc.marks:  # one run, and its block's end
        return _tidy(doc.parts[cell.start])
    out: list[str] = []
    pictures: list[str] = []
    opened: list[tuple[str, LexborNode, int]] = []
    for at in range(cell.start, cell.end):
        mark = doc.marks.get(at)
        if mark is None:
            out.append(doc.parts[at].replace("\n", " "))
        elif mark is LINE_BREAK:
            out.append("\n")
        elif mark is IMAGE:
            pictures.append(doc.alts[at])
        elif isinstance(mark, Formula):
            out.append(f"${mark.tex}$")
        elif not isinstance(mark, str):
            opened.append((*mark, len(out)))
        elif mark is END and opened:
            style, node, first = opened.pop()
            if style in _SMALL:
                out[first:] = [_small(style, node, "".join(out[first:]).strip())]
            elif style == "del" and all(outer != "del" for outer, _, _ in opened):
                out[first:] = [_WORDS_OF_A_LINE.sub(r"~~\g<0>~~", "".join(out[first:]))]
            elif style == "link" and _is_anchor(node) and _NOTE.fullmatch("".join(out[first:])):
                del out[first:]
    lines = map(_tidy, "".join(out).split("\n"))
    return "\n".join(filter(None, lines)) or one_line(" ".join(pictures))


def _tidy(line: str) -> str:
    if line.isprintable() and "  " not in line:  # the commonest, spared the rest
        return line.strip()
    return one_line(line.replace("\u200b", "").replace("\xad", ""))


def _small(style: str, node: LexborNode, text: str) -> str:
    if not text:
        return ""
    if style == "sup" and (
        _NOTE.fullmatch(text) or _is_anchor(node.css_first("a")) or _is_anchor(node.parent)
    ):
        return ""
    sign, figures = _SMALL[style]
    if _FIGURES.fullmatch(text):
        return text.translate(figures)
    return text if text in ("st", "nd", "rd", "th", "®", "™") else sign + text


def _is_anchor(node: LexborNode | None) -> bool:
    return node is not None and node.tag == "a" and "#" in (node.attributes.get("href") or "")
