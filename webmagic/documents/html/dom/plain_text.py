"""Write a cell or a title with no markup, such that a raised or struck figure is no extra digit."""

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
    Span,
)
from webmagic.text import one_line

_SMALL = {
    "sup": ("^", str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")),
    "sub": ("_", str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")),
}
_FIGURES = re.compile(r"[-+−–0-9]+")
_WORDS_OF_A_LINE = re.compile(r"\S(?:.*\S)?")
_NOTE = re.compile(r"\[.{1,30}\]|[*†‡§¶]+")


def small(style: str, text: str) -> str:
    """Return text that is raised ("sup") or lowered ("sub"), as in 10⁶, H₂O and x^n."""
    sign, figures = _SMALL[style]
    core = text.strip()
    if _FIGURES.fullmatch(core):
        return text.translate(figures)
    is_clear = core in ("", "st", "nd", "rd", "th", "®", "™")
    return text if is_clear else text.replace(core, sign + core)


def struck(text: str) -> str:
    return _WORDS_OF_A_LINE.sub(r"~~\g<0>~~", text)


def title_of(doc: SegmentedPage, index: int) -> str:
    """Return a block as one line, less any part of it that is struck out."""
    start, end, spans, _ = doc.blocks[index]
    text = _plain_text(doc, start, end, spans, keep_struck=False)
    return one_line(text or doc.texts[index], 1000)


def cell_text(doc: SegmentedPage, cell: HtmlCell | None) -> str:
    if cell is None:
        return ""
    start, end = cell.start, cell.end
    if end == start + 2 and doc.marks.get(start + 1) is LINE_BREAK and start not in doc.marks:
        return _tidy(doc.parts[start])  # one run of text, as most are
    return _plain_text(doc, start, end)


def _plain_text(
    doc: SegmentedPage,
    start: int,
    end: int,
    spans: tuple[Span, ...] = (),
    *,
    keep_struck: bool = True,
) -> str:
    """Return a range of parts, which starts inside `spans`, without footnote marks.

    Lines are joined with a line feed, so that two numbers never fuse into one.
    """
    out: list[str] = []
    pictures: list[str] = []
    opened = [(*span, 0) for span in spans]
    for at in range(start, end):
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
            inner = "".join(out[first:])
            if _is_note(style, node, inner):
                del out[first:]
            elif style in _SMALL:
                out[first:] = [small(style, inner)]
            elif style == "del" and all(outer != "del" for outer, _, _ in opened):
                out[first:] = [struck(inner) if keep_struck else " "]
    lines = map(_tidy, "".join(out).split("\n"))
    return "\n".join(filter(None, lines)) or one_line(" ".join(pictures))


def _tidy(line: str) -> str:
    if line.isprintable() and "  " not in line:  # the commonest, spared the rest
        return line.strip()
    return one_line(line.replace("\u200b", "").replace("\xad", ""))


def _is_note(style: str, node: LexborNode, text: str) -> bool:
    if style == "link":
        return bool(_NOTE.fullmatch(text)) and _is_anchor(node)
    return style == "sup" and bool(
        _NOTE.fullmatch(text.strip()) or _is_anchor(node.css_first("a")) or _is_anchor(node.parent)
    )


def _is_anchor(node: LexborNode | None) -> bool:
    return node is not None and node.tag == "a" and "#" in (node.attributes.get("href") or "")
