"""The one way that a request leaves: checked, and redirected a hop at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from webmagic.broker.runtime.context import Context
from webmagic.errors import Code, WebError
from webmagic.model import Request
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
def send(context: Context, request: Request, policy: HopPolicy) -> Iterator[Response]:
    """Give the reply at the end of the redirects, with its body yet to be read."""
    context.check_may_send()
    client = context.home.client
    trail: list[str] = []
    for _ in range(MAX_REDIRECTS + 1):
        with (
            policy.admit(request, trail) as admitted,
            client.send(admitted, policy.request_context) as response,
        ):
            policy.observe(response)
            if not (onward := response.redirect()):
                yield response
                return
        trail = [*(trail or [response.url]), onward]
        request = Request("GET", onward, headers=request.headers)
    raise WebError(Code.UPSTREAM, f"redirected more than {MAX_REDIRECTS} times, probably in a loop")
