"""Read whatever a server sent, by way of its format."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, BinaryIO

from webmagic.pages.formats.registry import Format, detect_format
from webmagic.pages.formats.sniff import SNIFFED_BYTES, ZIP_LISTING_BYTES, ZIP_SIGNATURE
from webmagic.pages.page import EMPTY_BODY, Page

if TYPE_CHECKING:
    import pandas as pd


def read_body(file: BinaryIO, content_type: str | None, url: str) -> Page:
    """Never raises for what the file holds: one that cannot be read has a notice and no text."""
    file.seek(0)
    if not file.read(SNIFFED_BYTES).strip() and not file.read(1):
        return EMPTY_BODY
    return format_of(file, content_type, url).read_text(file, content_type, url)


def format_of(file: BinaryIO, content_type: str | None, url: str) -> Format:
    """Recognise a body, and leave the file at its start."""
    file.seek(0)
    start, end = file.read(SNIFFED_BYTES), b""
    if start.startswith(ZIP_SIGNATURE):
        file.seek(max(0, file.seek(0, io.SEEK_END) - ZIP_LISTING_BYTES))
        end = file.read()
    file.seek(0)
    return detect_format(start, content_type, url, end)


def read_tables(body: bytes, content_type: str | None, url: str) -> list[pd.DataFrame]:
    """Return a document's data tables in the order in which they begin.

    Raises INVALID_INPUT for a format whose tables cannot be read.
    """
    return detect_format(body, content_type, url).read_tables(io.BytesIO(body), content_type, url)


def read_page(html: str | bytes, url: str = "") -> Page:
    """Return a page's main text as Markdown, with its metadata. Links resolve against `url`.

    Raises WEB_TOO_LARGE past the limits on size and nesting, and nothing else.
    """
    from webmagic.pages.formats.html import decode_html, read_html

    if isinstance(html, str):
        return read_html(html, url)
    encoding, text = decode_html(io.BytesIO(html), None, url)
    return read_html(text, url)._replace(encoding=encoding)
