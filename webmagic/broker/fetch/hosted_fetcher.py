"""Asking a third party for a page."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from datetime import UTC, date, datetime
from urllib.parse import urlsplit

from webmagic.broker.fetch.direct_fetcher import READ_TIMEOUT_SECONDS
from webmagic.broker.fetch.fetcher import Fetcher
from webmagic.broker.fetch.page_snapshot import (
    notices_of,
    snapshot_from_body,
    snapshot_from_reading,
)
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import (
    ProviderAttempt,
    audited,
    key_for,
    origin_of,
)
from webmagic.broker.sending.blame import wrap_bugs, wrap_parser_errors
from webmagic.broker.sending.rate_limit import RateLimiter
from webmagic.errors import Code, WebError
from webmagic.model import Request, Target
from webmagic.net.guard import Guard, is_local_name
from webmagic.net.request_context import RAISE_MAX_BYTES, RequestContext
from webmagic.providers.fetchers.wayback import is_capture_url
from webmagic.providers.provider import Provider, Reader
from webmagic.request.operation import UserRequest
from webmagic.request.operations.fetch import FetchRequest, FetchSnapshot
from webmagic.request.redactor import without_signatures
from webmagic.text import duration, strip_controls
from webmagic.text.option_names import spell
from webmagic.text.urls import host_of, mask, resolve

# A network error, a timeout, a 429, a 5xx or an empty reply. A refusal would only be repeated.
_WORTH_ANOTHER_ENDPOINT = (Code.UNREACHABLE, Code.RATE_LIMITED, Code.UPSTREAM, Code.EMPTY)


class HostedFetcher(Fetcher):
    """Sends the requests that a `Reader` builds, to the first of its endpoints that answers."""

    provider: Reader

    def fetch(self, job: Job) -> FetchSnapshot:
        reader, at = self.provider, job.request.options.get("at")
        target = Target(
            _without_dot_segments(job.request.text),
            date.fromisoformat(at) if at else None,
            self.context.mode.refresh,
        )
        request_context = self.context.request_context(READ_TIMEOUT_SECONDS)
        try:
            if not (reader.takes_date and is_capture_url(reader.base_url, job.request.text)):
                _check_may_share(job.request, request_context)
            if not endpoints_of(reader):
                raise WebError(Code.INVALID_INPUT, "it has no address", "Set its base_url.")
            with wrap_bugs(reader):
                requests = reader.read_requests(target)
                # So the endpoint that worked is remembered, by every kernel on this home.
                *earlier, last = sorted(requests, key=self._was_unreachable)
        except WebError:
            with audited(job.attempts, reader, "", request_context):
                raise
        for request in earlier:
            try:
                return self._read(job, request, target)
            except WebError as error:
                if error.code not in _WORTH_ANOTHER_ENDPOINT:
                    raise
        return self._read(job, last, target)

    def _read(self, job: Job, request: Request, target: Target) -> FetchSnapshot:
        context, reader, asked = self.context, self.provider, FetchRequest.of(job.request)
        objects, cap = context.store.objects, context.settings["fetch.max_bytes"]
        with self._attempt(request).running(job.attempts) as attempt:
            if reader.original_bytes:
                reply, body_hash = attempt.download(request, cap)
                with wrap_parser_errors(reader):
                    reading = reader.parse_reading(reply, target)
                snapshot = snapshot_from_body(
                    context.reader,
                    asked,
                    objects,
                    body_hash,
                    reading.http_status or reply.status,
                    reply.headers.get("content-type") or reading.content_type,
                    strip_controls(mask(reading.final_url or target.url)),
                )
                snapshot.notices += notices_of(reading)
                snapshot.captured_at = reading.captured_at
            else:
                reply = attempt.send(request, cap, RAISE_MAX_BYTES)
                reply = dataclasses.replace(reply, body=without_signatures(reply.body))
                with wrap_parser_errors(reader):
                    reading = reader.parse_reading(reply, target)
                    snapshot = snapshot_from_reading(asked, reading, reader.settings["max_chars"])
        if host := host_of(snapshot.final_url or ""):
            context.permissions.require(host)
            snapshot.hosts = [host]
        if not reader.original_bytes:
            snapshot.body_hash = objects.put(reply.body)
        if snapshot.captured_at:
            snapshot.notices.append(_age_notice(reader, snapshot.captured_at))
        if target.refresh and not (reader.bypasses_cache or reader.takes_date):
            snapshot.notices.append(f"{reader.name} cannot be told to bypass its own cache.")
        snapshot.endpoint = attempt.endpoint
        return snapshot

    def _attempt(self, request: Request) -> ProviderAttempt:
        endpoint = self._endpoint(request)
        return ProviderAttempt(
            self.context, self.provider, endpoint, is_fetch=True, wait_for_cooldown=True
        )

    def _was_unreachable(self, request: Request) -> bool:
        context, reader = self.context, self.provider
        key = key_for(context, reader)
        return RateLimiter.for_provider(
            context, reader, self._endpoint(request), key
        ).was_unreachable()

    def _endpoint(self, request: Request) -> str:
        bases = endpoints_of(self.provider)
        own = (base for base in bases if f"{request.url}/".startswith(f"{base}/"))
        return next(own, origin_of(request.url))


def endpoints_of(provider: Provider) -> list[str]:
    return [provider.base_url] if provider.base_url else provider.settings.get("base_urls", [])


def _without_dot_segments(url: str) -> str:
    """Appended to a reader's own address, a `/..` would climb out and name another host."""
    parts = urlsplit(url)
    path = re.sub("%2e", ".", parts.path, flags=re.IGNORECASE)
    if ".." not in path.split("/"):
        return url
    return parts._replace(path=urlsplit(resolve(origin_of(url), f"/.{path}")).path).geturl()


def _check_may_share(request: UserRequest, request_context: RequestContext) -> None:
    fix = f"Use {spell('provider', 'direct')}."
    if request.text != request.redacted:
        raise WebError(Code.BLOCKED_URL, "a signed address is never sent to a third party", fix)
    try:
        # A guard with no allow_networks: those are for this machine's own requests.
        Guard().check_unpinned(request.host, request_context)
    except WebError as error:
        if error.code == Code.BLOCKED_URL:
            cause = f"{error.cause.rstrip('.')}, so it is never sent to a third party"
            raise WebError(error.code, cause, fix) from None
        # A resolver that stays silent is no reason to refuse, unless the name is plainly local.
        if error.code != Code.UNREACHABLE or is_local_name(request.host):
            raise


def _age_notice(reader: Reader, captured_at: str) -> str:
    when, age = captured_at, ""
    with contextlib.suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(captured_at)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        when = f"{moment:%Y-%m-%d %H:%M} UTC"
        age = f", {duration(max(1, (datetime.now(UTC) - moment).total_seconds()))} old at the time"
    if reader.takes_date:
        return f"This is {reader.name}'s capture of {when}."
    return f"This is {reader.name}'s cached copy of {when}{age}."
