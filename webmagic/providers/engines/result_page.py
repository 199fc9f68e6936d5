"""What the engines that answer with a web page have in common."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply
from webmagic.providers.provider import SearchProvider
from webmagic.text import count
from webmagic.text.urls import is_web_url
from webmagic.works.work import Hit

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser as Page
    from selectolax.lexbor import LexborNode as Node


class ResultPage(SearchProvider):
    """Tells rows, a block, "no results" and an unknown layout apart, in that order."""

    timeout_seconds = 8
    min_interval_seconds = 3
    concurrency = 1
    rest_seconds = 900
    max_limit = 10
    storage_terms = "No licence is given; result pages stay out of archives."
    entry_marker: ClassVar[str]  # the elements that each hold one result
    ad_target: ClassVar[re.Pattern[str]]  # how the address of an ad among them begins
    challenge_marker: ClassVar[str]
    no_results_marker: ClassVar[str]
    next_page_marker: ClassVar[str]

    def target(self, entry: Node) -> str:
        """Return where an entry leads, which is no web address if its layout is unknown."""
        raise NotImplementedError

    def hit(self, entry: Node, url: str) -> Hit:
        raise NotImplementedError

    def is_challenge(self, page: Page) -> bool:
        return page.css_first(self.challenge_marker) is not None

    def review(self, rows: Sequence[Hit], page: Page, query: Query) -> Hits:
        """Add what the rest of the page says of the rows, or raise if they cannot be trusted."""
        return Hits(rows)

    def failure(self, reply: Reply) -> WebError | None:
        return _blocked(reply) if reply.status in (403, 429) else super().failure(reply)

    def parse(self, reply: Reply, query: Query) -> Hits:
        from selectolax.lexbor import LexborHTMLParser

        page = LexborHTMLParser(reply.text)
        linked = ((entry, self.target(entry)) for entry in page.css(self.entry_marker))
        entries = [(entry, url) for entry, url in linked if not self.ad_target.match(url)]
        rows = [self.hit(entry, url) for entry, url in entries if is_web_url(url)]
        if not rows:
            if reply.status == 202 or self.is_challenge(page):
                raise _blocked(reply)
            # The marker also ends a short list, so it proves nothing beside unread entries.
            if entries or not page.css_first(self.no_results_marker):
                raise unknown_layout()
        hits = self.review(rows, page, query)
        notices = list(hits.notices)
        if unread := len(entries) - len(rows):
            notices.append(f"{self.name}: {count(unread, 'result')} could not be read.")
        more = bool(rows and page.css_first(self.next_page_marker))
        return hits._replace(more=more, notices=notices)


def unknown_layout() -> WebError:
    fix = "Try another provider, and see whether a newer webmagic reads this one."
    return WebError(Code.UPSTREAM, "page layout not recognised", fix)


def text_of(node: Node | None) -> str | None:
    """Return an element's text, with a space between blocks and none inside a word."""
    if node is None:
        return None
    for block in node.css("p, div, pre, li, br, tr, td, blockquote, h1, h2, h3, h4"):
        block.insert_before(" ")
        block.insert_after(" ")
    return " ".join(node.text().split()) or None


def link_of(node: Node | None) -> str:
    return (node.attributes.get("href") or "").strip() if node else ""


def _blocked(reply: Reply) -> WebError:
    return WebError(Code.RATE_LIMITED, f"blocked by a challenge page (HTTP {reply.status})")
