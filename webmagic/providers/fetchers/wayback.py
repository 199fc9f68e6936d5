"""The Internet Archive's Wayback Machine, which gives a page's bytes as they were captured."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import urlsplit

from webmagic.errors import Code, WebError
from webmagic.model import Reading, Reply, Request, Target
from webmagic.providers.provider import Reader
from webmagic.text.dates import http_time
from webmagic.text.option_names import spell

# "id_" asks for the original bytes, without the toolbar or rewritten links.
_CAPTURE = re.compile(r"/web/\d+id_/(.+)")
_LATEST = "29991231235959"  # the archive redirects to the capture nearest in time
_MAX_REDIRECTS = 10

EXCLUDED = "does not give out this site's captures (HTTP 403)"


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
            return WebError(Code.BAD_REQUEST, EXCLUDED, "Try another provider.")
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
