"""Fetching a URL from its own server, one checked hop at a time."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from webmagic.broker.compressed_file import file_holds_secret
from webmagic.broker.fetch.fetcher import Fetcher
from webmagic.broker.fetch.forwarding import Forwarding
from webmagic.broker.fetch.page_snapshot import snapshot_from_body
from webmagic.broker.fetch.reply_headers import explain, shown_headers
from webmagic.broker.fetch.robots import MAX_ROBOTS_BYTES, Robots
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import audited
from webmagic.broker.sending.rate_limit import RateLimiter, retry_after
from webmagic.broker.sending.retry import BUSY_STATUSES, LONGEST_RETRY_AFTER, Retries
from webmagic.broker.sending.send import send
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.content_decoding import read_ahead
from webmagic.net.request_context import RAISE_MAX_BYTES, ConnectionReset
from webmagic.net.user_agent import user_agent
from webmagic.providers.provider import Provider
from webmagic.request import dummies
from webmagic.request.operations.fetch import (
    FETCH,
    FetchRequest,
    FetchSnapshot,
)
from webmagic.request.redaction import (
    KEPT_ECHO_NOTICE,
    SIGNED_LINK_NOTICE,
    ReplyRedactor,
    is_text,
    signature_in,
)
from webmagic.request.redactor import Redactor, echoable_secrets
from webmagic.request.url_request import UrlRequest
from webmagic.storage.objects import WritableObjects
from webmagic.text import strip_controls
from webmagic.text.hashes import chunks_of
from webmagic.text.option_names import spell
from webmagic.text.urls import host_of, is_web_url, mask

if TYPE_CHECKING:
    from webmagic.browser.navigation import Served
    from webmagic.net.response import Response

READ_TIMEOUT_SECONDS = 15

_ACCEPT_PAGE = "text/html,application/xhtml+xml,*/*;q=0.8"
_FORBIDDEN = "The site refuses scripts, or this one. Try --provider browser or --provider wayback."
_NO_CONTACT = (
    "Some sites refuse a script that gives no contact: set fetch.contact to your e-mail address, "
    "or try --provider browser or --provider wayback."
)


class Download(NamedTuple):
    status: int
    content_type: str | None
    final_url: str  # redacted
    hosts: list[str]
    body_hash: str
    notices: list[str]
    headers: dict[str, str]


class SiteHops:
    """The `HopPolicy` of one request to a site: every hop passes the guard and the host rules."""

    def __init__(self, context: Context, provider: Provider, secrets: Iterable[str] = ()) -> None:
        self._context = context
        self._provider = provider
        timeout = provider.settings["timeout_seconds"]
        self.request_context = context.request_context(timeout, context.guard, READ_TIMEOUT_SECONDS)
        self.url = ""  # of the latest hop
        self.hosts: dict[str, None] = {}
        self._own_secrets = set(secrets)
        self.secrets = set(secrets)  # with those of every hop's address
        self._status = 0
        self.forwarding: Forwarding  # from the first hop on
        self.retry_after: float | None = None  # of the latest reply
        self.robots: Robots | None = None  # if robots.txt is to be obeyed

    @contextlib.contextmanager
    def admit(self, request: Request, trail: Sequence[str]) -> Iterator[Request]:
        context = self._context
        if not (is_web_url(request.url) and (host := host_of(request.url))):
            raise WebError(Code.BLOCKED_URL, "redirected to an address that is not http(s)")
        if trail:
            self.secrets |= echoable_secrets(request.url)
            request = self.forwarding.onward(request.url, self._status)
        else:
            self.forwarding = Forwarding(request, self._own_secrets | echoable_secrets(request.url))
        self.url = request.url
        self.hosts[host] = None
        self.secrets |= echoable_secrets(request.url)
        waiting_since = time.monotonic()
        context.check_host(host)
        crawl_delay = self.robots.crawl_delay(request.url) if self.robots else 0
        interval = max(crawl_delay, self._provider.pace())
        self._limiter = RateLimiter.for_host(context, self._provider, host)
        with self._limiter.slot():
            self._limiter.wait_for_turn(LONGEST_RETRY_AFTER, interval)
            # Queueing is not the site's time.
            self.request_context.deadline += time.monotonic() - waiting_since
            yield request

    def redactor(self, asked: UrlRequest, status: int) -> ReplyRedactor:
        assert asked.identity
        of_proxy = self.request_context.proxy_secrets if status >= 400 else ()
        contact = self._context.settings["fetch.contact"] or ""  # which the User-Agent tells
        return ReplyRedactor(asked.identity, status, [*self.secrets, *of_proxy, contact])

    def observe(self, response: Response | Served) -> None:
        asked_for = retry_after(response.headers) if response.status >= 400 else None
        self.retry_after, self._status = asked_for, response.status
        if asked_for is not None or response.status == 429:
            self._limiter.failed(Code.RATE_LIMITED, asked_for)
        else:
            self._limiter.succeeded()


class DirectFetcher(Fetcher):
    hops_type = SiteHops

    def fetch(self, job: Job) -> FetchSnapshot:
        context = self.context
        objects = context.store.objects
        try:
            got = self.download(job, objects, context.settings["fetch.max_bytes"])
        except WebError as error:
            other = "" if _is_api_call(job) else f", or try {spell('provider', 'wayback')}"
            error.fix = error.fix or f"Try again later{other}."
            raise
        request = FetchRequest.of(job.request)
        snapshot = snapshot_from_body(
            context.reader,
            request,
            objects,
            got.body_hash,
            got.status,
            got.content_type,
            got.final_url,
        )
        explain(snapshot, objects)
        snapshot.notices += got.notices
        if got.status == 403 and not _is_api_call(job):  # an API call's 403 is about its key
            snapshot.notices.append(
                _FORBIDDEN if context.settings["fetch.contact"] else _NO_CONTACT
            )
        snapshot.hosts, snapshot.headers = got.hosts, got.headers
        return snapshot

    def label(self, job: Job) -> str:
        return job.request.redacted[:200]

    def download(self, job: Job, objects: WritableObjects, cap: int) -> Download:
        """Stream the body into `objects`, whatever its status."""
        asked = job.request
        assert isinstance(asked, UrlRequest)
        assert asked.identity
        request = self._as_sent(asked.identity.request, asked.is_api_call)
        request = dummies.redeemed(request, self._send_again, asked.rules.issued)
        hops = self.hops_type(self.context, self.provider, asked.secrets())
        hops.robots = self.robots_for(asked)
        retries = Retries(request, self.context.stop)
        with audited(job.attempts, self.provider, job.request.host, hops.request_context):
            while True:
                try:
                    got = self._download_once(asked, request, hops, objects, cap)
                except ConnectionReset:
                    if not retries.wait_for_next():
                        raise
                else:
                    if not (
                        got.status in BUSY_STATUSES and retries.wait_for_next(hops.retry_after)
                    ):
                        return got

    def robots_for(self, asked: UrlRequest) -> Robots | None:
        return Robots(self.context, self._download_robots) if "robots" in asked.options else None

    def _download_robots(self, url: str) -> tuple[int, str]:
        job = Job(FETCH.requests([url], {})[0])
        try:
            got = self.download(job, self.context.store.objects, MAX_ROBOTS_BYTES)
        except WebError as error:
            job.error, error.cause = error, f"its robots.txt cannot be read: {error.cause}"
            raise
        finally:
            self.context.audit([job.entry()])
        return got.status, got.body_hash

    def _as_sent(self, asked: Request, is_api_call: bool) -> Request:
        headers = {"accept": "*/*" if is_api_call else _ACCEPT_PAGE}
        if self.context.mode.refresh:
            headers["cache-control"] = "no-cache"  # or a proxy or a CDN may answer from its cache
        headers |= {name: value for name, value in asked.headers.items() if name != "user-agent"}
        headers["User-Agent"] = user_agent(self.context.settings["fetch.contact"])
        return dataclasses.replace(asked, headers=headers)

    def _send_again(self, sign_in: Request) -> dummies.Reply:
        hops = SiteHops(self.context, self.provider)
        with send(self.context, self._as_sent(sign_in, True), hops) as response:
            body = response.whole_body(dummies.LARGEST_SIGN_IN_BYTES)
            return dummies.Reply(response.status, response.header_lines, body or b"")

    def _download_once(
        self,
        asked: UrlRequest,
        request: Request,
        hops: SiteHops,
        objects: WritableObjects,
        cap: int,
    ) -> Download:
        connection = hops.request_context
        connection.restart()
        with send(self.context, request, hops, follow_refresh=True) as response:
            if response.status == 206 and "range" not in request.headers:
                raise WebError(Code.UPSTREAM, "sent only part of the file")
            content_type = response.headers.get("content-type")
            redactor = hops.redactor(asked, response.status)
            chunks = response.chunks(cap, RAISE_MAX_BYTES)
            start, chunks = read_ahead(
                chunks, dummies.LARGEST_SIGN_IN_BYTES * redactor.is_sign_in + 1
            )
            redactor.grant([], start)
            headers = shown_headers(response.headers, asked, redactor)
            is_textual = is_text(response.status, content_type, start)
            body_hash = objects.put_stream(
                redactor.for_text().clean_stream(chunks) if is_textual else chunks
            )
        notices = redactor.notices
        if not is_textual and (own_secrets := asked.secrets()):
            with objects.open(body_hash) as file:
                notices += [KEPT_ECHO_NOTICE] * file_holds_secret(file, Redactor(own_secrets))
        is_anonymous = not (asked.identity and asked.identity.has_credentials)
        text = _stored(objects, body_hash) if is_textual else ()
        if signature_in(headers, text, content_type, anonymous=is_anonymous):
            notices.append(SIGNED_LINK_NOTICE)
        if (host := hops.forwarding.withheld_from) and response.status >= 400:
            notices.append(f"Your credentials and headers did not follow the redirect to {host}.")
        if connection.proxied and response.status >= 400 and hops.url.lower().startswith("http:"):
            notices.append("This reply may come from the proxy rather than the site.")
        clean = redactor.for_text().clean_text
        final_url = strip_controls(clean(mask(hops.url, asked.rules.known)))
        content_type = content_type and clean(content_type)
        return Download(
            response.status, content_type, final_url, [*hops.hosts], body_hash, notices, headers
        )


def _is_api_call(job: Job) -> bool:
    return isinstance(job.request, UrlRequest) and job.request.is_api_call


def _stored(objects: WritableObjects, digest: str) -> Iterator[bytes]:
    with objects.open(digest) as file:
        yield from chunks_of(file)
