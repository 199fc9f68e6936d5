"""DuckDuckGo's page for browsers without JavaScript."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from webmagic.model import Query, Request
from webmagic.providers.common.query_limits import (
    needs_period,
    too_long,
    unknown_region,
    with_site_operators,
)
from webmagic.providers.common.region_codes import duckduckgo_region
from webmagic.providers.engines.result_page import ResultPage, link_of, text_of
from webmagic.providers.provider import ALL_FILTERS
from webmagic.text.dates import iso_day
from webmagic.works.work import Hit

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode as Node

_MAX_CHARS = 499
_OWN_HOST = r"(?:(?:https?:)?//(?:\w+\.)?duckduckgo\.com)?"
_WRAPPER = re.compile(rf"{_OWN_HOST}/l/\?(?:[^#]*&)?uddg=([^&#]*)")
_BANG = re.compile(r"(?<!\S)!\w\S*")


class DuckDuckGo(ResultPage):
    name = "duckduckgo"
    title = "DuckDuckGo"
    default_url = "https://html.duckduckgo.com"
    honours = ALL_FILTERS
    entry_marker = "#links :is(.result, .web-result):not(.result--ad, .result--no-result)"
    ad_target = re.compile(rf"{_OWN_HOST}/y\.js")
    challenge_marker = "#challenge-form, .anomaly-modal__title, form[action*='anomaly.js']"
    no_results_marker = ".no-results, .result--no-result"
    next_page_marker = ".nav-link form"

    def refusal(self, query: Query) -> str | None:
        return (
            too_long(self.as_sent(query), _MAX_CHARS)
            or needs_period(query)
            or unknown_region(query, query.region and duckduckgo_region(query.region))
        )

    def as_sent(self, query: Query) -> str:
        # Unquoted, a word such as !important redirects to another site's search.
        quoted = query._replace(text=_BANG.sub(r"'\g<0>'", query.text))
        return with_site_operators(quoted, lambda text: len(text) <= _MAX_CHARS)

    def request(self, query: Query) -> Request:
        url = f"{self.base_url}/html/"
        form = {
            "q": self.as_sent(query),
            "b": "",
            "kl": (query.region and duckduckgo_region(query.region)) or "",
            "df": str(query.since)[0] if query.since else "",
        }
        # The form is refused unless it names the page that it is on.
        return Request("POST", url, headers={"Referer": url}, form=form)

    def target(self, entry: Node) -> str:
        link = link_of(entry.css_first("a.result__a"))
        wrapped = _WRAPPER.match(link)
        # Decoded once, and "+" left alone: the target's own escapes are part of its URL.
        return unquote(wrapped[1]) if wrapped else link

    def hit(self, entry: Node, url: str) -> Hit:
        days = (iso_day(span.text()) for span in entry.css(".result__extras__url > span"))
        return Hit(
            url,
            text_of(entry.css_first("a.result__a")),
            text_of(entry.css_first(".result__snippet")),
            published=next(filter(None, days), None),
        )
