"""Wikipedia's own search."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote

from webmagic import __version__
from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, integer, needed
from webmagic.providers.scholarly.catalogue import ScholarlyProvider
from webmagic.text import string
from webmagic.text.marked_up import from_highlighted
from webmagic.works.work import Hit

_EDITION = re.compile(r"https://([\w-]+)\.wikipedia\.org")
_ERROR_CODES = {
    "ratelimited": Code.RATE_LIMITED,
    "maxlag": Code.UPSTREAM,
    "cirrussearch-backend-error": Code.UPSTREAM,
    "cirrussearch-too-busy-error": Code.UPSTREAM,
}


class Wikipedia(ScholarlyProvider):
    name = "wikipedia"
    title = "Wikipedia"
    default_url = "https://en.wikipedia.org"
    min_interval_seconds = 0.3
    concurrency = 3
    max_page_size = 500
    counts_exactly = False
    honours = frozenset({"region"})  # an article's only date is that of its last edit
    complaint_paths = ("error.info",)
    storage_terms = "Free licences: keep and share with attribution."

    def refusal(self, query: Query) -> str | None:
        if self.edition(query) != "en" and not _EDITION.fullmatch(self.base_url):
            return "has a base_url of your own, which is taken for the English edition"
        return super().refusal(query)

    def edition(self, query: Query) -> str:
        if query.region:
            return "no" if query.region.language == "nb" else query.region.language
        own = _EDITION.fullmatch(self.base_url)
        return own[1] if own else "en"

    def site(self, query: Query) -> str:
        return f"https://{self.edition(query)}.wikipedia.org"

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "action": "query",
            "list": "search",
            "format": "json",
            "srsearch": query.text,
            "srlimit": self.page_size(query),
        }
        origin = self.site(query) if _EDITION.fullmatch(self.base_url) else self.base_url
        # Wikimedia's policy asks for a contact here, and allows few requests without one.
        agent = {"User-Agent": f"webmagic/{__version__} ({quote(self.contact, safe='@+')})"}
        headers = {"Accept": "application/json", **(agent if self.contact else {})}
        return Request("GET", f"{origin}/w/api.php", params, headers)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        if "error" in body:  # under HTTP 200
            code = needed(body["error"]["code"], str)
            fallback = Code.UPSTREAM if code.startswith("internal_") else Code.BAD_REQUEST
            raise self.error(_ERROR_CODES.get(code, fallback), reply)
        start = integer(dig(body, "continue", "sroffset"))
        warning = string(dig(body, "warnings", "search", "*"))
        return self.page(
            reply,
            query,
            [_hit(page, self.site(query)) for page in needed(body["query"]["search"], list)],
            total=integer(dig(body, "query", "searchinfo", "totalhits")),
            size=start and start - reply.request.offset,
            following={"sroffset": start} if start else None,
            notices=[f"wikipedia: {warning}"] if warning else [],
        )

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status in (403, 429):
            fix = "" if self.contact else "Set search.contact: Wikipedia then allows far more."
            return self.error(Code.RATE_LIMITED, reply, fix=fix)
        return super().failure(reply)


def _hit(page: Any, site: str) -> Hit:
    title = needed(page["title"], str)
    return Hit(
        f"{site}/wiki/" + quote(title.replace(" ", "_"), safe="/():,;@$!*"),
        title,
        from_highlighted(page.get("snippet")),
        venue="Wikipedia",
        work_type="entry-encyclopedia",
    )
