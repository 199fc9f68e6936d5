"""Brave's result page."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from webmagic.model import Hits, Query, Request
from webmagic.providers.common.query_limits import needs_country, needs_period, unknown_region
from webmagic.providers.common.region_codes import BRAVE_COUNTRIES, country_only
from webmagic.providers.engines.result_page import ResultPage, link_of, text_of, unknown_layout
from webmagic.providers.provider import ALL_FILTERS
from webmagic.providers.vendors import brave
from webmagic.text.dates import iso_day, split_dateline
from webmagic.works.work import Hit

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser as Page
    from selectolax.lexbor import LexborNode as Node

_TITLE = "a .title"
_SITE_NAME = ".sitename, .site-name-content > div"
# Best first. A video's .content also holds its attributes, and a forum row has no .content.
_DESCRIPTIONS = (
    ".snippet-description",
    ".video-snippet .content > div",
    ".content",
    ".inline-qa-question",
    ".inline-qa-answer",
)
# The page's script repeats each result, with a date even where none, or a relative one, is shown.
_STRING = r'(?:[^"\\]|\\.)*'
_PAGE_AGE = re.compile(
    rf'url:"({_STRING})",(?:\w+:(?:"{_STRING}"|[\w ]+),){{0,6}}?page_age:"(.{{10}})'
)
_ALTERED = re.compile(rf'[,{{]altered:"({_STRING})"')


class BraveWeb(ResultPage):
    name = "brave-web"
    title = "Brave (result page)"
    default_url = "https://search.brave.com"
    max_limit = 20
    honours = ALL_FILTERS
    entry_marker = ".snippet[data-type=web]"
    ad_target = re.compile("/")  # a path on Brave itself
    no_results_marker = "#bad-results-info-banner"
    next_page_marker = "#pagination-snippet a[href*='offset=']"

    def refusal(self, query: Query) -> str | None:
        return (
            brave.over_limit(self.as_sent(query))
            or needs_period(query)
            or needs_country(query)
            or unknown_region(query, query.region and query.region.country in BRAVE_COUNTRIES)
        )

    def as_sent(self, query: Query) -> str:
        return brave.query_text(query)

    def request(self, query: Query) -> Request:
        params = {"q": self.as_sent(query), "source": "web"}
        if query.since:
            params["tf"] = brave.freshness(query.since)
        country = (query.region and query.region.country) or "all"
        # The page takes these settings only as cookies.
        cookie = f"country={country.lower()}; useLocation=0; summarizer=0; ui_lang=en-us"
        return Request("GET", f"{self.base_url}/search", params, {"Cookie": cookie})

    def target(self, entry: Node) -> str:
        return link_of(entry.css_first("a[href]"))

    def hit(self, entry: Node, url: str) -> Hit:
        title = text_of(entry.css_first(_TITLE) or entry.css_first(_SITE_NAME))
        snippet, published = _description(entry)
        return Hit(url, title, snippet, published=published)

    def is_challenge(self, page: Page) -> bool:
        return 'page:"/captcha"' in _script_data(page)

    def review(self, rows: Sequence[Hit], page: Page, query: Query) -> Hits:
        if not rows:
            if page.css_first(f".snippet {_TITLE}"):
                raise unknown_layout()  # the banner also stands above a few poor matches
            return Hits([])
        if not page.css_first(f"{self.entry_marker} {_TITLE}"):
            raise unknown_layout()  # a site's name stands in for the odd title, not for all
        data = _script_data(page)
        altered = _ALTERED.search(data)
        applied = "search_operators:{applied:false" not in data
        notices = brave.rewrites(self.name, altered[1] if altered else None, applied)
        if page.css_first(self.no_results_marker):
            notices.append(f"{self.name} says that these are poor matches.")
        ages = dict(_PAGE_AGE.findall(data))
        rows = [replace(row, published=row.published or iso_day(ages.get(row.url))) for row in rows]
        return Hits(rows, notices=notices + country_only(self.name, query.region))


def _script_data(page: Page) -> str:
    return "".join(script.text() for script in page.css("script"))


def _description(entry: Node) -> tuple[str | None, str | None]:
    """Return the snippet, and the day that is printed before it, as in "22 April 2021 - …"."""
    node = next(filter(None, map(entry.css_first, _DESCRIPTIONS)), None)
    if node is None or not (text := text_of(node)):
        return None, None
    label = (text_of(node.css_first("span.t-secondary")) or "").removesuffix(" -")
    return split_dateline(f"{text} ", " - ", label)
