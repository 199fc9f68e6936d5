"""The status of each provider, from local files alone."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from webmagic.broker.handlers.fetch.hosted import endpoints_of
from webmagic.broker.handlers.search.handler import why_not_automatic
from webmagic.broker.runtime.context import Context
from webmagic.broker.sending.attempt import key_for
from webmagic.broker.sending.rate_limit import RateLimiter
from webmagic.errors import WebError
from webmagic.providers import registry
from webmagic.providers.base import Provider, SearchProvider
from webmagic.storage.cooldowns import Cooldown


class ProviderStatus(NamedTuple):
    provider: Provider
    automatic: bool  # it belongs to auto's chain
    left_out: str | None  # why auto passes over it, or why it cannot be asked at all
    key_source: str | None
    key_problem: WebError | None
    cooldown: Cooldown | None


def provider_statuses(context: Context) -> dict[str, ProviderStatus]:
    return {
        name: _status_of(context, context.provider(declared))
        for name, declared in registry.every().items()
    }


def _status_of(context: Context, provider: Provider) -> ProviderStatus:
    keyed = bool(provider.key_env)
    return ProviderStatus(
        provider,
        type(provider) in registry.automatic(),
        why_not_automatic(context, provider) if isinstance(provider, SearchProvider) else None,
        context.keys.source(provider.name) if keyed else None,
        context.keys.problem(provider.name) if keyed else None,
        _cooldown(context, provider),
    )


def _cooldown(context: Context, provider: Provider) -> Cooldown | None:
    """Return the cooldown that ends first, if every one of its endpoints is cooling down."""
    with contextlib.suppress(WebError):
        key = key_for(context, provider)
        cooldowns = [
            RateLimiter.for_provider(context, provider, where, key).cooldown()
            for where in endpoints_of(provider)
        ]
        if cooldowns and all(cooldowns):
            return min(filter(None, cooldowns), key=lambda cooldown: cooldown.until)
    return None
