"""The one way that a request leaves: checked, and redirected a hop at a time."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Protocol

from webmagic.broker.runtime.context import Context
from webmagic.documents import MAX_STUB_BYTES, refresh_target
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.request_context import MAX_REDIRECTS, RequestContext

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

    from webmagic.net.response import Response


class HopPolicy(Protocol):
    """What differs between asking a provider and asking a site."""

    request_context: RequestContext

    def admit(self, request: Request, trail: Sequence[str]) -> AbstractContextManager[Request]:
        """Refuse the hop, or wait for its turn and give it with any credential that is its due.

        `trail` lists the addresses from the first to this one, and is empty on the first hop.
        """

    def observe(self, response: Response) -> None:
        """Take note of a hop's status and headers."""


@contextlib.contextmanager
def send(
    context: Context, request: Request, policy: HopPolicy, *, follow_refresh: bool = False
) -> Iterator[Response]:
    """Give the reply at the end of the redirects, with its body yet to be read.

    With `follow_refresh`, a page that only forwards the browser is a redirect too.
    """
    context.check_may_send()
    client = context.home.client
    trail: list[str] = []
    cookies = ChainCookies()
    for _ in range(MAX_REDIRECTS + 1):
        with (
            policy.admit(request, trail) as admitted,
            client.send(cookies.added_to(admitted), policy.request_context) as response,
        ):
            policy.observe(response)
            onward = response.redirect() or (_refresh(response) if follow_refresh else None)
            if not onward:
                yield response
                return
            cookies.keep(response.url, response.set_cookies)
            response.discard()
        trail = [*(trail or [response.url]), onward]
        request = Request("GET", onward, headers=request.headers)
    raise WebError(Code.UPSTREAM, f"redirected more than {MAX_REDIRECTS} times, probably in a loop")


def _refresh(response: Response) -> str | None:
    headers = response.headers
    content_type = headers.get("content-type", "")
    may_be_a_page = response.status == 200 and (not content_type or "html" in content_type.lower())
    if not may_be_a_page or (body := response.whole_body(MAX_STUB_BYTES)) is None:
        return None
    target = refresh_target(body, content_type, response.url, headers.get("refresh", ""))
    return target and response.absolute(target)


class ChainCookies:
    """The cookies that one request's hops have set, kept in memory until the last hop."""

    def __init__(self) -> None:
        self._jar: CookieJar | None = None  # most chains set none, and never import it

    def keep(self, url: str, set_cookies: Sequence[str]) -> None:
        if not set_cookies:
            return
        import urllib.request
        from email.message import Message
        from http.cookiejar import CookieJar, DefaultCookiePolicy

        if self._jar is None:
            # As in browsers: none for all of .co.uk, and one with no domain is its host's alone.
            host_only = DefaultCookiePolicy.DomainStrictNonDomain
            self._jar = CookieJar(
                DefaultCookiePolicy(strict_domain=True, strict_ns_domain=host_only)
            )
        headers = Message()
        for line in set_cookies:
            headers["Set-Cookie"] = line  # which adds a line
        reply: Any = SimpleNamespace(info=lambda: headers)  # all of a reply that the jar reads
        self._jar.extract_cookies(reply, urllib.request.Request(url))

    def added_to(self, request: Request) -> Request:
        """Return the request with the cookies that are due to its address, after any of its own."""
        if self._jar is None:
            return request
        import urllib.request

        self._jar.add_cookie_header(asked := urllib.request.Request(request.url))
        if not (due := asked.get_header("Cookie")):
            return request
        headers = dict(request.headers)
        own = [headers.pop(name) for name in request.headers if name.lower() == "cookie"]
        return dataclasses.replace(request, headers={**headers, "Cookie": "; ".join([*own, due])})
