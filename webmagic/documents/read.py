"""Read whatever a server sent, by way of its format."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import BinaryIO, TypeVar

from webmagic.documents.formats import FORMATS, Format
from webmagic.documents.html.stand_ins.bot_challenge import is_challenge
from webmagic.documents.page import EMPTY_BODY, Page
from webmagic.documents.sniff import SNIFFED_BYTES, ZIP_LISTING_BYTES, ZIP_SIGNATURE, Sample
from webmagic.errors import Code, WebError

Result = TypeVar("Result")
Read = Callable[[BinaryIO, str | None, str], Result]

_READER_CHALLENGED = "The site answered with a challenge page. Try --provider wayback."
_READER_GOT_A_SHELL = "The reader got the page before its JavaScript had run. Try another provider."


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
    sample = Sample(start, content_type, url, end)
    return next(each for each in FORMATS if each.recognises(sample))


def read_file(read: Read[Result], path: str, content_type: str | None, url: str) -> Result:
    """A worker process's task."""
    with open(path, "rb") as file:
        return read(file, content_type, url)


def warm_up() -> None:
    """Load what reading a page needs."""
    read_page("<title>A page</title>" + "<p>A sentence, long enough to need the classifier." * 30)


def read_page(html: str | bytes, url: str = "") -> Page:
    """Return the main text and metadata of HTML that you already have, as a `Page`.

    That has the `text` as Markdown, and the `title`, `authors`, `published`, `year`, `doi`,
    `venue`, `site` and `language`. Links resolve against `url`. Nothing is sent or stored.

    It raises INVALID_INPUT for a file of another format, such as a PDF, and WEB_TOO_LARGE past the
    limits on size and nesting.

    Example::

        page = webmagic.read_page("<title>Heat pumps</title><p>They use little power.</p>")
        print(page.title, page.text)
    """
    from webmagic.documents.html.read_html import read_html, read_text

    if isinstance(html, str):
        if html.startswith("%PDF-"):  # as from a PDF's `response.text`
            _check_is_a_page(io.BytesIO(html[:SNIFFED_BYTES].encode(errors="replace")))
        return read_html(html, url)
    _check_is_a_page(file := io.BytesIO(html))
    return read_text(file, None, url)


def _check_is_a_page(file: BinaryIO) -> None:
    found = format_of(file, "text/html", "")
    if found.name not in ("html", "text"):
        cause = f"read_page() reads HTML, and this is {found.description}."
        raise WebError(Code.INVALID_INPUT, cause, "Give its address to webmagic.fetch().")


def stand_in_for(title: str | None, markdown: str) -> Page | None:
    """Return the status and notice of a hosted reader's text, if it is not the page asked for."""
    from webmagic.documents.html.stand_ins.js_required import is_shell_text
    from webmagic.documents.html.stand_ins.walls import wall_in_markdown

    if is_challenge(title, markdown):
        return Page(status="blocked", notice=_READER_CHALLENGED)
    if wall := wall_in_markdown(title or "", markdown):
        return Page(status=wall.status, notice=wall.notice)
    if markdown and is_shell_text(markdown):
        return Page(status="empty", notice=_READER_GOT_A_SHELL)
    return None
