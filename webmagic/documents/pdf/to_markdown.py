"""Write a document's blocks as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate

from webmagic.documents.pdf.content.geometry import END_SCRIPT, SUBSCRIPT, SUPERSCRIPT, Block
from webmagic.documents.pdf.prose.hyphens import LineJoiner
from webmagic.documents.pdf.prose.paragraphs import BULLET
from webmagic.text.escaping import backticks, escape, escape_line_start, may_hold_syntax

SCRIPT = re.compile(f"([{SUPERSCRIPT}{SUBSCRIPT}])([^{END_SCRIPT}]*){END_SCRIPT}")
_ORDERED = re.compile(r"\d{1,3}[.)] ")


def write(pages: list[list[Block]]) -> tuple[str, tuple[int, ...]]:
    """Return the text, and the offset in it of each page."""
    joiner = joiner_of(pages)
    pieces: list[str] = []
    first_pieces = []
    indents: list[float] = []  # of each level of the list that is being written
    for blocks in pages:
        first_pieces.append(len(pieces))
        for block in blocks:
            if block.continues:
                pieces[-1], text = joiner.join(pieces[-1], _inline(joiner.join_all(block.lines)))
                pieces.append(_safe_line_starts(text))
            else:
                if pieces:
                    pieces[-1] += "\n" if indents and is_list(block) else "\n\n"
                indents = _nested(indents, block.box.left) if is_list(block) else []
                pieces.append("    " * (len(indents) - 1) + _block(block, joiner))
    offsets = [0, *accumulate(map(len, pieces))]
    return "".join(pieces), tuple(offsets[first] for first in first_pieces)


def joiner_of(pages: list[list[Block]]) -> LineJoiner:
    return LineJoiner(lines for blocks in pages for b in blocks for lines in _paragraphs(b))


def _paragraphs(block: Block) -> Iterator[list[str]]:
    yield block.lines
    yield from (cell.split("\n") for row in block.rows for cell in row if cell)


def is_list(block: Block) -> bool:
    first = block.lines[0] if block.kind == "item" else ""
    return bool(BULLET.match(first) or _ORDERED.match(first))


def _nested(indents: list[float], left: float) -> list[float]:
    """A small step to the right opens a level. A large one is a new column."""
    return [*(indent for indent in indents if 9 < left - indent < 70), left]


def _block(block: Block, joiner: LineJoiner) -> str:
    if block.kind == "table":
        return _table(block.rows, joiner)
    if block.kind == "code":
        code = SCRIPT.sub(r"\2", "\n".join(block.lines))
        return f"{backticks(code, 3)}\n{code}\n{backticks(code, 3)}"
    first, *rest = block.lines
    if block.kind == "heading":
        text = _inline(joiner.join_all(block.lines)).replace("\n", " ")
        return f"{'#' * block.level} {text[:-1] + '&#35;' if text.endswith(' #') else text}"
    marker = ""
    if is_list(block) and (found := BULLET.match(first) or _ORDERED.match(first)):
        marker, first = "- " if found.re is BULLET else found[0], first[found.end() :]
    return marker + escape_line_start(_safe_line_starts(_inline(joiner.join_all([first, *rest]))))


def _safe_line_starts(text: str) -> str:
    first, *rest = text.split("\n")
    return "\n".join([first, *map(escape_line_start, rest)])


def _inline(text: str) -> str:
    if may_hold_syntax(text):
        text = escape(text, brackets="](" in text or "]:" in text, dollars=text.count("$") > 1)
    return SCRIPT.sub(_tagged, text) if END_SCRIPT in text else text


def _tagged(found: re.Match[str]) -> str:
    tag = "sup" if found[1] == SUPERSCRIPT else "sub"
    return f"<{tag}>{found[2]}</{tag}>"


def _table(rows: list[list[str]], joiner: LineJoiner) -> str:
    lines = ["| " + " | ".join(_cell(cell, joiner) for cell in row) + " |" for row in rows]
    lines.insert(1, "|" + " --- |" * len(rows[0]))
    return "\n".join(lines)


def _cell(text: str, joiner: LineJoiner) -> str:
    return "<br>".join(map(_inline, joiner.join_cell(text))).replace("|", "\\|")
