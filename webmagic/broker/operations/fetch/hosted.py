"""Asking a third party for a page."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

from webmagic.broker.operations.fetch.content import (
    fields_from_body,
    fields_from_hosted,
    notices_of,
)
from webmagic.broker.operations.fetch.direct import READ_TIMEOUT_SECONDS
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import (
    RAISE_MAX_BYTES,
    ProviderAttempt,
    audited,
    origin_of,
    wrap_parser_errors,
)
from webmagic.broker.sending.redact import Redactor, echoable_secrets
from webmagic.errors import Code, WebError
from webmagic.inputs.requests import UserRequest
from webmagic.model import Reply, Request, Target
from webmagic.net.guard import Guard, is_local_name
from webmagic.net.request_context import RequestContext
from webmagic.providers.base import Provider, Reader
from webmagic.text import duration, strip_controls
from webmagic.urls import host_of, mask

# A network error, a timeout, a 429, a 5xx or an empty reply. A refusal would only be repeated.
_WORTH_ANOTHER_ENDPOINT = (Code.UNREACHABLE, Code.RATE_LIMITED, Code.UPSTREAM, Code.EMPTY)
# A JSON string that is one whole address, as a reader reports where it was redirected.
_ADDRESS_FIELD = re.compile(rb'(?<!\\)"(https?:[^"\s]*)(?<!\\)"')


def read_hosted(context: Context, job: Job, reader: Reader) -> dict[str, Any]:
    """Return a snapshot's fields from the first of the reader's endpoints that answers."""
    ask = job.ask
    at = ask.options.get("at")
    target = Target(
        _without_dot_segments(ask.text),
        date.fromisoformat(at) if at else None,
        context.mode.refresh,
    )
    request_context = context.request_context(READ_TIMEOUT_SECONDS)
    try:
        _check_may_share(ask, request_context)
        if not endpoints_of(reader):
            raise WebError(Code.INVALID_INPUT, "it has no address", "Set its base_url.")
        with wrap_parser_errors():
            *earlier, last = reader.read_requests(target)
    except WebError:
        with audited(job.attempts, reader, "", request_context):
            raise
    for request in earlier:
        try:
            return _read(context, job, reader, request, target)
        except WebError as error:
            if error.code not in _WORTH_ANOTHER_ENDPOINT:
                raise
    return _read(context, job, reader, last, target)


def endpoints_of(provider: Provider) -> list[str]:
    return [provider.base_url] if provider.base_url else provider.settings.get("base_urls", [])


def _without_dot_segments(url: str) -> str:
    """Appended to a reader's own address, a `/..` would climb out and name another host."""
    parts = urlsplit(url)
    path = re.sub("%2e", ".", parts.path, flags=re.IGNORECASE)
    if ".." not in path.split("/"):
        return url
    return parts._replace(path=urlsplit(urljoin(origin_of(url), f"/.{path}")).path).geturl()


def _check_may_share(ask: UserRequest, request_context: RequestContext) -> None:
    if ask.text != ask.shown:
        cause = "a signed address is never sent to a third party"
        raise WebError(Code.BLOCKED_URL, cause, "Use --provider direct.")
    try:
        # A guard with no allow_networks: those are for this machine's own requests.
        Guard().check_unpinned(ask.host, request_context)
    except WebError as error:
        if error.code == Code.BLOCKED_URL:
            cause = f"{error.cause.rstrip('.')}, so it is never sent to a third party"
            raise WebError(error.code, cause, "Use --provider direct.") from None
        # A resolver that stays silent is no reason to refuse, unless the name is plainly local.
        if error.code != Code.UNREACHABLE or is_local_name(ask.host):
            raise


def _call(context: Context, reader: Reader, request: Request) -> ProviderAttempt:
    own = [base for base in endpoints_of(reader) if f"{request.url}/".startswith(f"{base}/")]
    endpoint = own[0] if own else origin_of(request.url)
    return ProviderAttempt(context, reader, endpoint, page=True, wait_for_cooldown=True)


def _read(
    context: Context, job: Job, reader: Reader, request: Request, target: Target
) -> dict[str, Any]:
    objects, cap = context.store.objects, context.settings["fetch.max_bytes"]
    with _call(context, reader, request).attempt(job.attempts) as call:
        if reader.original_bytes:
            reply, body_hash = call.download(request, cap)
            reading = reader.parse_reading(reply, target)
            fields = context.workers.on_parser_thread(
                lambda: fields_from_body(
                    objects,
                    body_hash,
                    reading.http_status or reply.status,
                    reply.headers.get("content-type") or reading.content_type,
                    strip_controls(mask(reading.final_url or target.url)),
                )
            )
            fields["notices"] += notices_of(reading)
            fields["captured_at"] = reading.captured_at
        else:
            reply = _without_signatures(call.send(request, cap, RAISE_MAX_BYTES))
            fields = fields_from_hosted(
                reader.parse_reading(reply, target), reader.settings["max_chars"]
            )
    if host := host_of(fields["final_url"] or ""):
        context.permissions.require(host)
        fields["hosts"] = [host]
    if not reader.original_bytes:
        fields["body_hash"] = objects.put(reply.body)
    if fields["captured_at"]:
        fields["notices"].append(_age_notice(reader, fields["captured_at"]))
    if target.refresh and not (reader.bypasses_cache or reader.takes_date):
        fields["notices"].append(f"{reader.name} cannot be told to bypass its own cache.")
    return fields | {"endpoint": call.endpoint}


def _without_signatures(reply: Reply) -> Reply:
    addresses = (field.decode("latin-1") for field in _ADDRESS_FIELD.findall(reply.body))
    secrets = {
        secret
        for address in addresses
        for secret in echoable_secrets(address.replace(r"\u0026", "&").replace(r"\/", "/"))
    }
    return dataclasses.replace(reply, body=Redactor(secrets).clean(reply.body))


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
