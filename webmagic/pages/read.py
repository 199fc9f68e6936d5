"""Read whatever a server sent: a page, a PDF, plain text or a data file."""

from __future__ import annotations

import os
from typing import BinaryIO

from webmagic.errors import WebError
from webmagic.pages.page import NO_TEXT, Page
from webmagic.pages.sniff import SNIFFED_BYTES, sniff
from webmagic.text import strip_controls

MAX_TEXT_BYTES = 4_000_000

_EMPTY = Page(kind="text", status="empty", notice=NO_TEXT)


def read_body(file: BinaryIO, content_type: str | None, url: str) -> Page:
    """Never raises for what the file holds: one that cannot be read has a notice and no text."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(SNIFFED_BYTES)
    file.seek(0)
    if size == len(start) and not start.strip():
        return _EMPTY

    kind = sniff(start, content_type, url)
    if kind == "data":
        return Page(kind="data")
    if kind == "pdf":
        from webmagic.pages.formats.pdf import read_pdf

        return read_pdf(file)
    if kind == "text":
        if size > MAX_TEXT_BYTES:
            limit = f"{MAX_TEXT_BYTES // 10**6} MB"
            notice = f"Text over {limit} is kept as a data file. webmagic.open() gives its bytes."
            return Page(kind="data", notice=notice)
        encoding, text = decode(file.read(), content_type, url)
        text = strip_controls(text.replace("\r\n", "\n").replace("\r", "\n"))
        if not text or text.isspace():
            return _EMPTY
        return Page(text, kind="text", encoding=encoding)

    from webmagic.pages.dom.limits import check_size

    try:
        check_size(size)
        encoding, html = decode(file.read(), content_type, url)
        return read_page(html, url)._replace(encoding=encoding)
    except WebError as error:
        return Page(notice=str(error))


# Part of the cache key. Raise it with any change to what a page reads as.
READER_VERSION: int = 3


def read_page(html: str | bytes, url: str = "") -> Page:
    """Return a page's main text as Markdown, with its metadata. Links resolve against `url`.

    Raises WEB_TOO_LARGE past the limits on size and nesting, and nothing else.
    """
    from webmagic.pages.dom.limits import check_size
    from webmagic.pages.formats.html import read_html

    if isinstance(html, str):
        return read_html(html, url)
    check_size(len(html))
    encoding, text = decode(html, None, url)
    return read_html(text, url)._replace(encoding=encoding)


def decode(body: bytes, content_type: str | None, url: str) -> tuple[str, str]:
    """Return the encoding's name and the text."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body, url=url)
