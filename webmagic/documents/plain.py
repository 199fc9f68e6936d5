"""Bodies that need no parser: plain text, and data files, which are kept as bytes."""

from __future__ import annotations

import os
from typing import BinaryIO

from webmagic.documents.page import EMPTY_BODY, Page
from webmagic.text import strip_controls

MAX_TEXT_BYTES = 4_000_000


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    if size_of(file) > MAX_TEXT_BYTES:
        limit = f"{MAX_TEXT_BYTES // 10**6} MB"
        notice = f"Text over {limit} is kept as a data file. webmagic.open() gives its bytes."
        return Page(format="data", notice=notice)
    encoding, text = decode(file.read(), content_type, url)
    text = strip_controls(text.replace("\r\n", "\n").replace("\r", "\n"))
    if not text or text.isspace():
        return EMPTY_BODY
    return with_encoding(Page(text, format="text"), encoding, file)


def size_of(file: BinaryIO) -> int:
    """Return the file's length, and leave it at its start."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def with_encoding(page: Page, encoding: str, file: BinaryIO) -> Page:
    """Name the encoding that the file was read in, with a notice if that spoilt the page's text."""
    page, shown = page._replace(encoding=encoding), f"{page.title or ''}{page.text}"
    if shown.isascii() or (encoding == "utf-8" and "\ufffd" not in shown):
        return page
    file.seek(0)
    body = file.read()
    if body.decode(errors="ignore").encode() == body:
        # Text in another encoding is almost never valid UTF-8 as well, unless it is 7-bit.
        if encoding.startswith("utf") or body.isascii():
            return page
        problem = (
            f"The page declares {encoding} but seems to be UTF-8, so some letters are garbled."
        )
    elif "\ufffd" in shown:
        problem = f"Some of the page is not in its charset, {encoding}, and reads as \ufffd."
    else:
        return page
    notices = [page.notice, problem, "webmagic.open() gives its bytes."]
    return page._replace(notice=" ".join(filter(None, notices)))


def decode(body: bytes, content_type: str | None, url: str) -> tuple[str, str]:
    """Return the encoding's name and the text."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body, url=url)
