"""Finding providers by name, and the settings that follow from their declarations."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TypeVar, overload

from webmagic.errors import Code, WebError, suggestion
from webmagic.model import Setting, Tier
from webmagic.providers.engines.bing import Bing
from webmagic.providers.engines.brave_web import BraveWeb
from webmagic.providers.engines.duckduckgo import DuckDuckGo
from webmagic.providers.engines.searxng import SearXNG
from webmagic.providers.fetchers.direct import Browser, Direct
from webmagic.providers.fetchers.jina import Jina
from webmagic.providers.fetchers.wayback import Wayback, WaybackIndex
from webmagic.providers.provider import FetchProvider, Provider, Reader, SearchProvider
from webmagic.providers.scholarly.arxiv import Arxiv
from webmagic.providers.scholarly.crossref import Crossref
from webmagic.providers.scholarly.europepmc import EuropePMC
from webmagic.providers.scholarly.openalex import OpenAlex
from webmagic.providers.scholarly.pubmed import PubMed
from webmagic.providers.scholarly.semanticscholar import SemanticScholar
from webmagic.providers.scholarly.wikipedia import Wikipedia
from webmagic.providers.vendors.brave import Brave
from webmagic.providers.vendors.exa import Exa
from webmagic.providers.vendors.firecrawl import Firecrawl, FirecrawlKeyless
from webmagic.providers.vendors.tavily import Tavily, TavilyKeyless

ENTRY_POINT_GROUP = "webmagic.providers"

AnyProvider = TypeVar("AnyProvider", bound=Provider)

_ROLES: dict[str, type[Provider]] = {"search": SearchProvider, "fetch": FetchProvider}
# In the order that `auto` tries them.
_BUILT_IN: dict[str, type[Provider]] = {
    provider.name: provider
    for provider in (
        *(Tavily, Exa, Brave, Firecrawl),
        *(SearXNG, DuckDuckGo, Bing, BraveWeb, TavilyKeyless, FirecrawlKeyless),
        *(OpenAlex, Crossref, Arxiv, EuropePMC, PubMed, SemanticScholar, Wikipedia),
        *(Direct, Browser, Jina, Wayback),
    )
}


def built_in() -> dict[str, type[Provider]]:
    return dict(_BUILT_IN)


@cache
def plugins() -> dict[str, type[Provider] | str]:
    """Load other packages' providers. One that is broken maps to the reason."""
    from importlib.metadata import entry_points

    found: dict[str, type[Provider] | str] = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        if entry.name in _BUILT_IN or entry.name in ("auto", "proxy", "total"):
            continue  # it would be handed the built-in provider's key
        try:
            plugin = entry.load()
            if not issubclass(plugin, SearchProvider | Reader) or plugin.name != entry.name:
                raise TypeError(f"{entry.value} is not a provider class named {entry.name!r}")
            found[entry.name] = plugin
        except (Exception, SystemExit) as error:
            found[entry.name] = f"{type(error).__name__}: {error}"
    return found


def every() -> dict[str, type[Provider]]:
    working = {name: found for name, found in plugins().items() if not isinstance(found, str)}
    return built_in() | working


def names(kind: str) -> list[str]:
    return [name for name, provider in every().items() if issubclass(provider, _ROLES[kind])]


def automatic() -> list[type[SearchProvider]]:
    """Return the chain. Plugins stay out of it, so that installing one never spends money."""
    return [
        provider
        for provider in _BUILT_IN.values()
        if issubclass(provider, SearchProvider) and provider.tier is not Tier.SCHOLARLY
    ]


@overload
def find(name: str) -> type[Provider]: ...
@overload
def find(name: str, role: type[AnyProvider]) -> type[AnyProvider]: ...
def find(name: str, role: type[Provider] = Provider) -> type[Provider]:
    """Return the provider of that name, which must be a subclass of `role`."""
    if (name, role) == ("wayback", SearchProvider):
        return WaybackIndex  # apart from its reader, since it takes addresses and not words
    found = _BUILT_IN.get(name) or plugins().get(name)
    if isinstance(found, str):
        cause = f"The plugin {name} failed to load ({found})."
        raise WebError(Code.INVALID_INPUT, cause, "Upgrade or uninstall its package.")
    if found and issubclass(found, role):
        return found
    choices = [name for name, provider in every().items() if issubclass(provider, role)]
    cause, hint = f"There is no provider {name!r}.", suggestion(name, choices)
    if found:
        action = next((action for action in _ROLES if _ROLES[action] is role), "do that")
        cause, hint = f"{name} cannot {action}.", ""
    raise WebError(Code.INVALID_INPUT, cause, f"{hint}Choose from {', '.join(choices)}.")


def check_choice(kind: str, choice: str) -> None:
    if (kind, choice) != ("search", "auto"):
        find(choice, _ROLES[kind])


@cache
def declared_settings(name: str) -> Mapping[str, Setting] | None:
    if name not in _BUILT_IN and isinstance(plugins().get(name), str):
        return None
    provider = find(name)
    timeout = provider.timeout_seconds
    if issubclass(provider, FetchProvider) and not issubclass(provider, SearchProvider):
        timeout = provider.read_timeout_seconds
    declared = {
        "enabled": Setting(True, "Whether auto may try it"),
        "base_url": Setting(provider.default_url, "Its address; it appends its own path"),
        "timeout_seconds": Setting(
            float(timeout), "The total deadline of one request", minimum=0.01, maximum=86400
        ),
        "min_interval_seconds": Setting(
            float(provider.min_interval_seconds), "The least time between requests", maximum=3600
        ),
    }
    if provider.key_env:
        declared["api_key"] = Setting("", "Its key in clear; the vault is safer")
        declared["api_key_env"] = Setting(provider.key_env, "The variable that may hold its key")
    if issubclass(provider, Reader) and not provider.original_bytes:
        declared["max_chars"] = Setting(1_000_000, "The most text kept of one page", minimum=1)
    if provider.needs_storage_rights:
        declared["storage_rights"] = Setting(False, "Whether your plan lets you keep its results")
    return declared | dict(provider.options) | dict(provider.local_options)
