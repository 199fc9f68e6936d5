"""One attempt at one provider: its key, its rate limit, its replies and its line in the audit."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Self, TypeVar
from urllib.parse import urlsplit

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH
from webmagic.broker.sending.blame import wrap_bugs, wrap_parser_errors
from webmagic.broker.sending.rate_limit import CoolingDown, RateLimiter, retry_after
from webmagic.broker.sending.retry import Retries
from webmagic.broker.sending.send import send
from webmagic.errors import Attempt, Code, WebError
from webmagic.model import Reply, Request
from webmagic.net.content_decoding import read_ahead
from webmagic.net.request_context import RAISE_MAX_BYTES, ConnectionReset, RequestContext
from webmagic.providers.provider import FetchProvider, Provider
from webmagic.request.redactor import Redactor, without_signatures
from webmagic.text import one_line
from webmagic.text.urls import mask

if TYPE_CHECKING:
    from webmagic.net.response import Response

Result = TypeVar("Result")

_PREVIEW_BYTES = 8192
_LONGEST_WAIT = 5  # seconds of cooldown, when there is no other provider to turn to
_BLOCKS = (Code.RATE_LIMITED, Code.QUOTA_EXCEEDED)
_FIXES = {
    Code.UNAUTHORIZED: "Check the key in %web_settings, or name another provider.",
    Code.QUOTA_EXCEEDED: "Add credit, wait for the quota to renew, or name another provider.",
    Code.RATE_LIMITED: "Wait, or name another provider; %web_settings shows the time left.",
    Code.BAD_REQUEST: "Check the request and the provider's settings.",
    Code.EMPTY: "Try other words, fewer filters or another provider.",
}
_OTHERWISE = "Try again later, or name another provider; `webmagic doctor` tests them."


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def with_provider_prefix(provider: str, error: WebError) -> WebError:
    """Turn an attempt's failure into a whole message."""
    fix = error.fix or _FIXES.get(Code(error.code), _OTHERWISE)
    return WebError(error.code, f"{provider}: {error.cause.rstrip('.')}.", fix)


@contextlib.contextmanager
def audited(
    attempts: list[Attempt],
    provider: Provider,
    endpoint: str,
    request_context: RequestContext,
    keep_reply: Callable[[], str | None] = lambda: None,
) -> Iterator[None]:
    """Add what happens in the block to `attempts`. After a failure, `keep_reply` gives a hash."""
    started, outcome, detail, reply_hash = time.monotonic(), "ok", "", None
    try:
        with wrap_bugs(provider):
            yield
    except WebError as error:
        outcome, detail, reply_hash = error.code, error.cause, keep_reply()
        raise
    finally:
        attempts.append(
            Attempt(
                provider.name,
                outcome,
                detail,
                str(provider.tier),
                endpoint,
                round(time.monotonic() - started, 4),
                request_context.proxies.mode,
                request_context.proxied,
                request_context.pinned,
                reply_hash,
                request_context.requests_sent,
            )
        )


