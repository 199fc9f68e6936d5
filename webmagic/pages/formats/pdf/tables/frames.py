"""Read a PDF's tables from the pipe tables of its text, so that the two always agree."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

from webmagic.errors import Code, WebError
from webmagic.pages.formats.pdf.read import read_text
from webmagic.pages.formats.pdf.structure import CAPTION
from webmagic.pages.formats.pdf.tables.cells import is_measurement
from webmagic.pages.tables.dataframes import TextGrid, data_frames

if TYPE_CHECKING:
    import pandas as pd

_PIPE_TABLE = re.compile(r"^\| .* \|\n\|(?: --- \|)+(?:\n\| .* \|$)*", re.MULTILINE)
_MARKUP = re.compile(r"\\(?P<escaped>[^\w\s]|_)|<br>|</?su[bp]>")
_PLAIN = {"<br>": "\n", "<sup>": "^", "<sub>": "_"}
_NOTE_MARK = re.compile(r"(?<=[\d%)]) ?[*∗†‡§¶]+$")


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[pd.DataFrame]:
    page = read_text(file, content_type, url)
    if not page.text:  # an empty list would say that it has no tables
        raise WebError(Code.INVALID_INPUT, page.notice or "", "Use a copy whose text can be read.")
    grids = []
    for start, rows in pipe_tables(page.text):
        depth = _header_rows(rows)
        before = page.text[max(0, start - 600) : start].split("\n\n")[-3:-1]
        captions = [_plain(text) for text in before if CAPTION.match(text)]
        grids.append(
            TextGrid(
                [row for row in rows[:depth] if any(row)],
                [[_NOTE_MARK.sub("", cell) for cell in row] for row in rows[depth:]],
                caption=" ".join(captions[-1].split()) if captions else "",
                notes=[page.notice] if page.notice else [],
                attrs={"page": bisect_right(page.page_starts, start)},
            )
        )
    return data_frames(grids)


def pipe_tables(text: str) -> Iterator[tuple[int, list[list[str]]]]:
    """Yield the offset and the cells of each table in a PDF's Markdown."""
    for found in _PIPE_TABLE.finditer(text):
        first, _, *rest = found[0].split("\n")
        rows = [[_plain(cell) for cell in line[2:-2].split(" | ")] for line in (first, *rest)]
        yield found.start(), rows


def _plain(markdown: str) -> str:
    return _MARKUP.sub(lambda found: found["escaped"] or _PLAIN.get(found[0], ""), markdown)


def _header_rows(rows: list[list[str]]) -> int:
    """Markdown has one row of names. Where those span columns, the next row tells them apart."""
    depth = 1
    while depth < len(rows) - 1:
        above, row = rows[depth - 1], rows[depth]
        spans = any(one and one == other for one, other in pairwise(above))
        if not (spans or row[0] == above[0]) or any(map(is_measurement, row)):
            break
        if not spans and not any(one == other != "" for one, other in zip(above, row, strict=True)):
            break
        depth += 1
    return depth
