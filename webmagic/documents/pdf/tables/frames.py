"""Read a PDF's tables from the pipe tables of its text, so that the two always agree."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

from webmagic.documents.pdf.prose.structure import CAPTION
from webmagic.documents.pdf.read_pdf import read_text
from webmagic.documents.pdf.tables.cells import is_datum, is_measurement
from webmagic.documents.tables.dataframes import TextGrid, data_frames
from webmagic.errors import Code, WebError
from webmagic.text import one_line

if TYPE_CHECKING:
    import pandas as pd

_NEARBY = 1_000  # characters in which a caption is looked for
_PIPE_TABLE = re.compile(r"^\| .* \|\n\|(?: --- \|)+(?:\n\| .* \|$)*", re.MULTILINE)
_FIGURE_OR_SENTENCE = re.compile(r"(?i:fig|chart)|\S+ \S+(?<![.:]) [a-z]")  # "Table 2 shows"
_MARKUP = re.compile(r"\\(?P<escaped>[^\w\s]|_)|<br>|</?su[bp]>")
_PLAIN = {"<br>": "\n", "<sup>": "^", "<sub>": "_"}
_NOTE_MARK = re.compile(r"(?<=[\d%)]) ?[*∗†‡§¶]+$")


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[pd.DataFrame]:
    page = read_text(file, content_type, url)
    if not page.text:  # an empty list would say that it has no tables
        raise WebError(Code.INVALID_INPUT, page.notice or "", "Use a copy whose text can be read.")
    grids = []
    tables = dict(pipe_tables(page.text))
    captions = _captions(page.text, list(tables))
    for ((start, _), rows), caption in zip(tables.items(), captions, strict=True):
        depth = _header_rows(rows)
        grids.append(
            TextGrid(
                [row for row in rows[:depth] if any(row)],
                [[_NOTE_MARK.sub("", cell) for cell in row] for row in rows[depth:]],
                caption=caption,
                notes=[page.notice] if page.notice else [],
                attrs={"page": bisect_right(page.page_starts, start)},
            )
        )
    return data_frames(grids)


def pipe_tables(text: str) -> Iterator[tuple[tuple[int, int], list[list[str]]]]:
    """Yield the span and the cells of each table in a PDF's Markdown."""
    for found in _PIPE_TABLE.finditer(text):
        first, _, *rest = found[0].split("\n")
        rows = [[_plain(cell) for cell in line[2:-2].split(" | ")] for line in (first, *rest)]
        yield found.span(), rows


def _captions(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Return each table's "Table 1…". A document has them all above, or all below."""
    above = [_caption_above(text[max(0, start - _NEARBY) : start]) for start, _ in spans]
    below = [
        text[end : end + _NEARBY].removeprefix("\n\n").partition("\n\n")[0] for _, end in spans
    ]
    below = [caption if _is_caption(caption) else "" for caption in below]
    chosen = max(above, below, key=lambda captions: sum(map(bool, captions)))
    return [one_line(_plain(caption)) for caption in chosen]


def _caption_above(text: str) -> str:
    paragraphs = [paragraph.lstrip("# ") for paragraph in text.split("\n\n")[-4:-1]]
    for at, paragraph in reversed(list(enumerate(paragraphs))):
        if paragraph.endswith("|"):
            break
        if _is_caption(paragraph):
            is_bare = len(paragraph.split()) <= 2  # its title is a paragraph of its own
            return " ".join(paragraphs[at : at + 1 + is_bare])
    return ""


def _is_caption(text: str) -> bool:
    return bool(CAPTION.match(text)) and not _FIGURE_OR_SENTENCE.match(text)


def _plain(markdown: str) -> str:
    return _MARKUP.sub(lambda found: found["escaped"] or _PLAIN.get(found[0], ""), markdown)


def _header_rows(rows: list[list[str]]) -> int:
    """Markdown has one row of names, where a page may have several or none."""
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
