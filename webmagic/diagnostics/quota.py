"""Asking the paid providers what quota is left. This is no search, and is not counted."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from webmagic.broker.runtime.context import Context
from webmagic.broker.sending.attempt import ProviderAttempt, with_provider_prefix
from webmagic.broker.sending.blame import wrap_parser_errors
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.frames.full_table import FullTable
from webmagic.model import Quota, Tier
from webmagic.providers import registry
from webmagic.providers.provider import Provider
from webmagic.text import one_line


class QuotaStatus(NamedTuple):
    remaining: float | None = None
    limit: float | None = None
    note: str | None = None
    error: WebError | None = None


def reports_quota(declared: type[Provider]) -> bool:
    return declared.quota_request is not Provider.quota_request


def quota_statuses(
    session: Session, names: Collection[str] | None = None
) -> dict[str, QuotaStatus]:
    """Ask the named providers, or every paid one, at once. A failure spoils only its own entry."""
    context = session.context()
    providers = [
        context.provider(declared)
        for name, declared in registry.every().items()
        if (declared.tier is Tier.PAID if names is None else name in names)
    ]
    found: dict[str, QuotaStatus] = {}

    def ask(provider: Provider) -> None:
        try:
            found[provider.name] = _quota_status(context, provider)
        except WebError as error:
            found[provider.name] = QuotaStatus(error=with_provider_prefix(provider.name, error))

    with context:
        context.pool.run(providers, ask)
    return {provider.name: found[provider.name] for provider in providers}


def _quota_status(context: Context, provider: Provider) -> QuotaStatus:
    if not reports_quota(type(provider)):
        return QuotaStatus(note="not reported: see the vendor's dashboard")
    if provider.key_env and not provider.has_key:
        return QuotaStatus(note="no key")
    if context.offline:
        return QuotaStatus(note="offline: not asked")
    if context.settings["permissions.search"] == "deny":
        return QuotaStatus(note="searching is denied: not asked")
    context.check_may_send()
    attempt = ProviderAttempt(context, provider, provider.base_url, rate_limited=False)
    with attempt.running([]):
        request = provider.quota_request()
        assert request
        reply = attempt.send(request)
        with wrap_parser_errors(provider):
            return _checked(provider.parse_quota(reply))


def _checked(quota: Quota) -> QuotaStatus:
    amounts = (quota.remaining, quota.limit)
    if not all(amount is None or type(amount) in (int, float) for amount in amounts):
        raise WebError(Code.UPSTREAM, "its balance is not a number")
    return QuotaStatus(quota.remaining, quota.limit, one_line(quota.note, 200) or None)


def quota_frame(session: Session) -> pd.DataFrame:
    found = quota_statuses(session)
    rows = [
        (remaining, limit, note, error and f"{error.code}: {error}")
        for remaining, limit, note, error in found.values()
    ]
    frame = FullTable(
        rows,
        index=pd.Index(list(found), name="provider"),
        columns=["remaining", "limit", "note", "error"],
    )
    return frame.astype({"remaining": "Float64", "limit": "Float64"})
