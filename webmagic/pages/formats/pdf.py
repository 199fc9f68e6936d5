"""Read the text of a PDF, page by page, and what its properties say."""

from __future__ import annotations

import re
import threading
from contextlib import closing
from itertools import pairwise
from typing import BinaryIO

import pypdfium2 as pdfium

from webmagic.identifiers import find_doi
from webmagic.pages.formats.pdf_title import read_heading
from webmagic.pages.metadata.authors import split_names
from webmagic.pages.page import Page
from webmagic.text import count, one_line, strip_controls

MAX_PAGES = 5_000
MAX_CHARACTERS = 4_000_000

_PDFIUM = threading.Lock()  # the library is not thread-safe, even across documents
_BYTES = "webmagic.open() gives its bytes."
_LOCKED = (4, 5)  # PDFium's codes for a password, and for an unknown security scheme
_FILE_NAME = re.compile(
    r"^microsoft \w+ - |\.(?:docx?|pdf|dvi|tex|indd|qxd|pptx?|rtf)$|^(?:untitled|unknown)\b"
    r"|^[\W\d]*$|\d\.\.\d+$|^doi:",  # typesetters leave a job number and its range of pages
    re.IGNORECASE,
)
_PLACEHOLDERS = frozenset({"admin", "administrator", "author", "owner", "unknown", "user"})
_PRINTED_DOI = re.compile(r"\bdoi(?:\.org/|:? ?)(10\.\S+)", re.IGNORECASE)


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(file)) as pdf:
            title, author = (_property(pdf, name) for name in ("Title", "Author"))
            texts = _page_texts(pdf)
            printed_title, printed_authors = _heading(pdf) if texts and texts[0] else ("", ())
    except pdfium.PdfiumError as error:
        fault = "locked with a password" if error.err_code in _LOCKED else "damaged"
        return Page(format="pdf", notice=f"The PDF is {fault}, so its text was not read. {_BYTES}")

    page = Page(
        format="pdf",
        title=("" if _FILE_NAME.search(title) else title) or printed_title or None,
        authors=(() if author.lower() in _PLACEHOLDERS else split_names(author)) or printed_authors,
    )
    if texts is None:
        limits = f"{MAX_PAGES:,} pages or {MAX_CHARACTERS:,} characters"
        return page._replace(notice=f"The PDF has more than {limits} and was not read. {_BYTES}")
    if not any(texts):
        fault = "is damaged" if None in texts else "has no text, and may be a scan that needs OCR"
        return page._replace(notice=f"The PDF {fault}. {_BYTES}")

    starts, offset = [], 0
    for text in texts:
        starts.append(offset)
        offset += len(text or "") + 2
    # Several DOIs on the first page are references, and none can be taken for the paper's own.
    dois = {find_doi(printed) for printed in _PRINTED_DOI.findall(texts[0] or "")}
    return page._replace(
        text="\n\n".join(text or "" for text in texts),
        page_starts=tuple(starts),
        doi=dois.pop() if len(dois) == 1 else None,
        notice=_gaps(texts),
    )


def _property(pdf: pdfium.PdfDocument, name: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(name), 2000)
    except UnicodeError:
        return ""


def _heading(pdf: pdfium.PdfDocument) -> tuple[str, tuple[str, ...]]:
    with closing(pdf[0]) as page, closing(page.get_textpage()) as layer:
        return read_heading(layer)


def _page_texts(pdf: pdfium.PdfDocument) -> list[str | None] | None:
    """Return each page's text, with None for a damaged page; or None past the limits."""
    if len(pdf) > MAX_PAGES:
        return None
    texts: list[str | None] = []
    total = 0
    for number in range(len(pdf)):
        try:
            with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                total += layer.count_chars()
                if total > MAX_CHARACTERS:
                    return None
                text = layer.get_text_range()
        except pdfium.PdfiumError:
            texts.append(None)
        else:
            texts.append(strip_controls(text.replace("\r\n", "\n").replace("\r", "\n")).strip())
    words = set(re.findall(r"[^\W\d]+(?:-[^\W\d]+)?", " ".join(filter(None, texts)).lower()))
    return [text and _join_hyphenated(text, words) for text in texts]


def _join_hyphenated(text: str, words: set[str]) -> str:
    """PDFium marks a hyphen at a line's end. It stays if the paper has it elsewhere too."""
    pieces = text.split("\ufffe")
    out = pieces[:1]
    for before, after in pairwise(pieces):
        left, right = re.split(r"\W", before[-40:])[-1], re.split(r"\W", after[:40])[0]
        compound = f"{left}-{right}".lower() in words or not (left.isalpha() and right.islower())
        out += "-" if compound else "", after
    return "".join(out)


def _gaps(texts: list[str | None]) -> str | None:
    missing = [str(number) for number, text in enumerate(texts, 1) if not text]
    if not missing:
        return None
    listed = ", ".join(missing[:10]) + ("…" if len(missing) > 10 else "")
    return (
        f"No text was found on {len(missing):,} of {count(len(texts), 'page')} ({listed}): "
        "blank, scanned or damaged."
    )
