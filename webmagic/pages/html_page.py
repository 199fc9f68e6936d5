"""Read a page of HTML from start to finish."""

from __future__ import annotations

from webmagic.pages.challenge import SHORT, is_challenge_page, is_shell
from webmagic.pages.content import choose_blocks
from webmagic.pages.inline import InlineWriter
from webmagic.pages.links import Links
from webmagic.pages.markdown import write_markdown
from webmagic.pages.metadata import read_metadata
from webmagic.pages.page import BLOCKED, NEEDS_SCRIPTS, NO_TEXT, PAYWALLED, Page
from webmagic.pages.parse import parse


def read_html(html: str, url: str) -> Page:
    parsed = parse(html)
    _, head, doc = parsed
    if len(doc.texts) < 100 and sum(map(len, doc.texts)) < 4 * SHORT:
        if is_challenge_page(head.title, " ".join(" ".join(doc.texts).split()), html):
            return Page(title=head.title or None, status="blocked", notice=BLOCKED)
        if is_shell(doc.texts, head.title, html):
            notice = NEEDS_SCRIPTS if "<script" in html else NO_TEXT
            return read_metadata(parsed, [], url)._replace(status="empty", notice=notice)

    chosen = choose_blocks(doc, head, url)
    text = write_markdown(doc, chosen, InlineWriter(doc, Links(url, head.base), html))
    page = read_metadata(parsed, chosen, url)
    if not text:
        return page._replace(status="empty", notice=NO_TEXT)
    return page._replace(text=text, notice=PAYWALLED if head.declares_a_paywall() else None)
