"""Parse HTML once, within the limits, into its tree, its head and its blocks."""

from __future__ import annotations

from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from webmagic.documents.html.dom.document import SegmentedPage
from webmagic.documents.html.dom.head import Head
from webmagic.documents.html.dom.parser_limits import check_markup, check_size
from webmagic.documents.html.dom.segment import walk
from webmagic.documents.html.dom.style_sheets import StyleSheets

_THIN = 500  # characters


class Parsed(NamedTuple):
    """One page's DOM, head and blocks, shared by the steps of one read."""

    tree: LexborHTMLParser
    head: Head
    doc: SegmentedPage


def parse(html: str, *, only_tables: bool = False) -> Parsed:
    tree = _tree_of(html)
    head = Head(tree, only_language=only_tables)
    return Parsed(tree, head, blocks_of(tree, html, only_tables=only_tables))


def whole_page(html: str) -> SegmentedPage:
    """Return every block that a page shows, its menus and footers included."""
    tree = _tree_of(html)
    if tree.body is None:
        return SegmentedPage()
    return walk(tree.body, skip_boilerplate=False, sheets=StyleSheets(tree))


def text_nodes(html: str) -> str:
    """Return the body's text with no layout, in a fraction of the time that its blocks take."""
    tree = _tree_of(html)
    tree.strip_tags(["script", "style"])
    return tree.body.text(separator=" ") if tree.body else ""


def _tree_of(html: str) -> LexborHTMLParser:
    check_size(len(html))
    markup = html.encode(errors="ignore")
    check_markup(markup)
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def blocks_of(tree: LexborHTMLParser, html: str, *, only_tables: bool = False) -> SegmentedPage:
    if (body := tree.body) is None:
        return SegmentedPage()
    sheets = StyleSheets(tree)
    if only_tables:
        doc = walk(body, sheets=sheets, only={body.mem_id, *_tables_and_ancestors(tree)})
        if not _is_all_boilerplate(doc, html):  # otherwise the rest of the page decides
            return doc
    doc = walk(body, sheets=sheets)
    if sum(map(len, doc.texts)) < _THIN and _is_all_boilerplate(doc, html):
        return walk(body, skip_boilerplate=False, sheets=sheets)
    return doc


def _tables_and_ancestors(tree: LexborHTMLParser) -> set[int]:
    found = set[int]()
    for table in tree.tags("table"):
        node: LexborNode | None = table
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_all_boilerplate(doc: SegmentedPage, html: str) -> bool:
    """An unclosed <nav> swallows the page, and an index page may be nothing else."""
    if not doc.texts and "<script" not in html:
        return bool(doc.boilerplate)
    return any(node.css_first("main, article, h1, p + p + p") for node in doc.boilerplate)
