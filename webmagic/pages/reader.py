from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from webmagic.pages.challenge import is_challenge
from webmagic.pages.page import Page
from webmagic.text import inert, one_line

READER_VERSION: int = 1


def read_page(html: str | bytes, url: str = "") -> Page:
    tree = LexborHTMLParser(html if isinstance(html, str) else html_to_unicode(None, html)[1])
    node = tree.css_first("title")
    title = one_line(node.text()) if node else None
    tree.strip_tags(["head", "script", "style", "nav"])
    text = inert(tree.body.text(separator=" ")).strip() if tree.body else ""
    if is_challenge(title, text):
        return Page(title=title, status="blocked", notice="A challenge page. Try --provider jina.")
    if not text:
        return Page(title=title, status="empty", notice="No text. Try --provider jina.")
    return Page(text, title)
