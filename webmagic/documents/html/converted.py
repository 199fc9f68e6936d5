"""Text and tables from the HTML that another format was converted to.

All of it is content, so the classifier has no say. A web page's limits do not apply either: these
formats are read in a worker process, which has its own.
"""

from __future__ import annotations

from selectolax.lexbor import LexborHTMLParser

from webmagic.documents.html.dom.document import SegmentedPage
from webmagic.documents.html.dom.plain_text import title_of
from webmagic.documents.html.dom.segment import walk
from webmagic.documents.html.dom.style_sheets import StyleSheets
from webmagic.documents.html.html_grids import text_grids
from webmagic.documents.html.to_markdown.blocks import write_markdown
from webmagic.documents.html.to_markdown.inline import InlineWriter, Links
from webmagic.documents.tables.text_grid import TextGrid


def markdown_of(html: str, url: str) -> str:
    doc = _blocks(html)
    return write_markdown(doc, list(range(len(doc.blocks))), InlineWriter(doc, Links(url, ""), ""))


def title_in(html: str) -> str:
    """Return a title's markup as one line of plain text, with its raised figures still raised."""
    doc = _blocks(html)
    return " ".join(title_of(doc, index) for index in range(len(doc.blocks)))[:1000]


def tables_of(html: str, language: str | None) -> list[TextGrid]:
    return text_grids(_blocks(html), language)


def _blocks(html: str) -> SegmentedPage:
    tree = LexborHTMLParser(f"<!doctype html><body>{html}")
    assert tree.body
    return walk(tree.body, skip_boilerplate=False, sheets=StyleSheets(tree))
