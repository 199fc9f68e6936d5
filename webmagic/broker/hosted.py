"""Asking a third party for a page."""

from __future__ import annotations

import contextlib
from datetime import UTC, date, datetime
from typing import Any

from webmagic.broker.asks import Ask
from webmagic.broker.calls import RAISE_MAX_BYTES, Call, audited, origin_of, provider_code
from webmagic.broker.context import Context
from webmagic.broker.direct import SILENCE_SECONDS
from webmagic.broker.documents import notices_of, read_account, read_original
from webmagic.broker.job import Job
from webmagic.errors import Code, WebError
from webmagic.model import Request, Target
from webmagic.net.exchange import Exchange
from webmagic.net.guard import Guard
from webmagic.providers.base import Reader
from webmagic.text import duration, inert
from webmagic.urls import host_of, mask


def read_hosted(context: Context, job: Job, reader: Reader) -> dict[str, Any]:
    """Return a snapshot's fields from the first of the reader's endpoints that answers."""
    ask = job.ask
    at = ask.options.get("at")
    target = Target(ask.text, date.fromisoformat(at) if at else None, context.mode.refresh)
    exchange = context.exchange(SILENCE_SECONDS)
    try:
        _check_may_share(ask, exchange)
        with provider_code():
            *earlier, last = reader.read_requests(target)
    except WebError:
        with audited(job.attempts, reader, "", exchange):
            raise
    for request in earlier:
        call = _call(context, reader, request)
        try:
            return _read(context, job, reader, call, request, target)
        except WebError as error:
            passing = error.code in (Code.UNREACHABLE, Code.RATE_LIMITED, Code.EMPTY)
            if not (
                passing or (error.code == Code.UPSTREAM and not 400 <= (call.status or 0) < 500)
            ):
                raise
    return _read(context, job, reader, _call(context, reader, last), last, target)


def _check_may_share(ask: Ask, exchange: Exchange) -> None:
    if ask.text != ask.shown:
        cause = "a signed address is never sent to a third party"
        raise WebError(Code.BLOCKED_URL, cause, "Use --provider direct.")
    try:
        # A guard with no allow_networks: those are for this machine's own requests.
        Guard().check_unpinned(ask.host, exchange)
    except WebError as error:
        if error.code == Code.BLOCKED_URL:
            cause = f"{error.cause.rstrip('.')}, so it is never sent to a third party"
            raise WebError(error.code, cause, "Use --provider direct.") from None
        if error.code != Code.UNREACHABLE:  # no local answer is no reason to refuse
            raise


def _call(context: Context, reader: Reader, request: Request) -> Call:
    bases = reader.settings.get("base_urls") or [reader.base_url]
    own = [base for base in bases if base and f"{request.url}/".startswith(f"{base}/")]
    endpoint = own[0] if own else origin_of(request.url)
    return Call(context, reader, endpoint, page=True, patient=True)


def _read(
    context: Context, job: Job, reader: Reader, call: Call, request: Request, target: Target
) -> dict[str, Any]:
    objects, cap = context.store.objects, context.settings["fetch.max_bytes"]
    with call.attempt(job.attempts):
        if reader.original_bytes:
            reply, body_hash = call.download(request, cap)
            reading = reader.parse_reading(reply, target)
            fields = read_original(
                objects,
                body_hash,
                reading.http_status or reply.status,
                reply.headers.get("content-type") or reading.content_type,
                inert(mask(reading.final_url or target.url)),
            )
            fields["notices"] += notices_of(reading)
            fields["captured_at"] = reading.captured_at
        else:
            reply = call.send(request, cap, RAISE_MAX_BYTES)
            reading = reader.parse_reading(reply, target)
            fields = read_account(reading, reader.settings["max_chars"])
            fields["body_hash"] = objects.put(reply.body)
    if fields["final_url"]:
        fields["hosts"] = [host_of(fields["final_url"])]
        context.permissions.require(fields["hosts"][0])
    if fields["captured_at"]:
        fields["notices"].append(_age_notice(reader, fields["captured_at"]))
    if target.refresh and not (reader.bypasses_cache or reader.takes_date):
        fields["notices"].append(f"{reader.name} cannot be told to bypass its own cache.")
    return fields | {"endpoint": call.endpoint}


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
