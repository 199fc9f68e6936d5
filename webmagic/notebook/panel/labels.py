"""How providers are grouped and described, in the panel and in its static summary."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from webmagic.admin.provider_status import ProviderStatus
from webmagic.admin.quota import QuotaStatus, reports_quota
from webmagic.model import Tier
from webmagic.providers.base import Provider, Reader
from webmagic.text import duration

GROUPS = {
    "Paid": "auto tries these first, from the top",
    "Own server": "then this",
    "Free": "then these",
    "Scholarly": "asked by name only",
    "Other": "asked by name only",
    "Readers": "fetch pages, as do Tavily, Exa and Firecrawl",
}


class Status(NamedTuple):
    words: str
    tone: str


def grouped(provider_statuses: Mapping[str, ProviderStatus]) -> dict[str, list[ProviderStatus]]:
    groups: dict[str, list[ProviderStatus]] = {name: [] for name in GROUPS}
    for standing in provider_statuses.values():
        provider = standing.provider
        if standing.automatic or provider.tier is Tier.SCHOLARLY:
            group = provider.tier.capitalize()
        else:
            group = "Readers" if isinstance(provider, Reader) else "Other"
        groups[group].append(standing)
    return {name: members for name, members in groups.items() if members}


def title_of(provider: Provider) -> str:
    return provider.title or provider.name


def status_of(standing: ProviderStatus) -> Status:
    if standing.key_problem:
        return Status("Key unreadable", "bad")
    if standing.rest:
        return Status(
            f"Resting, {duration(max(1, round(standing.rest.seconds_left)))} left", "warn"
        )
    # A switch means nothing to a provider that only runs when it is named.
    if standing.left_out and (standing.automatic or standing.provider.settings["enabled"]):
        return Status(standing.left_out.capitalize(), "idle")
    return Status("Ready", "good")


def quota_words(standing: ProviderStatus, allowance: QuotaStatus | None) -> str:
    if standing.provider.tier is not Tier.PAID or not standing.key_source:
        return ""
    if not reports_quota(type(standing.provider)):
        return "quota not reported"
    if allowance is None:
        return ""
    if allowance.error:
        return "quota unknown"
    if allowance.remaining is None:
        return allowance.note or "no limit"
    limit = "" if allowance.limit is None else f" of {allowance.limit:,.0f}"
    return f"{allowance.remaining:,.0f}{limit} left"
