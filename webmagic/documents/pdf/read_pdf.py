"""Read a PDF: page by page into blocks, and then as a whole into Markdown."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import closing
from itertools import chain, groupby
from typing import BinaryIO, NamedTuple

import pypdfium2 as pdfium

from webmagic.documents.page import Page
from webmagic.documents.pdf import first_page as metadata
from webmagic.documents.pdf import to_markdown
from webmagic.documents.pdf.content.characters import UNKNOWN
from webmagic.documents.pdf.content.fonts import FontChecker
from webmagic.documents.pdf.content.geometry import Block
from webmagic.documents.pdf.content.layout import Layout, read_layouts
from webmagic.documents.pdf.content.page_words import PageWords, read_words
from webmagic.documents.pdf.pdf_grids import text_grids
from webmagic.documents.pdf.plots import without_dense_plots
from webmagic.documents.pdf.prose import structure
from webmagic.documents.pdf.prose.paragraphs import BULLET, blocks_of
from webmagic.documents.pdf.tables.find import find_tables
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.errors import Code, WebError
from webmagic.text import count, one_line

MAX_PAGES = 10_000
MAX_CHARACTERS = 30_000_000

_BATCH = 100  # pages whose words are in memory at once
_PDFIUM = threading.Lock()  # the library is not thread-safe, even across documents
_BYTES = "webmagic.open() gives its bytes."
_LOCKED = (4, 5)  # PDFium's codes for a password, and for an unknown security scheme
_PROPERTIES = ("Title", "Author", "Creator", "Producer")
NO_TEXT = "No text was found on {}: blank, scanned or damaged."
GARBLED = "The text may be garbled on {}, where a font does not say which letters it draws."
SIGNS = "Some signs or letters on {} could not be read, and are given as \ufffd."
OCR = "The text is a hidden layer on {}, as OCR leaves over a scan, and may have mistakes."
LIGATURES = "Letters may be missing on {}, where a font gives a pair such as fi as one letter."
NO_LAYOUT = "The layout of {} could not be read, so columns, tables and form fields may be wrong."

_GARBLED_LETTERS = 30  # a line's worth, however much else the page has
_RANGES_LISTED = 10


class _ReadPage(NamedTuple):
    blocks: list[Block]
    height: float = 0
    doubts: Sequence[str] = (NO_TEXT,)
    damaged: bool = False


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    page, pages = read_blocks(file)
    text, starts = to_markdown.write(pages)
    return page._replace(text=text, page_starts=starts) if pages else page


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[TextGrid]:
    page, pages = read_blocks(file)
    if not any(pages):  # an empty list would say that it has no tables
        raise WebError(Code.INVALID_INPUT, page.notice or "", "Use a copy whose text can be read.")
    return text_grids(pages, page.notice)


def read_blocks(file: BinaryIO) -> tuple[Page, list[list[Block]]]:
    """Return the metadata and each page's blocks. With no pages, the notice says why."""
    try:
        with _PDFIUM:
            with closing(pdfium.PdfDocument(file)) as pdf:  # what is no PDF is never loaded whole
                properties = {name: _property(pdf, name) for name in _PROPERTIES}
            file.seek(0)
            body = without_dense_plots(file.read())
            with closing(pdfium.PdfDocument(body)) as pdf:
                read = _read_pages(pdf, body)
    except pdfium.PdfiumError as error:
        fault = "locked with a password" if error.err_code in _LOCKED else "damaged"
        notice = f"The PDF is {fault}, so its text was not read. {_BYTES}"
        return Page(format="pdf", notice=notice), []

    pages = [page.blocks for page in read or ()]
    first_page = list(pages[0]) if pages else []
    body_size, body_bold = structure.body_style(pages)
    title, authors = metadata.title_and_authors(properties, first_page, body_size)
    page = Page(format="pdf", title=title, authors=authors, doi=metadata.printed_doi(first_page))
    if read is None:
        limits = f"{MAX_PAGES:,} pages or {MAX_CHARACTERS:,} characters"
        return page._replace(
            notice=f"The PDF has more than {limits} and was not read. {_BYTES}"
        ), []
    if not any(pages):
        is_damaged = any(each.damaged for each in read)
        fault = "is damaged" if is_damaged else "has no text, and may be a scan that needs OCR"
        return page._replace(notice=f"The PDF {fault}. {_BYTES}"), []

    structure.drop_running_text(pages, [each.height for each in read], body_size)
    structure.mark_headings(pages, body_size, body_bold)
    structure.join_broken_paragraphs(pages)
    return page._replace(notice=_notice([each.doubts for each in read])), pages


def _property(pdf: pdfium.PdfDocument, name: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(name), 2000)
    except UnicodeError:
        return ""


def _read_pages(pdf: pdfium.PdfDocument, body: bytes) -> list[_ReadPage] | None:
    """Return None past the limits."""
    if len(pdf) > MAX_PAGES:
        return None
    read: list[_ReadPage] = []
    characters, fonts = 0, FontChecker()
    for first in range(0, len(pdf), _BATCH):
        batch: dict[int, PageWords | None] = {}
        for index in range(first, min(first + _BATCH, len(pdf))):
            try:
                with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
                    characters += layer.count_chars()
                    if characters > MAX_CHARACTERS:
                        return None
                    batch[index + 1] = read_words(page, layer, fonts)
            except pdfium.PdfiumError:
                batch[index + 1] = None
        turns = {number: found.turn for number, found in batch.items() if found and found.words}
        layouts = read_layouts(body, turns)
        read += (_read_page(found, layouts.get(number)) for number, found in batch.items())
    return read


def _read_page(found: PageWords | None, layout: Layout | None) -> _ReadPage:
    if not found or not found.words:
        return _ReadPage([], damaged=found is None)
    known = layout or Layout()
    tables, words = find_tables([*found.words, *known.answers], known)
    blocks = blocks_of(words, tables, known.regions)
    return _ReadPage(blocks, found.height, _doubts_about(found, blocks, layout))


def _doubts_about(page: PageWords, blocks: list[Block], layout: Layout | None) -> list[str]:
    lines = (line for block in blocks for line in block.all_lines if UNKNOWN in line)
    unknown = sum(line.count(UNKNOWN, bool(BULLET.match(line))) for line in lines)
    is_garbled = unknown >= _GARBLED_LETTERS or unknown > len(page.words)
    doubts = {
        GARBLED: is_garbled,
        SIGNS: unknown and not is_garbled,
        OCR: page.invisible,
        LIGATURES: page.drops_ligatures,
        NO_LAYOUT: not layout,
    }
    return [doubt for doubt, holds in doubts.items() if holds]


def _notice(doubts: list[Sequence[str]]) -> str | None:
    """Say which pages cannot be trusted. `doubts` has the notices of each page."""
    sentences = []
    for doubt in dict.fromkeys(chain(*doubts)):
        numbers = [number for number, each in enumerate(doubts, 1) if doubt in each]
        share = f"{len(numbers):,} of {count(len(doubts), 'page')}"
        sentences.append(doubt.format(f"{share} ({_ranges(numbers)})"))
    return " ".join(sentences) or None


def _ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ", ".join(listed[:_RANGES_LISTED]) + ("…" if len(listed) > _RANGES_LISTED else "")
