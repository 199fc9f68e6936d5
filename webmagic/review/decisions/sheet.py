"""Writing the screening sheet, and never over one that somebody has worked on."""

from __future__ import annotations

import hashlib
import io
import re
import zipfile
from collections.abc import Sequence

import pandas as pd

from webmagic.errors import warn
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
    return pd.DataFrame(cells | {name: [""] * len(works) for name in _TO_FILL})


def warn_of_edited(name: str, content: bytes, works: pd.DataFrame) -> None:
    held = {one for row in screened_rows(content, name) for one in row.ids}
    lacking = [ids[0] for ids in given_ids(works) if held.isdisjoint(ids)]
    lack = f"It lacks {count(len(lacking), 'work')}: {first_few(lacking)}. "
    advice = f"{lack}Write those to a new sheet." if lacking else "It has every work."
    warn(f"{name} was edited, so it is left as it is. {advice}")


def new_sheet(rows: pd.DataFrame, old: bytes | None) -> bytes | None:
    """Return the workbook, or None if the `old` one has just these rows."""
    new = _workbook(rows)
    # A workbook holds the time of writing, which would make git see a change on every run.
    return None if old and _checksum(old) == _checksum(new) else new


def _workbook(rows: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Screening")
    sheet.freeze_panes = "A2"
    for place, name in enumerate(rows.columns, 1):
        letter = get_column_letter(place)
        sheet.column_dimensions[letter].width = _WIDTHS.get(name, 20)
        if name in STAGES:
            cells, menu = f"{letter}2:{letter}{len(rows) + 2}", ",".join(choices(name))
            sheet.data_validations.append(DataValidation("list", f'"{menu}"', sqref=cells))
    wrapped, bold = Alignment(wrap_text=True, vertical="top"), Font(bold=True)
    for number, values in enumerate([rows.columns, *rows.to_numpy().tolist()]):
        shown = (_NOT_IN_XML.sub("", one_line(value, _LONGEST_CELL)) for value in values)
        line = [WriteOnlyCell(sheet, value or None) for value in shown]
        for cell in line:
            cell.data_type, cell.alignment = "s", wrapped  # or a leading = would be a formula
            if not number:
                cell.font = bold
        sheet.append(line)
    book.save(file := io.BytesIO())
    checksum = _checksum(file.getvalue())
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = checksum
    return file.getvalue()


def is_as_written(content: bytes) -> bool:
    """Any program that saves a workbook drops the zip's comment, so even a colour is an edit."""
    try:
        return zipfile.ZipFile(io.BytesIO(content)).comment == _checksum(content)
    except zipfile.BadZipFile:
        return False


def _checksum(content: bytes) -> bytes:
    parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
    listed = [(part.filename, part.CRC) for part in parts if part.filename.startswith("xl/")]
    return hashlib.sha256(repr(listed).encode()).hexdigest().encode()
