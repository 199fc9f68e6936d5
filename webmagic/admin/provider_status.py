"""How each provider stands, from local files alone."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from webmagic.broker.operations.fetch.hosted import endpoints_of
from webmagic.broker.operations.search.operation import why_not_automatic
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
    rest: Cooldown | None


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
        _rest(context, provider),
    )


def _rest(context: Context, provider: Provider) -> Cooldown | None:
    """Return the rest that ends first, if every one of its endpoints is resting."""
    with contextlib.suppress(WebError):
        key = key_for(context, provider)
        cooldowns = [
            RateLimiter(context, provider, where, key).rest() for where in endpoints_of(provider)
        ]
        if cooldowns and all(cooldowns):
            return min(filter(None, cooldowns), key=lambda rest: rest.until)
    return None
