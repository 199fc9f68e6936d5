"""Give a table cell's text without Markdown or footnote marks."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

from webmagic.documents.html.dom.document import (
    END,
    IMAGE,
    LINE_BREAK,
    Formula,
    HtmlCell,
    SegmentedPage,
)
from webmagic.text import one_line

_SMALL = {
    "sup": ("^", str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")),
    "sub": ("_", str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")),
}
_FIGURES = re.compile(r"[-+−–0-9]+")
_WORDS_OF_A_LINE = re.compile(r"\S(?:.*\S)?")
_NOTE = re.compile(r"\[.{1,30}\]|[*†‡§¶]+")


def cell_text(doc: SegmentedPage, cell: HtmlCell | None) -> str:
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
