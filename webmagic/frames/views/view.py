"""A table's view: one declaration, which is drawn as HTML and printed as terminal text.

To give a table a view, subclass `View` beside the code that makes the table:

    class LinksView(View):
        layouts = (("text", "url", "hash"),)

        def columns(self) -> list[Column]:
            return [Column("Link", lambda row: titled(row["url"], row["text"])), HASH]

        def notes(self) -> list[str]:
            return [f"{self.extent('link')}."]

    class Links(Table):
        _views = (LinksView,)
"""

from __future__ import annotations

import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import pandas as pd
from markupsafe import Markup

from webmagic.frames.views import markup
from webmagic.text import count, one_line, strip_controls

# How many rows a table draws. pandas' `display.max_rows` moves both limits.
SHOWN_ROWS = 300  # with their hashes, 5,000 rows then add under 1 MB to a notebook
_UNFOLDED_ROWS = 20
_PANDAS_DEFAULT = 60
_WRAPPER = textwrap.TextWrapper(width=76, break_long_words=False, break_on_hyphens=False)


class ShownRow(dict[Any, Any]):
    """One row's values by column, with the index label that selects it."""

    label: object = ""
    added: Mapping[Any, Any] = {}  # the user's own cells, where a view sets them apart


class Line(NamedTuple):
    """Some words in a cell. A terminal prints a row's status and title, and the rest beneath."""

    words: str
    draw: Callable[[str], str] | None = markup.text  # None keeps the line out of the HTML
    role: Literal["status", "title", "detail", "unprinted"] = "detail"
    wraps: bool = False


class Column(NamedTuple):
    """A heading, and how a row's cell reads under it."""

    heading: str
    read: Callable[[ShownRow], Line | list[Line]]
    is_prose: bool = False


class Verdict(NamedTuple):
    """What a table comes to: above it in HTML, and last in a terminal, where the eye lands."""

    words: str
    reason: str = ""
    is_fault: bool = False


class View:
    """How one frame reads. It is made for one display, and then dropped."""

    layouts: ClassVar[Sequence[tuple[str, ...]]] = ()  # the sets of columns that it knows
    folds = True  # rows past the first screen
    last_notes: Sequence[str] = ()  # from a table that borrows another's view
    # For the terminal:
    is_numbered = False
    is_spaced = False  # a blank line follows each row
    wraps_notes = False
    margin = 0  # the width in which a status stands. With none, it stands in brackets
    indent = 3

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        self.frame = frame
        self.shown = shown

    @cached_property
    def records(self) -> list[ShownRow]:
        return records_of(self.frame, self.shown)

    def suits(self) -> bool:
        """Say whether the frame is still as we made it. If not, pandas displays it."""
        # An empty table's view says that nothing was found, which is false if a filter emptied it.
        is_emptied = self.frame.empty and getattr(self.frame, "_is_filtered", False)
        return has_only(self.frame, *self.layouts) and not is_emptied

    def columns(self) -> list[Column]:
        raise NotImplementedError

    def group(self, record: ShownRow) -> Sequence[str]:
        """Return the heading that a row stands under, and any lines that a terminal adds to it."""
        return ()

    def verdict(self) -> Verdict | None:
        return None

    def problems(self, seen: int) -> list[str]:
        """Return what must not be missed by a reader who sees only the first `seen` rows."""
        return []

    def notes(self) -> list[str]:
        return []

    def extent(self, noun: str, plural: str | None = None) -> str:
        shown, whole = len(self.records), count(len(self.frame), noun, plural)
        return whole if shown >= len(self.frame) else f"First {shown:,} of {whole}"

    def html(self) -> Markup:
        if not (verdict := self.verdict()):
            return self.drawn_body()
        words = (markup.badge if verdict.is_fault else markup.bold)(verdict.words)
        lead = markup.join(filter(None, [words, verdict.reason]), " ")
        return markup.line(lead, "margin-bottom:4px") + self.drawn_body()

    def drawn_body(self) -> Markup:
        problems = problems_html(self.problems(unfolded_rows()))
        notes = markup.join(map(markup.note, [*self.notes(), *self.last_notes]))
        return self.drawn_rows(self.records) + problems + notes

    def drawn_rows(self, records: list[ShownRow]) -> Markup:
        if not records:
            return Markup()
        draw = self._drawn_table
        return folded_table(records, draw) if self.folds else draw(records)

    def _drawn_table(self, records: Sequence[ShownRow]) -> Markup:
        """Lead each row with the label that selects it, under a heading for each group."""
        columns = self.columns()
        rows, last = [], ""
        for record in records:
            if (group := "".join(self.group(record)[:1])) != last:
                rows.append(markup.heading_row(last := group, len(columns) + 1))
            label = markup.dim(markup.text(record.label))
            rows.append(markup.row([label, *(_drawn(column, record) for column in columns)]))
        return markup.table(["", *(column.heading for column in columns)], rows)

    def plain(self) -> str:
        lines = list(self.printed_rows())
        notes = [*problems_plain(self.problems(len(self.records))), *self.notes(), *self.last_notes]
        ending = wrapped(notes) if self.wraps_notes else notes
        if verdict := self.verdict():
            lines += [""] * bool(lines and not self.is_spaced)
            ending = [*ending, f"{verdict.words} {verdict.reason}".strip()]
        return strip_controls("\n".join([*lines, *ending])).rstrip()

    def printed_rows(self) -> Iterator[str]:
        columns = self.columns()
        last: Sequence[str] = ()
        for record in self.records:
            if (group := self.group(record)) != last:
                yield from map(one_line, last := group)
            cells = (column.read(record) for column in columns)
            lines = [one for cell in cells for one in ([cell] if isinstance(cell, Line) else cell)]
            yield from self._printed(record.label, lines)

    def _printed(self, label: object, lines: list[Line]) -> list[str]:
        lead = f"{one_line(str(label))}. " if self.is_numbered else ""
        titles: list[str] = []
        below: list[str] = []
        for words, _, role, wraps in lines:
            if role == "status" and words:
                said = one_line(words)
                lead += said.ljust(self.margin) if self.margin else f"[{said}] "
            elif role == "title":
                first, *rest = (wraps and wrapped([words])) or [one_line(words)]
                titles.append(first)
                below[:0] = rest
            elif role == "detail" and words:
                below += wrapped([words]) if wraps else [one_line(words)]
        indented = (" " * self.indent + one for one in below)
        return [lead + "  ".join(titles), *indented, *[""] * self.is_spaced]


