"""Read whatever a server sent: a page, a PDF, plain text or a data file."""

from __future__ import annotations

import os
from typing import BinaryIO

from webmagic.errors import WebError
from webmagic.pages.page import NO_TEXT, Page
from webmagic.pages.reader import decode, read_page
from webmagic.pages.sniff import SNIFFED_BYTES, sniff
from webmagic.text import inert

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
        from webmagic.pages.pdf import read_pdf

        return read_pdf(file)
    if kind == "text":
        if size > MAX_TEXT_BYTES:
            limit = f"{MAX_TEXT_BYTES // 10**6} MB"
            notice = f"Text over {limit} is kept as a data file. webmagic.open() gives its bytes."
            return Page(kind="data", notice=notice)
        encoding, text = decode(file.read(), content_type, url)
        text = inert(text.replace("\r\n", "\n").replace("\r", "\n"))
        if not text or text.isspace():
            return _EMPTY
        return Page(text, kind="text", encoding=encoding)

    from webmagic.pages.limits import check_size

    try:
        check_size(size)
        encoding, html = decode(file.read(), content_type, url)
        return read_page(html, url)._replace(encoding=encoding)
    except WebError as error:
        return Page(notice=str(error))
