"""Reading a filled sheet, or what ASReview or Rayyan exported, as rows with their votes."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from webmagic.errors import Code, WebError
from webmagic.request.typed.text_files import OFFICE_FILES, text_of
from webmagic.review.decisions.values import STAGES
from webmagic.works.formats import csv_export, ris
from webmagic.works.formats.delimited import (
    TITLE_ROWS,
    DelimitedRow,
    HeadedTable,
    possible_headers,
    table_headed,
)
from webmagic.works.record import ExportedWork, ExportError, hit_of
from webmagic.works.work import Work

_NAMING = ("work_id", "title", "primary_title", "article_title", "doi", "pmid", "url")
_DECIDING = (*STAGES, "decision", "asreview_label")
_REASON_TAG = re.compile(r"asreview_tag_(?:exclusion_)?reasons?_(\w+)")
_RAYYAN_VOTES = re.compile(r'RAYYAN-INCLUSION: *\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)\}')
_RAYYAN_VOTE = re.compile(r'"((?:[^"\\]|\\.)*)" *=> *"([^"]*)"')


class Mark(NamedTuple):
    """A decision as the file spells it."""

    screener: str  # "" unless the file has several
    stage: str  # "" unless the file says
    decision: str


class ScreenedRow(NamedTuple):
    place: str
    ids: list[str]
    marks: list[Mark]
    reasons: list[str]
    unread: Iterator[ExportedWork]  # its record: reading is slow, and seldom needed beside an id

    def read_record(self) -> Work:
        """Read it, once, as `add_records` would."""
        try:
            return next(filter(None, map(hit_of, self.unread)), Work())
        except ExportError:
            return Work()  # it will match nothing, and be named


def screened_rows(content: bytes, name: str, *, needs_votes: bool = False) -> list[ScreenedRow]:
    try:
        if content.startswith(OFFICE_FILES):
            tables = list(_sheets(content))
        else:
            # ASReview leaves a byte-order mark on what was the first heading.
            text = text_of(content, "It").replace("\ufeff", "")
            if not (tables := list(islice(_delimited(text), 1))) and re.search(r"(?m)^TY +-", text):
                return list(_ris_rows(text))
        if not tables:
            cause = "No column is headed work_id, title, doi, pmid or url."
            raise WebError(Code.INVALID_INPUT, cause, "Give a sheet as XLSX or CSV, or a RIS file.")
        voting = [one for one in tables if {*_DECIDING, "notes"} & {*_headings(one.header)}]
        if needs_votes and not voting:
            cause = "No column is headed screening, eligibility or decision."
            fix = (
                'Rename the one that has the decisions, or for a plain list add decision="include".'
            )
            raise WebError(Code.INVALID_INPUT, cause, fix)
        return [row for table in voting or tables[:1] for row in _table_rows(table)]
    except WebError as error:
        cause, fix = error.cause, error.fix
    except (CalamineError, csv.Error) as error:
        cause, fix = f"{error}.", "Save or export it again. If it is a zip, unpack it."
    raise WebError(Code.INVALID_INPUT, f"{name} cannot be read. {cause}", fix)


def _headings(row: DelimitedRow) -> list[str]:
    return [re.sub(r"[\s-]+", "_", name) for name in row.names]


def _sheets(content: bytes) -> Iterator[HeadedTable]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        lines = enumerate(sheet.to_python(skip_empty_area=False), 1)
        rows = [DelimitedRow(at, "", list(map(_cell_text, cells))) for at, cells in lines]
        rows = [row for row in rows if any(row.cells)]
        for place, row in enumerate(rows[:TITLE_ROWS]):
            if set(_NAMING).intersection(_headings(row)):
                yield HeadedTable(rows[:place], row, rows[place + 1 :])
                break


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _delimited(text: str) -> Iterator[HeadedTable]:
    for row in possible_headers(text):
        for heading, name in zip(_headings(row), row.names, strict=True):
            if heading in _NAMING and (table := table_headed(text, name)):
                yield table


def _table_rows(table: HeadedTable) -> Iterator[ScreenedRow]:
    headings = _headings(table.header)
    table = table._replace(header=table.header._replace(cells=headings))
    read = {*_DECIDING, "work_id", "reason", "notes", *filter(_REASON_TAG.fullmatch, headings)}
    places = {name: table.place_of(name) for name in headings if name in read}
    fields = csv_export.field_places(table.header)
    for row in table.checked_body():
        cells = {name: row.cells[at].strip() for name, at in places.items() if at < len(row.cells)}
        yield _row(f"row {row.line}", cells, map(csv_export.record_in, [row], [fields]))


def _ris_rows(text: str) -> Iterator[ScreenedRow]:
    for number, record in enumerate(re.split(r"(?m)^(?=TY +-)", text)[1:], 1):
        if not re.search(r"(?m)^ER\b", record):
            cause = f"Record {number} has no end, so the file may have been cut short."
            raise WebError(Code.INVALID_INPUT, cause, "Export it again.")
        record = record.replace("\r", "")
        notes = re.findall(r"(?m)^N1 +- *(.*(?:\n(?![A-Z][A-Z0-9] +-).+)*)", record)
        cells = {"notes": "\n".join(notes)}
        for note in map(str.strip, notes):  # ASReview writes a note where a table has a column
            name, _, value = note.partition(": ")
            if _REASON_TAG.fullmatch(name):
                cells[name] = value
            elif note in ("ASReview_relevant", "ASReview_irrelevant"):
                cells["asreview_label"] = "1" if note == "ASReview_relevant" else "0"
        yield _row(f"record {number}", cells, ris.read(record))


def _row(place: str, cells: dict[str, str], unread: Iterator[ExportedWork]) -> ScreenedRow:
    ids, reasons = [cells.get("work_id", "")], [cells.get("reason", "")]
    marks = [Mark("", x if x in STAGES else "", cells[x]) for x in _DECIDING if cells.get(x)]
    for name, cell in cells.items():
        if cell in ("1", "1.0") and (tag := _REASON_TAG.fullmatch(name)):
            reasons.append(tag[1].replace("_", " "))
    if notes := cells.get("notes", ""):
        ids += re.findall(r"\bwork_id: ([\w-]+)", notes)
        # An export that was imported again keeps its old votes, and Rayyan appends the new.
        if found := list(_RAYYAN_VOTES.finditer(notes)):
            marks += [Mark(who, "", vote) for who, vote in _RAYYAN_VOTE.findall(found[-1][1])]
            notes = notes[found[-1].end() :].partition("USER-NOTES:")[0]
            for pooled in re.findall(r"RAYYAN-EXCLUSION-REASONS: ([^|\n]*)", notes):
                reasons += pooled.split(",")
        reasons += re.findall(r"^Exclusion reason: ([^;\n]*)", notes)  # Covidence's
    return ScreenedRow(place, list(filter(None, ids)), marks, reasons, unread)
