"""Asking the paid providers what allowance is left. This is no search, and is not counted."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from webmagic.broker.calls import Call, explained
from webmagic.broker.context import Context
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.model import Quota, Tier
from webmagic.providers import registry
from webmagic.providers.base import Provider
from webmagic.text import one_line


class Allowance(NamedTuple):
    remaining: float | None = None
    limit: float | None = None
    note: str | None = None
    error: WebError | None = None


def reports_quota(declared: type[Provider]) -> bool:
    return declared.quota_request is not Provider.quota_request


def allowances(session: Session, names: Collection[str] | None = None) -> dict[str, Allowance]:
    """Ask the named providers, or every paid one, at once. A failure spoils only its own entry."""
    context = Context(session.home)
    providers = [
        context.provider(declared)
        for name, declared in registry.every().items()
        if (declared.tier is Tier.PAID if names is None else name in names)
    ]
    found: dict[str, Allowance] = {}

    def ask(provider: Provider) -> None:
        try:
            found[provider.name] = _allowance(session, context, provider)
        except WebError as error:
            found[provider.name] = Allowance(error=explained(provider.name, error))

    context.workers.run(providers, ask)
    return {provider.name: found[provider.name] for provider in providers}


def _allowance(session: Session, context: Context, provider: Provider) -> Allowance:
    if not reports_quota(type(provider)):
        return Allowance(note="not reported: see the vendor's dashboard")
    if provider.key_env and not provider.has_key:
        return Allowance(note="no key")
    if session.is_offline:
        return Allowance(note="offline: not asked")
    if damage := context.settings.damage:
        raise damage
    with Call(context, provider, provider.base_url, paced=False).attempt([]) as call:
        request = provider.quota_request()
        assert request
        return _checked(provider.parse_quota(call.send(request)))


def _checked(quota: Quota) -> Allowance:
    amounts = (quota.remaining, quota.limit)
    if not all(amount is None or type(amount) in (int, float) for amount in amounts):
        raise WebError(Code.UPSTREAM, "its balance is not a number")
    return Allowance(quota.remaining, quota.limit, one_line(quota.note, 200) or None)
