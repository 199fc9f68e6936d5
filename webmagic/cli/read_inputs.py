"""The queries or URLs that the command is given: typed, in a list, or in a table's column."""

from __future__ import annotations

import re
import sys
from pathlib import Path

import pandas as pd

from webmagic.cli.read_table import read_frame, unguarded
from webmagic.cli.shared_options import read_text
from webmagic.errors import Code, WebError
from webmagic.request.typed.pasted_lists import addresses_in
from webmagic.text import one_line
from webmagic.text.markdown import without_fences
from webmagic.works.formats.delimited import (
    DELIMITERS,
    DelimitedRow,
    HeadedTable,
    is_well_quoted,
    misshapen,
    rows_of,
    table_headed,
)

_MANUSCRIPTS = (".docx", ".tex", ".ipynb", ".md", ".qmd", ".rmd")
_HEADINGS = {"query": ("query", "queries"), "url": ("url", "urls", "link", "links", "doi")}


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
    if column == "url" and suffix in _MANUSCRIPTS:
        from webmagic.citations.cited_links import manuscript_links

        if suffix != ".md" or not _is_list_of_addresses(read_text(file)):
            if (cited := manuscript_links(Path(file).expanduser())).empty:
                raise WebError(Code.INVALID_INPUT, f"{file} cites no address.", "Check the path.")
            return cited
    text = without_fences(read_text(file))
    if re.match(r'\s*\[\s*\{\s*"', text):
        raise WebError(Code.INVALID_INPUT, "That is JSON, not a list.", "Pipe in --format csv.")
    is_spreadsheet = suffix in (".csv", ".tsv")
    cells = _headed_column(text, column, is_spreadsheet)
    if cells is None:
        cells = _saved_series(text)
    if cells is None:
        _refuse_other_table(text, column, is_spreadsheet)
        if not is_spreadsheet:
            return text
        cells = _only_filled_column(text) or _lone_column(
            list(rows_of(text, ",")), all_quoted=False
        )
    return pd.DataFrame({column: list(map(unguarded, cells))}, dtype=object)


def _is_list_of_addresses(markdown: str) -> bool:
    return all(" " not in line for line in addresses_in(markdown))


def _headed_column(text: str, column: str, is_spreadsheet: bool) -> list[str] | None:
    for heading in _HEADINGS[column]:
        if not (table := table_headed(text, heading)):
            continue
        header = table.header
        if len(header.cells) > 1:
            return _cells_at(table, table.place_of(heading))
        unexplained = [row for row in table.titles if not row.raw.startswith(("#", "sep="))]
        if unexplained and column == "query" and not is_spreadsheet:
            cause = f"Line {header.line}, {header.raw!r}, could be a heading or a query."
            fix = "Remove the lines above it; to search for it, put query on line 1 too."
            raise WebError(Code.INVALID_INPUT, cause, fix)
        return _lone_column(table.body, all_quoted=header.raw.startswith('"'))
    return None


def _saved_series(text: str) -> list[str] | None:
    """Read what `Series.to_csv` writes: the index has no heading, and a nameless Series is 0."""
    for heading in ("", "0"):
        table = table_headed(text, heading)
        if not table or not all(row.raw.startswith(("#", "sep=")) for row in table.titles):
            continue
        names = table.header.names
        if names == ["0"] and table.body:
            return _lone_column(table.body, all_quoted=table.header.raw.startswith('"'))
        if len(names) > 1 and not names[0] and not any(names[2:]):
            return _cells_at(table, 1)
    return None


def _only_filled_column(text: str) -> list[str]:
    """A spreadsheet also saves the empty columns beside a list."""
    for delimiter in DELIMITERS:
        rows = list(rows_of(text, delimiter))
        if all(len(row.cells) > 1 and not any(row.names[1:]) for row in rows):
            return [row.cells[0].strip() for row in rows]
    return []


def _cells_at(table: HeadedTable, place: int) -> list[str]:
    cells = []
    for row in table.checked_body():
        cell = "".join(row.cells[place : place + 1]).strip()
        if cell not in row.raw and not is_well_quoted(row.raw):
            raise misshapen(row, "has quotation marks that CSV would drop")
        cells.append(cell)
    return cells


def _lone_column(rows: list[DelimitedRow], *, all_quoted: bool) -> list[str]:
    """Read one column, which may have been typed by hand: quotes round a phrase must stay."""
    cells = []
    for row in rows:
        for line in [row.raw] if is_well_quoted(row.raw) else row.raw.splitlines():
            quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', line)
            if quoted and (all_quoted or re.search(r'[",;\t\n]', quoted[1])):
                line = quoted[1].replace('""', '"')
            cells.append(line)
    return cells


def _refuse_other_table(text: str, column: str, is_spreadsheet: bool) -> None:
    """Whole rows of a table must not go out as queries or addresses."""
    for delimiter in DELIMITERS:
        rows = list(rows_of(text, delimiter))
        widths = {len(list(filter(None, row.names))) for row in rows}
        has_gaps = is_spreadsheet and len({len(row.cells) for row in rows}) == 1
        if not rows or (max if has_gaps else min)(widths) < 2:
            continue
        # A numbered list from a word processor has a tab after each number.
        if widths == {2} and all(re.fullmatch(r"\W|\W?\d+\W", row.names[0]) for row in rows):
            continue
        # In plain text, commas are common in queries and rare in addresses.
        has_heading = column == "url" and "/" not in rows[0].raw
        if is_spreadsheet or delimiter == "\t" or has_heading:
            first = one_line(rows[0].raw, 80)
            cause = f"No column is headed {column}: line {rows[0].line} is {first!r}."
            fix = f"Put {column} above the column that you mean, or give one to a line."
            raise WebError(Code.INVALID_INPUT, cause, fix)
