"""What of a user's request follows a redirect: a credential or a body never leaves its origin."""

from __future__ import annotations

import dataclasses
from urllib.parse import unquote, urlsplit

from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.proxies import DEFAULT_PORTS
from webmagic.text.credentials import classify
from webmagic.text.urls import host_of, parameters, without_parameters

# Services make up their own names for credentials, so only these go to another host.
_HARMLESS_HEADERS = ("accept", "accept-language", "cache-control", "range", "user-agent")
_KEEP_THE_METHOD = (307, 308)


class Forwarding:
    """Rewrites the later hops of one redirect chain."""

    def __init__(self, first: Request, secrets: set[str]) -> None:
        self._first = self._last = first
        self._secrets = secrets
        self.withheld_from: str | None = None  # a host that did not get all that the first did

    def onward(self, url: str, status: int) -> Request:
        """Return the request for the address that a reply of this status pointed to."""
        request = dataclasses.replace(self._last, url=url)
        if status not in _KEEP_THE_METHOD and request.method != "GET":
            headers = {n: v for n, v in request.headers.items() if not n.startswith("content-")}
            request = Request("GET", url, headers=headers)
        if not _is_same_origin(self._first.url, url):
            request = self._for_another_origin(request)
        self._last = request
        return request

    def _for_another_origin(self, request: Request) -> Request:
        host = host_of(request.url)
        fix = "If you trust it, give that address yourself."
        if request.method != "GET":
            raise WebError(Code.BLOCKED_URL, f"redirected the POST to another site, {host}", fix)
        own = [pair for pair in parameters(self._first.url) if classify(*pair) != "data"]
        url = without_parameters(request.url, lambda *pair: pair in own or self._holds(pair[1]))
        if self._holds(url.partition("#")[0]):
            cause = "redirected to another site, with your credential in the address"
            raise WebError(Code.BLOCKED_URL, cause, fix)
        headers = {n: v for n, v in request.headers.items() if n.lower() in _HARMLESS_HEADERS}
        if url != request.url or len(headers) < len(request.headers):
            self.withheld_from = host
        return Request("GET", url, headers=headers)

    def _holds(self, text: str) -> bool:
        spellings = (text, unquote(text), unquote(unquote(text)))
        return any(secret in spelling for secret in self._secrets for spelling in spellings)


def _is_same_origin(first: str, later: str) -> bool:
    """A move from http to https on the usual ports stays with the same site."""
    origin, other = _origin(first), _origin(later)
    return origin == other or (origin, other) == (("http", other[1], 80), ("https", origin[1], 443))


def _origin(url: str) -> tuple[str, str, int | None]:
    parts = urlsplit(url)
    try:
        return parts.scheme, host_of(url), parts.port or DEFAULT_PORTS[parts.scheme]
    except ValueError:
        return parts.scheme, host_of(url), None
