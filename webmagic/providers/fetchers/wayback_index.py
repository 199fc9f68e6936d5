"""The Wayback Machine's list of an address's captures, from its CDX server."""

from __future__ import annotations

import dataclasses
from datetime import UTC, datetime

from webmagic.errors import Code, WebError
from webmagic.model import MAX_LIMIT, Hit, Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import needed
from webmagic.providers.fetchers.wayback import EXCLUDED, Wayback, capture_url
from webmagic.providers.provider import SearchProvider
from webmagic.text.urls import host_of

_PAGE_SIZE = 5000
_FIELDS = ["timestamp", "original", "statuscode", "mimetype"]


class WaybackIndex(SearchProvider):
    """The searching side of `Wayback`, with its name, settings and rate limit."""

    name = Wayback.name
    concurrency = 1  # the index is much slower than the captures are
    retried = True
    max_limit = MAX_LIMIT
    honours = frozenset({"since", "until"})
    has_last_word_on_dates = True

    def refusal(self, query: Query) -> str | None:
        address = query.text if "://" in query.text else f"https://{query.text}"
        host = host_of(address)
        return None if "." in host and " " not in host else "lists an address's captures, not words"

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "url": query.text.partition("#")[0],
            "output": "json",
            "fl": ",".join(_FIELDS),
            "limit": min(query.limit, _PAGE_SIZE),
            "showResumeKey": "true",
        }
        if query.since:
            params["from"] = f"{query.since.start:%Y%m%d}000000"
        if query.until:
            params["to"] = f"{query.until:%Y%m%d}235959"
        return Request("GET", f"{self.base_url}/cdx/search/cdx", params)

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status == 403:
            return WebError(Code.BAD_REQUEST, EXCLUDED, "There is no other list of them.")
        return super().failure(reply)

    def parse(self, reply: Reply, query: Query) -> Hits:
        """The first line names the fields. An empty line and a key say that there is more."""
        lines = needed(reply.json(), list)
        next_page = None
        if lines[-2:-1] == [[]]:
            (key,), lines = lines[-1], lines[:-2]
            params = {**(reply.request.params or {}), "resumeKey": key}
            next_page = dataclasses.replace(reply.request, params=params)
        captures = (dict(zip(lines[0], line, strict=True)) for line in lines[1:])
        # The index may list one capture twice.
        hits = {(hit := self._hit(capture)).url: hit for capture in captures}
        return Hits(list(hits.values()), next_page=next_page)

    def _hit(self, capture: dict[str, str]) -> Hit:
        stamp, status = capture["timestamp"], capture["statuscode"]
        # A revisit has no status of its own: its content was that of an earlier capture.
        said = f"HTTP {status} · {capture['mimetype']}" if status.isdecimal() else "As seen before"
        try:
            time = datetime.strptime(stamp, "%Y%m%d%H%M%S").replace(tzinfo=UTC).isoformat()
        except ValueError:  # some early crawls wrote a day or a month of 00
            time = None
        url = capture_url(self.base_url, stamp, capture["original"])
        return Hit(url, capture["original"], said, captured_at=time)
