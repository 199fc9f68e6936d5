"""Fetching a URL from its own server, one checked hop at a time."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from webmagic.broker.handlers.fetch.content import snapshot_from_body
from webmagic.broker.handlers.fetch.fetcher import Fetcher
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import RAISE_MAX_BYTES, audited
from webmagic.broker.sending.rate_limit import RateLimiter, retry_after
from webmagic.broker.sending.redact import Redactor, echoable_secrets
from webmagic.broker.sending.retry import BUSY_STATUSES, LONGEST_RETRY_AFTER, Retries
from webmagic.broker.sending.send import send
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.request_context import ConnectionReset
from webmagic.net.user_agent import user_agent
from webmagic.operations.fetch import FetchRequest, FetchSnapshot
from webmagic.providers.base import Provider
from webmagic.spelling import spell
from webmagic.storage.objects import WritableObjects
from webmagic.text import strip_controls
from webmagic.urls import host_of, is_web_url, mask

if TYPE_CHECKING:
    from webmagic.net.response import Response

READ_TIMEOUT_SECONDS = 15

_ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_FRESH = {**_ACCEPT, "Cache-Control": "no-cache"}  # or a proxy or a CDN may answer from its cache
_TEXTUAL = re.compile(r"^$|^text/|json|[/+]xml|javascript", re.IGNORECASE)


class Download(NamedTuple):
    status: int
    content_type: str | None
    final_url: str  # redacted
    hosts: list[str]
    body_hash: str
    notices: list[str]


class SiteHops:
    """The `HopPolicy` of one request to a site: every hop passes the guard and the host rules."""

    def __init__(self, context: Context, provider: Provider) -> None:
        self._context = context
        self._provider = provider
        timeout = provider.settings["timeout_seconds"]
        self.request_context = context.request_context(timeout, context.guard, READ_TIMEOUT_SECONDS)
        self.url = ""  # of the latest hop
        self.hosts: dict[str, None] = {}
        self.secrets: set[str] = set()
        self.retry_after: float | None = None  # of the latest reply

    @contextlib.contextmanager
    def admit(self, request: Request, trail: Sequence[str]) -> Iterator[Request]:
        context, self.url = self._context, request.url
        if not (is_web_url(request.url) and (host := host_of(request.url))):
            raise WebError(Code.BLOCKED_URL, "redirected to an address that is not http(s)")
        self.hosts[host] = None
        self.secrets |= echoable_secrets(request.url)
        waiting_since = time.monotonic()
        context.guard.check_literal_host(host)
        context.permissions.require(host)
        self._limiter = RateLimiter.for_host(context, self._provider, host)
        with self._limiter.slot():
            self._limiter.wait_for_turn(LONGEST_RETRY_AFTER)
            # Queueing is not the site's time.
            self.request_context.deadline += time.monotonic() - waiting_since
            yield request

    def observe(self, response: Response) -> None:
        asked_for = retry_after(response.headers) if response.status >= 400 else None
        self.retry_after = asked_for
        if asked_for is not None or response.status == 429:
            self._limiter.failed(Code.RATE_LIMITED, asked_for)
        else:
            self._limiter.succeeded()


class DirectFetcher(Fetcher):
    def fetch(self, job: Job) -> FetchSnapshot:
        context = self.context
        objects = context.store.objects
        try:
            got = self.download(job, objects, context.settings["fetch.max_bytes"])
        except WebError as error:
            error.fix = error.fix or f"Try again later, or try {spell('provider', 'wayback')}."
            raise
        request = FetchRequest.of(job.request)
        snapshot = context.pool.on_parser_thread(
            lambda: snapshot_from_body(
                request, objects, got.body_hash, got.status, got.content_type, got.final_url
            )
        )
        snapshot.notices += got.notices
        snapshot.hosts = got.hosts
        return snapshot

    def label(self, job: Job) -> str:
        return job.request.redacted[:200]

    def download(self, job: Job, objects: WritableObjects, cap: int) -> Download:
        """Stream the body into `objects`, whatever its status."""
        request = self._request(job)
        hops, retries = SiteHops(self.context, self.provider), Retries(request, self.context.stop)
        with audited(job.attempts, self.provider, job.request.host, hops.request_context):
            while True:
                try:
                    got = self._download_once(request, hops, objects, cap)
                except ConnectionReset:
                    if not retries.wait_for_next():
                        raise
                else:
                    if not (
                        got.status in BUSY_STATUSES and retries.wait_for_next(hops.retry_after)
                    ):
                        return got

    def _request(self, job: Job) -> Request:
        headers = dict(_FRESH if self.context.mode.refresh else _ACCEPT)
        headers["User-Agent"] = user_agent(self.context.settings["fetch.contact"])
        return Request("GET", job.request.text, headers=headers)

    def _download_once(
        self, request: Request, hops: SiteHops, objects: WritableObjects, cap: int
    ) -> Download:
        connection = hops.request_context
        connection.restart()
        with send(self.context, request, hops, follow_refresh=True) as response:
            if response.status == 206:
                raise WebError(Code.UPSTREAM, "sent only part of the file")
            content_type = response.headers.get("content-type")
            echoable = [
                *hops.secrets,
                *(connection.proxy_secrets if response.status >= 400 else ()),
            ]
            is_text = response.status >= 300 or _TEXTUAL.search(content_type or "")
            redactor = Redactor(echoable if is_text else ())
            chunks = response.chunks(cap, RAISE_MAX_BYTES)
            body_hash = objects.put_stream(redactor.clean_stream(chunks))
        notices = []
        if redactor.found:
            notices.append("The reply echoed a secret, which is masked in the stored bytes.")
        if connection.proxied and response.status >= 400 and hops.url.lower().startswith("http:"):
            notices.append("This reply may come from the proxy rather than the site.")
        final_url = strip_controls(Redactor(echoable).clean_text(mask(hops.url)))
        return Download(response.status, content_type, final_url, [*hops.hosts], body_hash, notices)
