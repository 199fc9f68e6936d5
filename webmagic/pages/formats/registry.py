"""Every document format, how it is recognised, and the functions that read it."""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from webmagic.errors import Code, WebError
from webmagic.pages.formats import sniff
from webmagic.pages.page import Page

if TYPE_CHECKING:
    import pandas as pd


class Format(NamedTuple):
    """One document format. Each is a constant in `FORMATS`.

    Its functions are named as "module:function" within this package, so that a parser is imported
    only when a body needs it. Both take the open file, the Content-Type header and the URL.
    """

    name: str  # `Page.format`, and `document` in a snapshot
    description: str  # completes "this is ..." in a message
    recognises: Callable[[sniff.Sample], bool]
    text_reader: str
    table_reader: str | None
    version: int  # raise it with any change to what such a body reads as
    isolated: bool = False  # read in a worker process, since a file can exhaust its parser

    def read_text(self, file: BinaryIO, content_type: str | None, url: str) -> Page:
        page: Page = resolve_name(f"{__package__}.{self.text_reader}")(file, content_type, url)
        return page

    def read_tables(self, file: BinaryIO, content_type: str | None, url: str) -> list[pd.DataFrame]:
        if self.table_reader is None:  # an empty list would say that it has no tables
            readable = " and ".join(each.description for each in FORMATS if each.table_reader)
            raise WebError(
                Code.INVALID_INPUT,
                f"tables() reads {readable}, and this is {self.description}.",
                "Read its bytes instead, as in pd.read_csv(webmagic.open(url)).",
            )
        return list(resolve_name(f"{__package__}.{self.table_reader}")(file, content_type, url))


# The first that recognises a body reads it. A new format takes bodies from one of these, usually
# "data": raise that one's version too, so that its cached pages are read again.
FORMATS = (
    Format("pdf", "a PDF", sniff.is_pdf, "pdf:read_text", None, version=3, isolated=True),
    Format("html", "HTML", sniff.is_html, "html:read_text", "html:read_tables", version=3),
    Format("text", "plain text", sniff.is_text, "plain:read_text", None, version=3),
    Format("data", "a data file", lambda sample: True, "plain:read_data", None, version=3),
)
_VERSIONS = {each.name: each.version for each in FORMATS}


def detect_format(start: bytes, content_type: str | None, url: str, end: bytes = b"") -> Format:
    """Return the format of a body that begins with `start`."""
    sample = sniff.Sample(start[: sniff.SNIFFED_BYTES], content_type, url, end)
    return next(each for each in FORMATS if each.recognises(sample))


def reader_version(format_name: str | None) -> int:
    """Return the version of the code that reads a format.

    None stands for a page that was blocked or empty, which the HTML code decides. A format that
    only a later release knows is a data file to this one.
    """
    return _VERSIONS.get(format_name or "html", _VERSIONS["data"])
