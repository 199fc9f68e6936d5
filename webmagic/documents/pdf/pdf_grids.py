"""Turn the table blocks of a PDF, which its text shows too, into plain text with captions."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from webmagic.documents.pdf.content.geometry import SUPERSCRIPT, Block
from webmagic.documents.pdf.prose.structure import is_table_caption
from webmagic.documents.pdf.tables.columns import is_datum, is_measurement
from webmagic.documents.pdf.to_markdown import SCRIPT, is_list, joiner_of
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.text import one_line

_NEARBY = 1_000  # characters in which a caption is looked for
_NOTE_MARK = re.compile(r"(?<=[\d%)]) ?[*∗†‡§¶]+$")


class PlainBlock(NamedTuple):
    """A table, a whole paragraph or a whole list, in plain text."""

    page: int
    text: str
    rows: list[list[str]]


def text_grids(pages: list[list[Block]], notice: str | None) -> list[TextGrid]:
    blocks, grids = plain_blocks(pages), []
    tables = [block for block in blocks if block.rows]
    for table, caption in zip(tables, _captions(blocks), strict=True):
        depth = _header_rows(table.rows)
        grids.append(
            TextGrid(
                [row for row in table.rows[:depth] if any(row)],
                [[_NOTE_MARK.sub("", cell) for cell in row] for row in table.rows[depth:]],
                caption=one_line(caption),
                notes=[notice] if notice else [],
                attrs={"page": table.page},
            )
        )
    return grids


def plain_blocks(pages: list[list[Block]]) -> list[PlainBlock]:
    joiner, is_in_list = joiner_of(pages), False
    plain: list[PlainBlock] = []
    for number, blocks in enumerate(pages, 1):
        for block in blocks:
            text = "" if block.kind == "code" else _plain(joiner.join_all(block.lines))
            if block.continues or (is_in_list and is_list(block)):
                plain[-1] = plain[-1]._replace(text="".join(joiner.join(plain[-1].text, text)))
            else:
                rows = [[_plain("\n".join(joiner.join_cell(c))) for c in row] for row in block.rows]
                plain.append(PlainBlock(number, text, rows))
                is_in_list = is_list(block)
    return plain


def _plain(text: str) -> str:
    return SCRIPT.sub(lambda found: ("^" if found[1] == SUPERSCRIPT else "_") + found[2], text)


def _captions(blocks: list[PlainBlock]) -> list[str]:
    """Return each table's "Table 1…". A document has them all above, or all below."""
    places = [at for at, block in enumerate(blocks) if block.rows]
    above = [_caption_above(blocks[max(0, at - 3) : at]) for at in places]
    after = (blocks[at + 1].text[:_NEARBY] if at + 1 < len(blocks) else "" for at in places)
    below = [text if is_table_caption(text) else "" for text in after]
    return max(above, below, key=lambda captions: sum(map(bool, captions)))


def _caption_above(blocks: list[PlainBlock]) -> str:
    texts: list[str] = []
    for block in reversed(blocks):
        texts.insert(0, block.text)
        if block.rows or sum(map(len, texts)) > _NEARBY:
            break
        if is_table_caption(block.text):
            is_bare = len(block.text.split()) <= 2  # its title is a paragraph of its own
            return " ".join(texts[: 1 + is_bare])
    return ""


def _header_rows(rows: list[list[str]]) -> int:
    """Count the rows of names, of which a table may have several or none."""
    first = [cell for cell in rows[0][1:] if cell]
    if rows[0][0] and sum(map(is_datum, first)) > len(first) / 2:
        return 0  # as in a table that goes on from the page before
    depth = 1
    while depth < len(rows) - 1 and _goes_on_naming(rows[depth - 1], rows[depth]):
        depth += 1
    return depth


def _goes_on_naming(above: list[str], row: list[str]) -> bool:
    spans = any(one and one == other for one, other in pairwise(above))
    if spans and row[0] and row[0] == above[0]:
        return True
    if not any(row[1:]) or any(map(is_measurement, row)):
        return False
    if any(below and not name for name, below in zip(above[1:], row[1:], strict=True)):
        return not (above[0] and row[0])
    return spans or not (above[0] or row[0])
