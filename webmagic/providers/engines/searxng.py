"""A SearXNG server of your own."""

from __future__ import annotations

import re
from typing import Any

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Request, Tier
from webmagic.providers.common.json_fields import items, needed
from webmagic.providers.common.query_limits import needs_period, with_site_operators
from webmagic.providers.provider import ALL_FILTERS, SearchProvider
from webmagic.text import one_line, string
from webmagic.text.dates import iso_day
from webmagic.works.work import Hit

_ROOM_FOR_EXCLUSIONS = 400  # the least that its usual engines take
# At the start of a word, "<120" sets its timeout, "!x" chooses engines and ":xx" a language.
_COMMAND = re.compile(r"(?<!\S)(?:<(?=\d)|[!:]+(?=[\w!]))")


class SearXNG(SearchProvider):
    name = "searxng"
    title = "SearXNG"
    tier = Tier.OWN_SERVER
    min_interval_seconds = 1  # each search reaches engines that block haste
    concurrency = 2
    max_limit = 50  # it takes no count: this is about the most that a first page holds
    honours = ALL_FILTERS
    complaint_paths = ("error",)
    storage_terms = "Rights follow the engines that your server asks."

    def refusal(self, query: Query) -> str | None:
        return needs_period(query)

    def as_sent(self, query: Query) -> str:
        words = query._replace(text=_COMMAND.sub(lambda sign: " ".join(sign[0]) + " ", query.text))
        return with_site_operators(words, lambda text: len(text) <= _ROOM_FOR_EXCLUSIONS)

    def request(self, query: Query) -> Request:
        params = {"q": self.as_sent(query), "format": "json"}
        if query.since:
            params["time_range"] = str(query.since)
        if query.region:
            params["language"] = str(query.region)
        return Request("GET", f"{self.base_url}/search", params)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        rows = [_hit(result) for result in needed(body["results"], list)]
        failures = items(body.get("unresponsive_engines"))
        down = one_line(", ".join(f"{name} ({reason})" for name, reason, *_ in failures), 300)
        if down and not rows:
            fix = "Try again later, or check the server's engines."
            raise WebError(Code.UPSTREAM, f"had no results while engines were down: {down}", fix)
        return Hits(rows, notices=[f"searxng had no answer from {down}."] if down else [])

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status == 403:
            fix = "Add json to search.formats in the server's settings.yml."
            return self.error(Code.UNAUTHORIZED, reply, fix=fix)
        return super().failure(reply)


def _hit(result: Any) -> Hit:
    return Hit(
        needed(result["url"], str),
        string(result.get("title")),
        string(result.get("content")),
        string(result.get("author")),
        iso_day(result.get("publishedDate")),
    )
