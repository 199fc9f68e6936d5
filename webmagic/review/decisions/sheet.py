"""Writing the screening sheet, and never over one that somebody has worked on."""

from __future__ import annotations

import hashlib
import io
import re
import zipfile
from collections.abc import Sequence

import pandas as pd

from webmagic.errors import warn
from webmagic.frames.text_type import TEXT
from webmagic.frames.validate import texts
from webmagic.review.decisions.screened_rows import screened_rows
from webmagic.review.decisions.values import STAGES, choices
from webmagic.review.duplicates.work_ids import given_ids
from webmagic.text import count, first_few, one_line

_TO_FILL = (*STAGES, "reason")
_WIDTHS = {
    "work_id": 17,
    "screening": 12,
    "eligibility": 13,
    "reason": 20,
    "title": 45,
    "abstract": 90,
    "author": 25,
    "year": 6,
    "venue": 25,
    "volume": 8,
    "issue": 6,
    "pages": 10,
    "doi": 25,
    "pmid": 10,
    "url": 30,
}
_LONGEST_CELL = 32_767  # Excel's limit
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def sheet_rows(works: pd.DataFrame, notes: Sequence[str]) -> pd.DataFrame:
    cells = {name: texts(works, name) for name in (*_WIDTHS, *notes)}
    snippets = texts(works, "snippet")
    cells["abstract"] = [
        one or other for one, other in zip(cells["abstract"], snippets, strict=True)
    ]
    return pd.DataFrame(cells | {name: [""] * len(works) for name in _TO_FILL}, dtype=TEXT)


def warn_of_edited(name: str, content: bytes, works: pd.DataFrame) -> None:
    held = {one for row in screened_rows(content, name) for one in row.ids}
    lacking = [ids[0] for ids in given_ids(works) if held.isdisjoint(ids)]
    lack = f"It lacks {count(len(lacking), 'work')}: {first_few(lacking)}. "
    advice = f"{lack}Write those to a new sheet." if lacking else "It has every work."
    warn(f"{name} was edited, so it is left as it is. {advice}")


def new_sheet(rows: pd.DataFrame, old: bytes | None) -> bytes | None:
    """Return the workbook, or None if the `old` one, which is as written, has just these rows."""
    lines = [list(rows.columns), *rows.to_numpy().tolist()]
    digest = _digest(lines)
    # A workbook holds the time of writing, which would make git see a change on every run.
    if old and zipfile.ZipFile(io.BytesIO(old)).comment.endswith(digest):
        return None
    with zipfile.ZipFile(file := _workbook(lines), "a") as archive:
        archive.comment = _checksum(archive) + digest
    return file.getvalue()


def _workbook(lines: list[list[str]]) -> io.BytesIO:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Screening")
    sheet.freeze_panes = "A2"
    # Styling a cell costs more than writing it, so every row goes through the same cells.
    wrapped = Alignment(wrap_text=True, vertical="top")
    headings, cells = ([WriteOnlyCell(sheet) for _ in lines[0]] for _ in range(2))
    for place, name in enumerate(lines[0]):
        letter = get_column_letter(place + 1)
        column = sheet.column_dimensions[letter]
        column.width, headings[place].font = _WIDTHS.get(name, 20), Font(bold=True)
        column.alignment = headings[place].alignment = cells[place].alignment = wrapped
        if name in STAGES:
            span, menu = f"{letter}2:{letter}{len(lines) + 1}", ",".join(choices(name))
            sheet.data_validations.append(DataValidation("list", f'"{menu}"', sqref=span))
    for number, values in enumerate(lines):
        line = cells if number else headings
        for cell, value in zip(line, values, strict=True):
            cell.value = _NOT_IN_XML.sub("", one_line(value, _LONGEST_CELL))
            cell.data_type = "s"  # or a leading = would be a formula
        sheet.append([cell if cell.value else None for cell in line])
    book.save(file := io.BytesIO())
    return file


def is_as_written(content: bytes) -> bool:
    """Any program that saves a workbook drops the zip's comment, so even a colour is an edit."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile:
        return False
    return archive.comment.startswith(_checksum(archive))


def _checksum(archive: zipfile.ZipFile) -> bytes:
    return _digest([(part.filename, part.CRC) for part in archive.infolist()])


def _digest(values: object) -> bytes:
    return hashlib.sha256(repr(values).encode()).hexdigest().encode()
