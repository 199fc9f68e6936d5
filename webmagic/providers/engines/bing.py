"""Bing's result page, which often looks right and answers another query."""

from __future__ import annotations

import re
from base64 import urlsafe_b64decode
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Request
from webmagic.providers.common.query_limits import with_site_operators
from webmagic.providers.common.region_codes import with_script
from webmagic.providers.engines.off_topic import is_off_topic
from webmagic.providers.engines.result_page import ResultPage, link_of, text_of
from webmagic.text.dates import split_dateline
from webmagic.works.work import Hit

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser as Page
    from selectolax.lexbor import LexborNode as Node

_TWINS = {("https", "www.bing.com"), ("https", "cn.bing.com")}
_OWN_HOST = r"(?:https?://(?:\w+\.)?bing\.com)?"
_WRAPPER = re.compile(rf"{_OWN_HOST}/ck/a\?(?:(?:[^#]*&)?u=a1([\w-]+))?")
_COUNTRIES_THAT_DRAW_JUNK = ("US", "CN", "RU")  # as SearXNG found: searxng/searxng#6671
_ROOM_FOR_EXCLUSIONS = 500


class Bing(ResultPage):
    name = "bing"
    title = "Bing"
    default_url = "https://www.bing.com"
    honours = frozenset({"sites", "exclude", "region"})  # its time filter needs JavaScript
    entry_marker = "#b_results li.b_algo:not(.b_ad, .b_ad *, .b_ans *, .b_algo *)"
    ad_target = re.compile(rf"{_OWN_HOST}/acli?c?k\b")
    challenge_marker = "div.captcha, #turnstile-widget"
    no_results_marker = "li.b_no"
    next_page_marker = ".sb_pagN"

    def as_sent(self, query: Query) -> str:
        return with_site_operators(query, lambda text: len(text) <= _ROOM_FOR_EXCLUSIONS)

    def request(self, query: Query) -> Request:
        params = {"q": self.as_sent(query)}
        if region := query.region:
            params["setlang"] = with_script(region)
            if region.country and region.country not in _COUNTRIES_THAT_DRAW_JUNK:
                params["cc"] = region.country
        return Request("GET", f"{self.base_url}/search", params)

    def may_follow(self, redirects: Sequence[str]) -> bool:
        """Allow the one hop between Bing's global and Chinese hosts, if the search survives it."""
        asked, moved = urlsplit(redirects[0]), urlsplit(redirects[-1])
        origins = {asked[:2], moved[:2]}
        return (
            len(redirects) == 2
            and (len(origins) == 1 or origins == _TWINS)
            and moved.path.endswith("/search")
            and "q" in parse_qs(moved.query)
        )

    def target(self, entry: Node) -> str:
        link = link_of(entry.css_first("h2 a"))
        if not (wrapped := _WRAPPER.match(link)):
            return link
        try:
            return urlsafe_b64decode(f"{wrapped[1] or ''}==").decode()
        except ValueError:
            return ""

    def hit(self, entry: Node, url: str) -> Hit:
        snippet, published = _caption(entry)
        return Hit(url, text_of(entry.css_first("h2 a")), snippet, published=published)

    def review(self, rows: Sequence[Hit], page: Page, query: Query) -> Hits:
        fix = "Try another provider."
        if not rows:
            raise WebError(Code.EMPTY, "showed no results, which is also how it refuses", fix)
        if is_off_topic(query.text, rows):
            raise WebError(Code.UPSTREAM, "returned off-topic results", fix)
        if query.region and query.region.country in _COUNTRIES_THAT_DRAW_JUNK:
            notice = f"bing used only the language of {query.region}; that country spoils results."
            return Hits(rows, notices=[notice])
        return Hits(rows)


def _caption(entry: Node) -> tuple[str | None, str | None]:
    """Return the snippet, and the day that is printed before it."""
    caption = entry.css_first("p[class*=b_lineclamp]") or entry.css_first("p")
    if caption is None:
        return None, None
    # The second is an encyclopedia card's "See more".
    for extra in reversed(caption.css(".algoSlug_icon, .b_paractl > a:last-child")):
        extra.decompose()
    return split_dateline(text_of(caption) or "", "·", text_of(caption.css_first(".news_dt")))
