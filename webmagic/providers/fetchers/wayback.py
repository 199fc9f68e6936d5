"""The Internet Archive's Wayback Machine, which lists a page's captures and gives their bytes."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlsplit

from webmagic.errors import Code, WebError
from webmagic.model import MAX_LIMIT, Hits, Query, Reading, Reply, Request, Target
from webmagic.providers.common.json_fields import needed
from webmagic.providers.provider import Reader, SearchProvider
from webmagic.text.dates import http_time
from webmagic.text.option_names import spell
from webmagic.text.urls import host_of
from webmagic.works.work import Hit

# "id_" asks for the original bytes, without the toolbar or rewritten links.
_CAPTURE = re.compile(r"/web/\d+id_/(.+)")
_LATEST = "29991231235959"  # the archive redirects to the capture nearest in time
_MAX_REDIRECTS = 10
_PAGE_SIZE = 5000
_FIELDS = ["timestamp", "original", "statuscode", "mimetype"]
_EXCLUDED = "does not give out this site's captures (HTTP 403)"


def capture_url(base_url: str, time: str, url: str) -> str:
    return f"{base_url}/web/{time}id_/{url}"


def is_capture_url(base_url: str, url: str) -> bool:
    """Say whether an address names one capture's original bytes, as `history` lists them."""
    return url.startswith(base_url) and _CAPTURE.match(url, len(base_url)) is not None


class Wayback(Reader):
    name = "wayback"
    title = "Wayback Machine"
    default_url = "https://web.archive.org"
    min_interval_seconds = 0.25  # 480 calls a minute, at two calls a page
    concurrency = 3
    retried = True
    original_bytes = True
    falls_back = False
    takes_date = True
    storage_terms = "Rights follow the archived page."

    def read_requests(self, target: Target) -> Sequence[Request]:
        if is_capture_url(self.base_url, target.url):
            return [Request("GET", target.url)]
        time = f"{target.at:%Y%m%d}120000" if target.at else _LATEST
        return [Request("GET", capture_url(self.base_url, time, target.url))]

    def may_follow(self, redirects: Sequence[str]) -> bool:
        """Go on to another capture, and never out to the live web."""
        return (
            len(redirects) <= _MAX_REDIRECTS + 1
            and urlsplit(redirects[-1])[:2] == urlsplit(self.base_url)[:2]
            and _CAPTURE.search(redirects[-1]) is not None
        )

    def failure(self, reply: Reply) -> WebError | None:
        fix = f"Check the URL, or try another date with {spell('at')}."
        if 300 <= reply.status < 400:
            return WebError(Code.UPSTREAM, "has only a redirect that leads to no capture", fix)
        if _captured_at(reply):
            return None  # the status is the page's own, as archived
        if reply.status == 404:
            return WebError(Code.EMPTY, "has no capture of this page", fix)
        if reply.status == 403:
            return WebError(Code.BAD_REQUEST, _EXCLUDED, "Try another provider.")
        return super().failure(reply) or WebError(Code.UPSTREAM, "sent a page that is no capture")

    def parse_reading(self, reply: Reply, target: Target) -> Reading:
        time, capture = _captured_at(reply), _CAPTURE.search(reply.url)
        failed = reply.status >= 400
        return Reading(
            "http_error" if failed else "ok",
            reply.status,
            final_url=capture[1] if capture else None,  # an archived redirect may have moved it
            content_type=reply.headers.get("content-type"),
            captured_at=time.isoformat() if time else None,
            notices=["This capture is of an error page; try an earlier --at."] if failed else [],
        )


def _captured_at(reply: Reply) -> datetime | None:
    return http_time(reply.headers.get("memento-datetime"))


class WaybackIndex(SearchProvider):
    """Lists captures from the CDX server, under `Wayback`'s name, settings and rate limit."""

    name = Wayback.name
    concurrency = 1  # the index is much slower than the captures are
    retried = True
    max_limit = MAX_LIMIT
    honours = frozenset({"since", "until"})
    has_last_word_on_dates = True

    def pace_for(self, request: Request) -> float:
        return 10 * self.pace()  # by default, the 24 requests a minute that it asks for

    def may_pass(self, failure: WebError, reply: Reply) -> bool:
        # It blocks an address that comes back too soon after a 429.
        is_safe = reply.status != 429 or "retry-after" in reply.headers
        return is_safe and super().may_pass(failure, reply)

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
            return WebError(Code.BAD_REQUEST, _EXCLUDED, "There is no other list of them.")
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