class ProviderAttempt:
    """One try at one endpoint, on one thread, and the `HopPolicy` of its requests.

    Send and parse inside `with ProviderAttempt(...).running(job.attempts) as attempt`.
    """

    def __init__(
        self,
        context: Context,
        provider: Provider,
        endpoint: str,
        *,
        is_fetch: bool = False,
        wait_for_cooldown: bool = False,
        rate_limited: bool = True,
    ) -> None:
        self.context = context
        self._provider = provider
        self.endpoint = endpoint
        self._is_fetch = is_fetch
        self._longest_wait = _LONGEST_WAIT if wait_for_cooldown else 0
        self._rate_limited = rate_limited  # a quota look-up obeys, starts and ends no cooldown
        self._key: str | None = None
        # Of the latest reply:
        self._status = 0
        self._retry_after: float | None = None
        self._reply: Reply | None = None
        self._retry_interval = 0.0
        self.request_context = context.request_context(self._timeout())

    @contextlib.contextmanager
    def running(self, attempts: list[Attempt]) -> Iterator[Self]:
        context, provider = self.context, self._provider
        with audited(attempts, provider, self.endpoint, self.request_context, self._keep_reply):
            self._key = key_for(context, provider)
            self._limiter = RateLimiter.for_provider(context, provider, self.endpoint, self._key)
            # Hold the slot until the cooldown is saved, so that waiting threads see it.
            with self._limiter.slot():
                if context.mode.refresh:
                    self._limiter.forgive()
                try:
                    yield self
                except WebError as error:
                    # A reader's complaint may quote the signed address that it was sent on to.
                    error.cause = mask(self._redactor(failed=True).clean_text(error.cause))
                    if self._starts_cooldown(error):
                        self._limiter.failed(error.code, self._cooldown_asked_for(error))
                    raise
                if self._rate_limited:
                    self._limiter.succeeded()

    def send(self, request: Request, cap: int | None = None, fix: str = "") -> Reply:
        """Return a reply that the provider does not call a failure."""
        most = cap or self._provider.max_reply_bytes
        return self._retrying(request, lambda: self._send_once(request, most, fix))

    def download(self, request: Request, cap: int) -> tuple[Reply, str]:
        """Stream the body to the store. The reply holds only its beginning."""
        return self._retrying(request, lambda: self._download_once(request, cap))

    @contextlib.contextmanager
    def admit(self, request: Request, trail: Sequence[str]) -> Iterator[Request]:
        provider = self._provider
        if trail:
            if not provider.may_follow(trail):
                cause = f"redirected to {one_line(origin_of(request.url).rpartition('@')[2], 80)}"
                raise WebError(Code.UPSTREAM, f"{cause}, which was not followed")
        else:
            self._status, self._retry_after, self._reply = 0, None, None
            if self._rate_limited:
                interval = max(provider.pace_for(request), self._retry_interval)
                self._limiter.wait_for_turn(self._longest_wait, interval)
            self.request_context.restart()
            # A plugin's next page could name any host, and the key is for its own alone.
            if self._key and origin_of(request.url) == origin_of(self.endpoint):
                request = _with_key(request, provider, self._key)
        yield request

    def observe(self, response: Response) -> None:
        self._status, self._retry_after = response.status, retry_after(response.headers)

    def _retrying(self, request: Request, once: Callable[[], Result]) -> Result:
        # The slot is held meanwhile, so a provider that is busy gets no other request in its place.
        retries = Retries(request, self.context.stop, self._provider.max_retries)
        self._retry_interval = 0
        while True:
            try:
                return once()
            except WebError as error:
                wait = self._cooldown_asked_for(error)
                if not (self._may_pass(error) and retries.wait_for_next(wait)):
                    raise
                # Threads that were all told to wait come back in turn, or only one would get in.
                self._retry_interval = wait or 0

    def _may_pass(self, error: WebError) -> bool:
        may_retry = self._provider.retried and self.context.mode.retry
        if not may_retry or isinstance(error, CoolingDown):
            return False
        if isinstance(error, ConnectionReset):
            return True
        return self._reply is not None and self._provider.may_pass(error, self._reply)

    def _send_once(self, request: Request, cap: int, fix: str) -> Reply:
        with send(self.context, request, self) as response:
            body = b"".join(response.chunks(cap, fix))
        return self._accepted(response, self._redactor(response.status >= 400).clean(body), request)

    def _download_once(self, request: Request, cap: int) -> tuple[Reply, str]:
        with send(self.context, request, self) as response:
            preview, chunks = read_ahead(response.chunks(cap, RAISE_MAX_BYTES), _PREVIEW_BYTES)
            reply = self._accepted(response, preview[:_PREVIEW_BYTES], request)
            return reply, self.context.store.objects.put_stream(chunks)

    def _accepted(self, response: Response, body: bytes, request: Request) -> Reply:
        reply = self._reply = Reply(response.status, response.headers, body, response.url, request)
        with wrap_parser_errors(self._provider):
            if error := self._provider.failure(reply):
                raise error
        return reply

    def _keep_reply(self) -> str | None:
        """Store the reply that the attempt failed on, so that someone can find out why."""
        if self._reply and self._reply.body:
            with contextlib.suppress(WebError):  # a full disk must not hide the first failure
                body = self._redactor(failed=True).clean(self._reply.body)
                return self.context.store.objects.put(without_signatures(body, in_prose=True))
        return None

    def _starts_cooldown(self, error: WebError) -> bool:
        connection = self.request_context
        is_not_the_providers = (
            isinstance(error, CoolingDown)
            or error.code in STOPS_THE_BATCH
            or error.cooldown == 0
            or connection.proxy_failed
            # A reader that we did reach may be slow for this one page only.
            or (error.code == Code.UNREACHABLE and self._is_fetch and connection.connected)
        )
        return self._rate_limited and not is_not_the_providers

    def _cooldown_asked_for(self, error: WebError) -> float | None:
        # A challenge page may come with a 2xx, and still say how long to wait.
        refused = self._status >= 300 or error.code in _BLOCKS
        return self._retry_after if refused and self._retry_after is not None else error.cooldown

    def _redactor(self, failed: bool) -> Redactor:
        # A proxy's password may be a plain word, which honest text must be left to contain.
        return Redactor([self._key or "", *(self.request_context.proxy_secrets if failed else ())])

    def _timeout(self) -> float:
        provider = self._provider
        setting = f"providers.{provider.name}.timeout_seconds"
        is_default = self.context.settings.origin(setting) == "default"
        if self._is_fetch and is_default and isinstance(provider, FetchProvider):
            return provider.read_timeout_seconds
        return float(provider.settings["timeout_seconds"])


def _with_key(request: Request, provider: Provider, key: str) -> Request:
    if not (name := provider.key_parameter):
        credential = {provider.key_header: provider.key_prefix + key}
        return dataclasses.replace(request, headers={**request.headers, **credential})
    if request.form:
        return dataclasses.replace(request, form={**request.form, name: key})
    return dataclasses.replace(request, params={**(request.params or {}), name: key})


def key_for(context: Context, provider: Provider) -> str | None:
    if not provider.key_env:
        return None
    key = context.keys.reveal(provider.name)
    if key is None and not provider.key_optional:
        variable = provider.settings["api_key_env"] or provider.key_env
        raise WebError(
            Code.CREDENTIAL_MISSING,
            "no key is set",
            f"Use %web_settings, webmagic.set_key({provider.name!r}) or {variable}.",
        )
    return key
