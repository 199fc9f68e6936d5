"""Read each sheet of an Excel workbook as a table."""

from __future__ import annotations

from datetime import date
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from webmagic.documents.office.cell_looks import CellLooks, written
from webmagic.documents.office.package import checked_package
from webmagic.documents.safe_xml import unreadable
from webmagic.documents.tables.numbers import Typed
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.text import one_line


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[TextGrid]:
    grids = []
    with checked_package(file) as package:
        looks = CellLooks(package)
        file.seek(0)
        try:
            with CalamineWorkbook.from_filelike(file) as workbook:
                for about in workbook.sheets_metadata:
                    if about.typ == SheetTypeEnum.WorkSheet:
                        is_hidden = about.visible != SheetVisibleEnum.Visible
                        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                        grids.append(_grid(sheet, looks, is_hidden))
        except CalamineError as error:
            raise unreadable(f"the workbook is damaged ({one_line(str(error), 100)})") from None
    return grids


def _grid(sheet: Any, looks: CellLooks, is_hidden: bool) -> TextGrid:
    rows = [[*map(_cell, row)] for row in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    for row, column, runs, look in looks.cells(sheet.name):
        row, column = row - top, column - left
        if 0 <= row < len(rows) and 0 <= column < len(rows[row]):
            rows[row][column] = _cell(written(runs or [(rows[row][column], None)], look))
    filled = [number for number, row in enumerate(rows) if any(row)]
    wide = [number for number in filled if not _is_remark(rows[number])] or filled
    if not wide:
        return TextGrid([], [])
    first, last = wide[0], wide[-1]
    while last + 1 < len(rows) and any(rows[last + 1]):  # notes stand apart; these rows lack values
        last += 1
    head_rows = int(first < last and _names_columns(rows[first], rows[first + 1]))
    for (row, column), (last_row, last_column) in sorted(sheet.merged_cell_ranges or ()):
        row, column, last_row = row - top, column - left, last_row - top
        if not (first <= row <= last and 0 <= column < len(rows[row])):
            continue
        is_banner = column == 0 and last_column - left >= len(rows[row]) - 1
        for line in () if is_banner else rows[row : last_row + 1]:
            covered = line[column : last_column - left + 1]
            line[column : column + len(covered)] = [rows[row][column]] * len(covered)
        # A name that spans columns or rows has finer ones below it.
        below = max(last_row, row + 1)
        is_a_name = row < first + head_rows and below < last
        if is_a_name and _names_columns(rows[below], rows[below + 1]):
            head_rows = max(head_rows, below - first + 1)
    notes = [one_line(row[0]) for row in rows[last + 1 :] if row[0]]
    return TextGrid(
        rows[first : first + head_rows],
        rows[first + head_rows : last + 1],
        one_line(" ".join(row[0] for row in rows[:first])),
        ["The sheet is hidden in the workbook.", *notes] if is_hidden else notes,
        {"sheet": one_line(sheet.name)},
    )


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return "\n".join(filter(None, map(one_line, value.splitlines())))
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return Typed.of(value)


def _is_remark(row: list[str]) -> bool:
    """Whether a row has only some words in its first column, as a title or a note does."""
    return len(row) > 1 and not any(row[1:]) and not isinstance(row[0], Typed)


def _names_columns(row: list[str], below: list[str]) -> bool:
    """Words name columns. So do years, and dates that have none below them."""
    for cell, under in zip(row, below, strict=True):
        if isinstance(cell, Typed):
            is_year = isinstance(cell.value, int) and 1800 <= cell.value <= 2200
            above_a_date = isinstance(under, Typed) and isinstance(under.value, date)
            if not (is_year or (isinstance(cell.value, date) and not above_a_date)):
                return False
    return True
