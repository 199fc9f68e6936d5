"""One attempt at one provider: its key, its pace, its replies and its line in the audit."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH
from webmagic.broker.sending.rate_limit import RateLimiter, retry_after
from webmagic.broker.sending.redact import Redactor
from webmagic.errors import Attempt, Code, WebError
from webmagic.model import Reply, Request
from webmagic.net.request_context import RequestContext
from webmagic.providers.base import Provider, Reader
from webmagic.text import one_line
from webmagic.urls import mask

if TYPE_CHECKING:
    from webmagic.net.response import Response

MAX_SEARCH_BYTES = 4_000_000
RAISE_MAX_BYTES = "Raise fetch.max_bytes if you want it."

_MAX_REDIRECTS = 10
_PREVIEW_BYTES = 8192
_BLOCKS = (Code.RATE_LIMITED, Code.QUOTA_EXCEEDED)
_FIXES = {
    Code.UNAUTHORIZED: "Check the key in %web_settings, or name another provider.",
    Code.QUOTA_EXCEEDED: "Add credit, wait for the allowance to renew, or name another provider.",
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
    attempts: list[Attempt], provider: Provider, endpoint: str, request_context: RequestContext
) -> Iterator[None]:
    """Add what happens in the block to `attempts`."""
    started, outcome, detail = time.monotonic(), "ok", ""
    try:
        yield
    except WebError as error:
        outcome, detail = error.code, error.cause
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
            )
        )


@contextlib.contextmanager
def wrap_parser_errors() -> Iterator[None]:
    """Report whatever a provider's own code raises as a reply of the wrong shape."""
    try:
        yield
    except WebError:
        raise
    except Exception as error:
        cause = f"its reply was not in the expected form ({type(error).__name__})"
        raise WebError(Code.UPSTREAM, cause) from None


class ProviderAttempt:
    """Use as `with Call(...).attempt(attempts) as call`, and send and parse inside the block."""

    def __init__(
        self,
        context: Context,
        provider: Provider,
        endpoint: str,
        *,
        page: bool = False,
        wait_for_cooldown: bool = False,
        paced: bool = True,
    ) -> None:
        self._context = context
        self._provider = provider
        self.endpoint = endpoint
        self._page = page
        self._patient = wait_for_cooldown
        self._paced = paced  # a quota look-up neither waits out a rest nor starts one
        self._key: str | None = None
        self._told: float | None = None
        self.status: int | None = None  # of the last reply
        self.request_context = context.request_context(self._timeout())

    @contextlib.contextmanager
    def attempt(self, attempts: list[Attempt]) -> Iterator[ProviderAttempt]:
        context, provider = self._context, self._provider
        with audited(attempts, provider, self.endpoint, self.request_context):
            self._key = key_for(context, provider)
            self._pace = RateLimiter(context, provider, self.endpoint, self._key)
            # Held until the rest is written, so that the next in line sees it.
            with context.home.slots.hold(provider.name, provider.concurrency, context.stop):
                try:
                    with wrap_parser_errors():
                        yield self
                except WebError as error:
                    # A reader's complaint may quote the signed address that it was sent on to.
                    error.cause = mask(self._redactor(failed=True).clean_text(error.cause))
                    if self._paced and error.code not in STOPS_THE_BATCH:
                        # A challenge page may come with a 2xx, and still say how long to wait.
                        refused = (self.status or 0) >= 300 or error.code in _BLOCKS
                        told = self._told if refused else None
                        self._pace.failed(error, told, self.request_context, page=self._page)
                    raise
                self._pace.succeeded()

    def send(self, request: Request, cap: int = MAX_SEARCH_BYTES, fix: str = "") -> Reply:
        """Return a reply that the provider does not call a failure."""
        with self._respond(request) as response:
            body = b"".join(response.chunks(cap, fix))
        return self._accepted(response, self._redactor(response.status >= 400).clean(body), request)

    def download(self, request: Request, cap: int) -> tuple[Reply, str]:
        """Stream the body to the store. The reply holds only its beginning."""
        with self._respond(request) as response:
            chunks = response.chunks(cap, RAISE_MAX_BYTES)
            preview = _first(chunks, _PREVIEW_BYTES)
            reply = self._accepted(response, preview[:_PREVIEW_BYTES], request)
            return reply, self._context.store.objects.put_stream(itertools.chain([preview], chunks))

    @contextlib.contextmanager
    def _respond(self, request: Request) -> Iterator[Response]:
        client, provider = self._context.home.client, self._provider
        if self._paced:
            self._pace.wait_for_turn(wait_for_cooldown=self._patient)
        self.request_context.restart()
        # A plugin's next page could name any host, and the key is for its own alone.
        if self._key and origin_of(request.url) == origin_of(self.endpoint):
            credential = {provider.key_header: provider.key_prefix + self._key}
            request = dataclasses.replace(request, headers={**request.headers, **credential})
        trail: list[str] = []
        while True:
            with client.send(request, self.request_context) as response:
                self.status = response.status
                if not (onward := response.redirect()):
                    yield response
                    return
                trail = [*(trail or [response.url]), onward]
            if len(trail) > _MAX_REDIRECTS or not provider.may_follow(trail):
                cause = f"redirected to {one_line(origin_of(onward).rpartition('@')[2], 80)}"
                raise WebError(Code.UPSTREAM, f"{cause}, which was not followed")
            plain = dict(request.headers)
            plain.pop(provider.key_header, None)
            request = Request("GET", onward, headers=plain)

    def _accepted(self, response: Response, body: bytes, request: Request) -> Reply:
        reply = Reply(response.status, response.headers, body, response.url, request)
        self._told = retry_after(response.headers)
        if error := self._provider.failure(reply):
            raise error
        return reply

    def _redactor(self, failed: bool) -> Redactor:
        # A proxy's password may be a plain word, which honest text must be left to contain.
        return Redactor([self._key or "", *(self.request_context.proxy_secrets if failed else ())])

    def _timeout(self) -> float:
        provider = self._provider
        setting = f"providers.{provider.name}.timeout_seconds"
        is_default = self._context.settings.origin(setting) == "default"
        if self._page and is_default and isinstance(provider, Reader):
            return provider.read_timeout_seconds
        return float(provider.settings["timeout_seconds"])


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


def _first(chunks: Iterable[bytes], size: int) -> bytes:
    data = b""
    for chunk in chunks:
        data += chunk
        if len(data) >= size:
            break
    return data
