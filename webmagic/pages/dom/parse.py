"""Parse HTML once, within the limits, into its tree, its head and its blocks."""

from __future__ import annotations

from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from webmagic.pages.dom.document import SegmentedPage
from webmagic.pages.dom.head import Head
from webmagic.pages.dom.limits import check_markup, check_size
from webmagic.pages.dom.segment import walk

_THIN = 500  # characters


class Parsed(NamedTuple):
    """One page's DOM, head and blocks, shared by the steps of one read."""

    tree: LexborHTMLParser
    head: Head
    doc: SegmentedPage


def parse(html: str) -> Parsed:
    check_size(len(html))
    markup = html.encode(errors="ignore")
    check_markup(markup)
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    return Parsed(tree, Head(tree), blocks_of(tree, html))


def blocks_of(tree: LexborHTMLParser, html: str) -> SegmentedPage:
    if (body := tree.body) is None:
        return SegmentedPage()
    doc = walk(body)
    if sum(map(len, doc.texts)) < _THIN and _is_all_boilerplate(doc, html):
        return walk(body, skip_boilerplate=False)
    return doc


def _is_all_boilerplate(doc: SegmentedPage, html: str) -> bool:
    """An unclosed <nav> swallows the page, and an index page may be nothing else."""
    if not doc.texts and "<script" not in html:
        return bool(doc.boilerplate)
    return any(node.css_first("main, article, h1, p + p + p") for node in doc.boilerplate)
