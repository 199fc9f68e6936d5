"""The one reader of tables saved as text, with commas, semicolons, tabs or pipes between cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from webmagic.errors import Code, WebError
from webmagic.text import one_line

DELIMITERS = ",;\t|"
TITLE_ROWS = 10  # how far down a heading may be

_QUOTED_CELL = re.compile(rf'(?<![^{DELIMITERS}]) *"(?:[^"]|"")*+" *(?![^{DELIMITERS}])')
_OPENING_CHARS = 100_000
_RULE_OR_FENCE = re.compile(r"(?:\|? *:?-{3,}:? *)++\|?|```")  # of a table copied from Markdown


class DelimitedRow(NamedTuple):
    line: int
    raw: str
    cells: list[str]

    @property
    def names(self) -> list[str]:
        """The cells as headings, which are matched whatever their case."""
        return [cell.strip().lower() for cell in self.cells]


class HeadedTable(NamedTuple):
    titles: list[DelimitedRow]  # whatever stands above the header
    header: DelimitedRow
    body: list[DelimitedRow]

    def checked_body(self) -> Iterator[DelimitedRow]:
        """Yield the rows of data, and refuse one whose cells may be in the wrong columns."""
        names = self.header.names
        for row in self.body:
            is_too_wide = any(map(str.strip, row.cells[len(names) :]))
            if is_too_wide or ("\n" in row.raw and not is_well_quoted(row.raw)):
                fault = "has more cells than the heading, or an unclosed quotation mark"
                raise misshapen(row, fault)
            is_repeat = row.cells[0].strip().lower() == names[0] and row.names == names
            if not is_repeat and not _RULE_OR_FENCE.fullmatch(row.raw):
                yield row

    def place_of(self, heading: str) -> int:
        if self.header.names.count(heading) > 1:
            cause = f"Line {self.header.line} names more than one column {heading}."
            raise WebError(Code.INVALID_INPUT, cause, "Rename all but one.")
        return self.header.names.index(heading)


def rows_of(text: str, delimiter: str) -> Iterator[DelimitedRow]:
    """Yield the rows that hold anything."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = re.findall(r".*\n|.+", text.replace("\r\n", "\n").replace("\r", "\n"))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    done = 0
    for cells in reader:
        if any(cell.strip(f"{DELIMITERS} ") for cell in cells):
            yield DelimitedRow(done + 1, "".join(lines[done : reader.line_num]).strip(), cells)
        done = reader.line_num


def possible_headers(text: str) -> Iterator[DelimitedRow]:
    """Yield the rows near the top, as each delimiter would split them."""
    for delimiter in DELIMITERS:
        yield from islice(rows_of(text[:_OPENING_CHARS], delimiter), TITLE_ROWS)


def table_headed(text: str, heading: str) -> HeadedTable | None:
    """Find the delimiter, and the row near the top, that give a column this heading."""
    for delimiter in DELIMITERS:
        for place, header in enumerate(islice(rows_of(text, delimiter), TITLE_ROWS)):
            if heading not in header.names:
                continue
            rows = list(rows_of(text, delimiter))
            body = rows[place + 1 :]
            # A list may have a line such as "query, plan".
            if len(header.cells) == 1 or not body or any(len(row.cells) > 1 for row in body):
                return HeadedTable(rows[:place], header, body)
    return None


def is_well_quoted(raw: str) -> bool:
    return '"' not in _QUOTED_CELL.sub("", raw)


def misshapen(row: DelimitedRow, fault: str) -> WebError:
    cause = f"Line {row.line} {fault}: {one_line(row.raw, 80)}"
    fix = 'Put the whole cell in quotation marks and double those within it: """heat pump"", cost"'
    return WebError(Code.INVALID_INPUT, cause, fix)
