"""The queries or URLs that the command is given: typed, in a list, or in a table's column."""

from __future__ import annotations

import csv
import io
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webmagic.cli.options import read_text
from webmagic.cli.read_table import read_frame, unguarded
from webmagic.errors import Code, WebError
from webmagic.inputs.pasted_lists import without_fences
from webmagic.text import one_line

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {"query": ("query", "queries"), "url": ("url", "urls", "link", "links", "doi")}
_DELIMITERS = ",;\t|"
_QUOTED_CELL = re.compile(rf'(?<![^{_DELIMITERS}]) *"(?:[^"]|"")*+" *(?![^{_DELIMITERS}])')
_TITLE_ROWS = 10  # how far down a heading may be


class _Row(NamedTuple):
    line: int
    raw: str
    cells: list[str]


def entries(typed: str, file: str | None, column: str) -> str | pd.DataFrame:
    """Return lines as they are, or a table's cells, which hold no bullets or numbering."""
    if typed == "-" or not (typed or file or sys.stdin is None or sys.stdin.isatty()):
        typed, file = "", file or "-"
    if not file:
        return typed
    if typed:
        raise WebError(Code.INVALID_INPUT, "There is both --from and typed text.", "Keep one.")
    suffix = Path(file).suffix.lower()
    if suffix in (".json", ".parquet"):
        return read_frame(file)
    text = without_fences(read_text(file))
    if re.match(r'\s*\[\s*\{\s*"', text):
        raise WebError(Code.INVALID_INPUT, "That is JSON, not a list.", "Pipe in --format csv.")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    is_spreadsheet = suffix in (".csv", ".tsv")
    cells = _headed_column(text, column, is_spreadsheet)
    if cells is None:
        _refuse_other_table(text, column, is_spreadsheet)
        if not is_spreadsheet:
            return text
        cells = _lone_column(list(_rows(text, ",")), all_quoted=False)
    import pandas as pd

    return pd.DataFrame({column: list(map(unguarded, cells))}, dtype=object)


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """Yield the rows that hold anything."""
    lines = io.StringIO(text, newline=None).readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    done = 0
    for cells in reader:
        if any(cell.strip(f"{_DELIMITERS} ") for cell in cells):
            raw = "".join(lines[done : reader.line_num]).strip()
            yield _Row(done + 1, raw, [cell.strip() for cell in cells])
        done = reader.line_num


def _headed_column(text: str, column: str, is_spreadsheet: bool) -> list[str] | None:
    for heading in _HEADINGS[column]:
        for delimiter in _DELIMITERS:
            for place, header in enumerate(islice(_rows(text, delimiter), _TITLE_ROWS)):
                names = [cell.lower() for cell in header.cells]
                if heading not in names:
                    continue
                rows = list(_rows(text, delimiter))
                titles, body = rows[:place], rows[place + 1 :]
                if len(names) > 1 and all(len(row.cells) == 1 for row in body) and body:
                    continue  # a list with a line such as "query, plan"
                if len(names) > 1:
                    return _cells_under(header, heading, body)
                unexplained = [row for row in titles if not row.raw.startswith(("#", "sep="))]
                if unexplained and column == "query" and not is_spreadsheet:
                    cause = f"Line {header.line}, {header.raw!r}, could be a heading or a query."
                    fix = "Remove the lines above it; to search for it, put query on line 1 too."
                    raise WebError(Code.INVALID_INPUT, cause, fix)
                return _lone_column(body, all_quoted=header.raw.startswith('"'))
    return None


def _cells_under(header: _Row, heading: str, body: list[_Row]) -> list[str]:
    names = [cell.lower() for cell in header.cells]
    if names.count(heading) > 1:
        cause = f"Line {header.line} names more than one column {heading}."
        raise WebError(Code.INVALID_INPUT, cause, "Rename all but one.")
    place = names.index(heading)
    cells = []
    for row in body:
        cell = "".join(row.cells[place : place + 1])
        if any(row.cells[len(names) :]) or ("\n" in row.raw and not _is_well_quoted(row.raw)):
            raise _misshapen(row, "has more cells than the heading, or an unclosed quotation mark")
        if cell not in row.raw and not _is_well_quoted(row.raw):
            raise _misshapen(row, "has quotation marks that CSV would drop")
        if row.cells != header.cells and not re.fullmatch(r":?-{3,}:?", cell):  # Markdown's rule
            cells.append(cell)
    return cells


def _is_well_quoted(raw: str) -> bool:
    return '"' not in _QUOTED_CELL.sub("", raw)


def _lone_column(rows: list[_Row], *, all_quoted: bool) -> list[str]:
    """Read one column, which may have been typed by hand: quotes round a phrase must stay."""
    cells = []
    for row in rows:
        for line in [row.raw] if _is_well_quoted(row.raw) else row.raw.splitlines():
            quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', line)
            if quoted and (all_quoted or re.search(r'[",;\t\n]', quoted[1])):
                line = quoted[1].replace('""', '"')
            cells.append(line)
    return cells


def _refuse_other_table(text: str, column: str, is_spreadsheet: bool) -> None:
    """Whole rows of a table must not go out as queries or addresses."""
    for delimiter in _DELIMITERS:
        rows = list(_rows(text, delimiter))
        widths = {len(list(filter(None, row.cells))) for row in rows}
        if not rows or min(widths) < 2:
            continue
        # A numbered list from a word processor has a tab after each number.
        if widths == {2} and all(re.fullmatch(r"\W|\W?\d+\W", row.cells[0]) for row in rows):
            continue
        # In plain text, commas are common in queries and rare in addresses.
        has_heading = column == "url" and "/" not in rows[0].raw
        if is_spreadsheet or delimiter == "\t" or has_heading:
            first = one_line(rows[0].raw, 80)
            cause = f"No column is headed {column}: line {rows[0].line} is {first!r}."
            fix = f"Put {column} above the column that you mean, or give one to a line."
            raise WebError(Code.INVALID_INPUT, cause, fix)


def _misshapen(row: _Row, fault: str) -> WebError:
    cause = f"Line {row.line} {fault}: {one_line(row.raw, 80)}"
    fix = 'Put the whole cell in quotation marks and double those within it: """heat pump"", cost"'
    return WebError(Code.INVALID_INPUT, cause, fix)