def folded_table(rows: Sequence[Any], draw: Callable[[Sequence[Any]], Markup]) -> Markup:
    """Draw the first screen of rows, and fold the rest away."""
    table, rest = draw(rows[: unfolded_rows()]), rows[unfolded_rows() :]
    if not rest:
        return table
    return table + markup.folded(count(len(rest), "more row"), draw(rest))


def _drawn(column: Column, record: ShownRow) -> str:
    cell = column.read(record)
    if isinstance(cell, Line):
        return cell.draw(cell.words) if cell.draw else ""
    lines = markup.join(markup.line(one.draw(one.words)) for one in cell if one.draw)
    return markup.line(lines, markup.WRAPPED) if column.is_prose else lines


def titled(url: str | None, title: str) -> list[Line]:
    """A link. A terminal has none, and prints the address under the title."""
    link = Line(one_line(title, 200), lambda _: markup.title_link(url or "", title, 200), "title")
    return [link, Line(url or "", None)]


def faint(words: str) -> Line:
    return Line(words, lambda _: markup.dim(markup.text(words)))


def status(words: str, *, is_fault: bool) -> Line:
    return Line(words, markup.badge if is_fault else markup.text, "status")


HASH = Column(
    "Hash", lambda row: Line(str(row["hash"] or ""), markup.short_hash if row["hash"] else None)
)


def tally(values: Iterable[str], order: Sequence[str]) -> str:
    counts = Counter(values)
    return ", ".join(f"{counts[one]:,} {one}" for one in order if counts[one])


def problems_html(problems: list[str]) -> Markup:
    """List what went wrong, a line each. A long list folds as a table does."""
    drawn, unfolded = _at_most(drawn_rows(), problems), unfolded_rows()
    listed = markup.join(map(markup.note, drawn[:unfolded]))
    if len(drawn) <= unfolded:
        return listed
    more = f"{len(problems) - unfolded:,} more"
    return listed + markup.folded(more, markup.join(map(markup.note, drawn[unfolded:])))


def problems_plain(problems: list[str]) -> list[str]:
    return _at_most(plain_rows(), problems)


def _at_most(limit: int, problems: list[str]) -> list[str]:
    if len(problems) <= limit:
        return problems
    more = f"{len(problems) - limit:,} more like these: raise display.max_rows in pandas."
    return [*problems[:limit], more]


def has_only(frame: pd.DataFrame, *layouts: tuple[str, ...]) -> bool:
    """Say whether the columns are still ours, so that a view would hide nothing."""
    return tuple(frame.columns) in layouts and not any(frame.index.names)


def wrapped(paragraphs: Iterable[str]) -> list[str]:
    return [part for whole in paragraphs for part in _WRAPPER.wrap(one_line(whole))]


def records_of(frame: pd.DataFrame, shown: int) -> list[ShownRow]:
    """Return the first rows, with None for every kind of missing value."""
    names = frame.columns.tolist()
    head = frame if len(frame) <= shown else frame.iloc[:shown]
    rows = head.to_numpy(dtype=object).tolist()
    records = [ShownRow(zip(names, map(_present, row), strict=True)) for row in rows]
    for record, label in zip(records, head.index.tolist(), strict=True):
        record.label = label
    return records


def values_of(column: pd.Series[Any]) -> list[Any]:
    cells = column.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = None
    return list(cells)


def _present(value: Any) -> Any:
    missing = value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)
    return None if missing else value


def plain_rows() -> int:
    """Return how many rows are printed in a terminal, where nothing folds."""
    return int(pd.get_option("display.max_rows") or sys.maxsize)


def drawn_rows() -> int:
    """Return how many rows are in the HTML, folded or not."""
    return max(SHOWN_ROWS, plain_rows())


def unfolded_rows() -> int:
    """Return how many rows stand above the fold. Ours are taller than those of pandas."""
    return _UNFOLDED_ROWS if plain_rows() == _PANDAS_DEFAULT else plain_rows()
