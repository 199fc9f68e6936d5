"""Cookies for the length of one redirect chain, by the rules of the standard library's jar."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from webmagic.model import Request

if TYPE_CHECKING:
    from http.cookiejar import CookieJar


class ChainCookies:
    """What the hops of one request have set. It lives in memory, and ends with the last hop."""

    def __init__(self) -> None:
        self._any_set = False  # most chains set none, and never import the jar

    def keep(self, url: str, set_cookies: Sequence[str]) -> None:
        if set_cookies:
            import urllib.request

            self._any_set = True
            reply: Any = _Reply(set_cookies)
            self._jar.extract_cookies(reply, urllib.request.Request(url))

    def added_to(self, request: Request) -> Request:
        """Return the request with the cookies that are due to its address, after any of its own."""
        if not self._any_set:
            return request
        import urllib.request

        self._jar.add_cookie_header(asked := urllib.request.Request(request.url))
        if not (due := asked.get_header("Cookie")):
            return request
        headers = dict(request.headers)
        own = [headers.pop(name) for name in request.headers if name.lower() == "cookie"]
        return dataclasses.replace(request, headers={**headers, "Cookie": "; ".join([*own, due])})

    @cached_property
    def _jar(self) -> CookieJar:
        from http.cookiejar import CookieJar, DefaultCookiePolicy

        # As in browsers: none for all of .co.uk, and one that names no domain is its host's alone.
        host_only = DefaultCookiePolicy.DomainStrictNonDomain
        return CookieJar(DefaultCookiePolicy(strict_domain=True, strict_ns_domain=host_only))


class _Reply:
    """As much of urllib's reply as the jar reads."""

    def __init__(self, set_cookies: Sequence[str]) -> None:
        self._set_cookies = list(set_cookies)

    def info(self) -> _Reply:
        return self

    def get_all(self, name: str, default: list[str]) -> list[str]:
        return self._set_cookies if name == "Set-Cookie" else default
