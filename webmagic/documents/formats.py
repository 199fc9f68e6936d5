"""Every document format, how it is recognised, and the functions that read it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Protocol

from webmagic.documents import sniff
from webmagic.documents.page import Page
from webmagic.errors import Code, WebError
from webmagic.text import one_line

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.documents.tables.text_grid import TextGrid


class TextReader(Protocol):
    def read_text(self, file: BinaryIO, content_type: str | None, url: str) -> Page: ...


class TableReader(Protocol):
    def read_tables(self, file: BinaryIO, content_type: str | None, url: str) -> list[TextGrid]: ...


class Reader(TextReader, TableReader, Protocol):
    """A module that reads both."""


class DecimalMark(NamedTuple):
    """How to settle a column such as 51,544 when the tables themselves do not."""

    given: str | None = None
    by_text: bool = True  # whether the document's text may settle it


class Format(NamedTuple):
    """One document format. Each is a constant in `FORMATS`.

    `text_reader` and `table_reader` import the reader's module and return it, so that a parser is
    loaded only when a body needs it.
    """

    name: str  # `Page.format`, and `document` in a snapshot
    description: str  # completes "this is ..." in a message
    recognises: Callable[[sniff.Sample], bool]
    text_reader: Callable[[], TextReader] | None
    table_reader: Callable[[], TableReader] | None
    version: int  # raise it with any change to what such a body reads as
    isolated: bool = False  # read in a worker process, since a file can exhaust its parser

    def read_text(self, file: BinaryIO, content_type: str | None, url: str) -> Page:
        if self.text_reader is None:
            return Page(format=self.name)
        read = self.text_reader().read_text
        try:
            with self._naming_failures():
                return read(file, content_type, url)
        except WebError as error:
            return Page(format=self.name, notice=str(error))

    def read_tables(
        self, file: BinaryIO, content_type: str | None, url: str, decimal: DecimalMark
    ) -> list[pd.DataFrame]:
        from webmagic.documents.tables.dataframes import data_frames

        def text() -> str:
            file.seek(0)
            return self.read_text(file, content_type, url).text if decimal.by_text else ""

        if self.table_reader is None:  # an empty list would say that it has no tables
            *others, last = (each.description for each in FORMATS if each.table_reader)
            raise WebError(
                Code.INVALID_INPUT,
                f"tables() reads {', '.join(others)} or {last}, and this is {self.description}.",
                "Read its bytes instead, as in pd.read_csv(webmagic.open(url)).",
            )
        read = self.table_reader().read_tables
        with self._naming_failures():
            return data_frames(read(file, content_type, url), decimal.given, text)

    @contextlib.contextmanager
    def _naming_failures(self) -> Iterator[None]:
        """Libraries raise all sorts for a damaged file, and Rust's panic is no Exception."""
        try:
            yield
        except (WebError, MemoryError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            if not self.isolated:
                raise
            said = one_line(f"{type(error).__name__}: {error}", 120)
            cause = f"This file was not read: it is damaged, or webmagic's reader failed ({said})."
            raise WebError(Code.INVALID_INPUT, cause, "webmagic.open() gives its bytes.") from None


def _pdf() -> Reader:
    from webmagic.documents.pdf import read_pdf

    return read_pdf


def _docx() -> Reader:
    from webmagic.documents.office import docx

    return docx


def _xlsx() -> TableReader:
    from webmagic.documents.office import xlsx

    return xlsx


def _jats() -> Reader:
    from webmagic.documents.jats import read_jats

    return read_jats


def _feed() -> TextReader:
    from webmagic.documents import feed

    return feed


def _html() -> Reader:
    from webmagic.documents.html import read_html

    return read_html


def _plain() -> TextReader:
    from webmagic.documents import plain

    return plain


# The first that recognises a body reads it. A new format takes bodies from one of these, usually
# "data": raise that one's version too, so that its cached pages are read again.
FORMATS = (
    Format("pdf", "a PDF", sniff.is_pdf, _pdf, _pdf, version=5, isolated=True),
    Format("docx", "a Word file", sniff.is_docx, _docx, _docx, version=2, isolated=True),
    Format("xlsx", "an Excel workbook", sniff.is_xlsx, None, _xlsx, version=2, isolated=True),
    Format("jats", "a JATS article", sniff.is_jats, _jats, _jats, version=2, isolated=True),
    Format("feed", "a feed", sniff.is_feed, _feed, None, version=2, isolated=True),
    Format("html", "HTML", sniff.is_html, _html, _html, version=5),
    Format("text", "plain text", sniff.is_text, _plain, None, version=4),
    Format("data", "a data file", lambda sample: True, None, None, version=4),
)
_VERSIONS = {each.name: each.version for each in FORMATS}


def reader_version(format_name: str | None) -> int:
    """Return the version of the code that reads a format.

    None stands for a page that was blocked or empty, which the HTML code decides. A format that
    only a later release knows is a data file to this one.
    """
    return _VERSIONS.get(format_name or "html", _VERSIONS["data"])
