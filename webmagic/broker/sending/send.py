"""The one way that a request leaves: checked, and redirected a hop at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from webmagic.broker.runtime.context import Context
from webmagic.documents import MAX_STUB_BYTES, refresh_target
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.cookies import ChainCookies
from webmagic.net.request_context import RequestContext

if TYPE_CHECKING:
    from webmagic.net.response import Response

MAX_REDIRECTS = 20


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
