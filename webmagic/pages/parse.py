"""Parse HTML once, within the limits, into its tree, its head and its blocks."""

from __future__ import annotations

from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from webmagic.pages.document import Document
from webmagic.pages.head import Head
from webmagic.pages.limits import check_markup, check_size
from webmagic.pages.walk import walk

_THIN = 200  # characters


class Parsed(NamedTuple):
    tree: LexborHTMLParser
    head: Head
    doc: Document


def parse(html: str) -> Parsed:
    check_size(len(html))
    markup = html.encode(errors="ignore")
    check_markup(markup)
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    doc = Document()
    if (body := tree.body) is not None:
        doc = walk(body)
        # An unclosed <nav> swallows the page, and an index page may be nothing else.
        if sum(map(len, doc.texts)) < _THIN:
            navigation = body.css_first("nav")
            if navigation and (not doc.texts or body.css_first("nav :is(main, article, h1)")):
                doc = walk(body, skip_navigation=False)
    return Parsed(tree, Head(tree), doc)
