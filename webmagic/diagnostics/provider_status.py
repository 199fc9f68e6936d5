"""The status of each provider, from local files alone."""

from __future__ import annotations

from typing import NamedTuple

from webmagic.broker.fetch.hosted_fetcher import endpoints_of
from webmagic.broker.runtime.context import Context
from webmagic.broker.search.search_handler import why_not_automatic
from webmagic.broker.sending.attempt import key_for
from webmagic.broker.sending.rate_limit import RateLimiter
from webmagic.browser.installation import NotSetUp, find_browser
from webmagic.errors import Code, WebError
from webmagic.providers import registry
from webmagic.providers.fetchers.direct import Browser
from webmagic.providers.provider import Provider, SearchProvider
from webmagic.storage.cooldowns import Cooldown


class ProviderStatus(NamedTuple):
    provider: Provider
    automatic: bool  # it belongs to auto's chain
    left_out: str | None  # why auto passes over it, or why it cannot be asked at all
    key_source: str | None
    key_problem: WebError | None
    key_refused: bool  # the last time that this key was sent
    cooldown: Cooldown | None
    not_set_up: NotSetUp | None  # what this machine lacks to run the browser


def provider_statuses(context: Context) -> dict[str, ProviderStatus]:
    return {
        name: _status_of(context, context.provider(declared))
        for name, declared in registry.every().items()
    }


def _status_of(context: Context, provider: Provider) -> ProviderStatus:
    keyed = bool(provider.key_env)
    source = context.keys.source(provider.name) if keyed else None
    limiters = _limiters(context, provider)
    return ProviderStatus(
        provider,
        type(provider) in registry.automatic(),
        why_not_automatic(context, provider) if isinstance(provider, SearchProvider) else None,
        source,
        context.keys.problem(provider.name) if keyed else None,
        bool(source) and _was_refused(limiters),
        _cooldown(limiters),
        _not_set_up(provider),
    )


def _not_set_up(provider: Provider) -> NotSetUp | None:
    if isinstance(provider, Browser):
        try:
            find_browser(provider.settings)
        except NotSetUp as error:
            return error
    return None


def _limiters(context: Context, provider: Provider) -> list[RateLimiter]:
    try:
        key = key_for(context, provider)
    except WebError:
        return []
    return [
        RateLimiter.for_provider(context, provider, where, key) for where in endpoints_of(provider)
    ]


def _was_refused(limiters: list[RateLimiter]) -> bool:
    """The first endpoint that can be reached speaks for the key. A mirror's word may be old."""
    failures = (limiter.last_failure() for limiter in limiters)
    return next((code for code in failures if code != Code.UNREACHABLE), None) == Code.UNAUTHORIZED


def _cooldown(limiters: list[RateLimiter]) -> Cooldown | None:
    """Return the cooldown that ends first, if every one of the endpoints is cooling down."""
    cooldowns = [limiter.cooldown() for limiter in limiters]
    if cooldowns and all(cooldowns):
        return min(filter(None, cooldowns), key=lambda cooldown: cooldown.until)
    return None
