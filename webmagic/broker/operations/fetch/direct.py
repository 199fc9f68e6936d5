"""Fetching a URL from its own server, one checked hop at a time."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.thread_pool import PER_HOST
from webmagic.broker.sending.attempt import RAISE_MAX_BYTES
from webmagic.broker.sending.rate_limit import Brakes
from webmagic.broker.sending.redact import Redactor, echoable_secrets
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.request_context import RequestContext
from webmagic.storage.objects import WritableObjects
from webmagic.text import strip_controls
from webmagic.urls import host_of, is_web_url, mask

READ_TIMEOUT_SECONDS = 15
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


def direct_exchange(context: Context) -> RequestContext:
    seconds = context.settings["providers.direct.timeout_seconds"]
    return context.request_context(seconds, context.guard, READ_TIMEOUT_SECONDS)


def download(
    context: Context,
    url: str,
    request_context: RequestContext,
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
        context.guard.check_literal_host(host)
        context.permissions.require(host)
        with context.home.slots.hold(f"//{host}", PER_HOST, context.stop):
            brakes.wait(host)
            request_context.deadline += (
                time.monotonic() - waiting_since
            )  # queueing is not the site's time
            request = Request("GET", url, headers=_FRESH if context.mode.refresh else _ACCEPT)
            with context.home.client.send(request, request_context) as response:
                brakes.notice(host, response.status, response.headers)
                if onward := response.redirect():
                    url = onward
                    continue
                if response.status == 206:
                    raise WebError(Code.UPSTREAM, "sent only part of the file")
                content_type = response.headers.get("content-type")
                echoable = [
                    *secrets,
                    *(request_context.proxy_secrets if response.status >= 400 else ()),
                ]
                is_text = response.status >= 300 or _TEXTUAL.search(content_type or "")
                redactor = Redactor(echoable if is_text else ())
                body_hash = objects.put_stream(
                    redactor.clean_stream(response.chunks(cap, RAISE_MAX_BYTES))
                )
        notices = []
        if redactor.found:
            notices.append("The reply echoed a secret, which is masked in the stored bytes.")
        if request_context.proxied and response.status >= 400 and url.lower().startswith("http:"):
            notices.append("This reply may come from the proxy rather than the site.")
        final_url = strip_controls(Redactor(echoable).clean_text(mask(url)))
        return Download(response.status, content_type, final_url, [*hosts], body_hash, notices)
    raise WebError(Code.UPSTREAM, f"redirected more than {MAX_REDIRECTS} times, probably in a loop")
