"""How each provider stands, from local files alone."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from webmagic.broker.calls import key_for
from webmagic.broker.context import Context
from webmagic.broker.hosted import endpoints_of
from webmagic.broker.pacing import Pace
from webmagic.broker.search import why_not_automatic
from webmagic.errors import WebError
from webmagic.providers import registry
from webmagic.providers.base import Provider, SearchProvider
from webmagic.storage.rests import Rest


class Standing(NamedTuple):
    provider: Provider
    automatic: bool  # it belongs to auto's chain
    left_out: str | None  # why auto passes over it, or why it cannot be asked at all
    key_source: str | None
    key_problem: WebError | None
    rest: Rest | None


def standings(context: Context) -> dict[str, Standing]:
    return {
        name: _standing(context, context.provider(declared))
        for name, declared in registry.every().items()
    }


def _standing(context: Context, provider: Provider) -> Standing:
    keyed = bool(provider.key_env)
    return Standing(
        provider,
        type(provider) in registry.automatic(),
        why_not_automatic(context, provider) if isinstance(provider, SearchProvider) else None,
        context.keys.source(provider.name) if keyed else None,
        context.keys.problem(provider.name) if keyed else None,
        _rest(context, provider),
    )


def _rest(context: Context, provider: Provider) -> Rest | None:
    """Return the rest that ends first, if every one of its endpoints is resting."""
    with contextlib.suppress(WebError):
        key = key_for(context, provider)
        rests = [Pace(context, provider, where, key).rest() for where in endpoints_of(provider)]
        if rests and all(rests):
            return min(filter(None, rests), key=lambda rest: rest.until)
    return None
