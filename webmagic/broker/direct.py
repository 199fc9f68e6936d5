"""Fetching a URL from its own server, one checked hop at a time."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from webmagic.broker.calls import RAISE_MAX_BYTES
from webmagic.broker.context import Context
from webmagic.broker.pacing import Brakes
from webmagic.broker.scrub import Scrubber, echoable_secrets
from webmagic.broker.workers import PER_HOST
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.exchange import Exchange
from webmagic.storage.objects import WritableObjects
from webmagic.text import inert
from webmagic.urls import host_of, is_web_url, mask

SILENCE_SECONDS = 15
MAX_REDIRECTS = 20

_ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_FRESH = {**_ACCEPT, "Cache-Control": "no-cache"}  # or a proxy or a CDN may answer from its cache
_TEXTUAL = re.compile(r"^$|^text/|json|[/+]xml|javascript", re.IGNORECASE)


class Download(NamedTuple):
    status: int
    content_type: str | None
    final_url: str  # masked
    hosts: list[str]
    body_hash: str
    notices: list[str]


def direct_exchange(context: Context) -> Exchange:
    seconds = context.settings["providers.direct.timeout_seconds"]
    return context.exchange(seconds, context.guard, SILENCE_SECONDS)


def download(
    context: Context,
    url: str,
    exchange: Exchange,
    brakes: Brakes,
    objects: WritableObjects,
    cap: int,
) -> Download:
    hosts: dict[str, None] = {}
    secrets: set[str] = set()
    for _ in range(MAX_REDIRECTS + 1):
        if not (is_web_url(url) and (host := host_of(url))):
            raise WebError(Code.BLOCKED_URL, "redirected to an address that is not http(s)")
        hosts[host] = None
        secrets |= echoable_secrets(url)
        waiting_since = time.monotonic()
        context.guard.check_spelling(host)
        context.permissions.require(host)
        with context.home.slots.hold(f"//{host}", PER_HOST, context.stop):
            brakes.wait(host)
            exchange.deadline += time.monotonic() - waiting_since  # queueing is not the site's time
            request = Request("GET", url, headers=_FRESH if context.mode.refresh else _ACCEPT)
            with context.home.client.send(request, exchange) as response:
                brakes.notice(host, response.status, response.headers)
                if onward := response.redirect():
                    url = onward
                    continue
                if response.status == 206:
                    raise WebError(Code.UPSTREAM, "sent only part of the file")
                content_type = response.headers.get("content-type")
                echoable = [*secrets, *(exchange.proxy_secrets if response.status >= 400 else ())]
                is_text = response.status >= 300 or _TEXTUAL.search(content_type or "")
                scrubber = Scrubber(echoable if is_text else ())
                body_hash = objects.put_stream(
                    scrubber.clean_stream(response.chunks(cap, RAISE_MAX_BYTES))
                )
        notices = []
        if scrubber.found:
            notices.append("The reply echoed a secret, which is masked in the stored bytes.")
        if exchange.proxied and response.status >= 400 and url.lower().startswith("http:"):
            notices.append("This reply may come from the proxy rather than the site.")
        final_url = inert(Scrubber(echoable).clean_text(mask(url)))
        return Download(response.status, content_type, final_url, [*hosts], body_hash, notices)
    raise WebError(Code.UPSTREAM, f"redirected more than {MAX_REDIRECTS} times, probably in a loop")
