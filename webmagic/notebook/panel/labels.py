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


class StatusLabel(NamedTuple):
    words: str
    tone: str


def grouped(provider_statuses: Mapping[str, ProviderStatus]) -> dict[str, list[ProviderStatus]]:
    groups: dict[str, list[ProviderStatus]] = {name: [] for name in GROUPS}
    for status in provider_statuses.values():
        provider = status.provider
        if status.automatic or provider.tier is Tier.SCHOLARLY:
            group = provider.tier.capitalize()
        else:
            group = "Readers" if isinstance(provider, Reader) else "Other"
        groups[group].append(status)
    return {name: members for name, members in groups.items() if members}


def title_of(provider: Provider) -> str:
    return provider.title or provider.name


def status_of(status: ProviderStatus) -> StatusLabel:
    if status.key_problem:
        return StatusLabel("Key unreadable", "bad")
    if status.cooldown:
        return StatusLabel(
            f"Cooldown, {duration(max(1, round(status.cooldown.seconds_left)))} left", "warn"
        )
    # A switch means nothing to a provider that only runs when it is named.
    if status.left_out and (status.automatic or status.provider.settings["enabled"]):
        return StatusLabel(status.left_out.capitalize(), "idle")
    return StatusLabel("Ready", "good")


def quota_label(status: ProviderStatus, quota: QuotaStatus | None) -> str:
    if status.provider.tier is not Tier.PAID or not status.key_source:
        return ""
    if not reports_quota(type(status.provider)):
        return "quota not reported"
    if quota is None:
        return ""
    if quota.error:
        return "quota unknown"
    if quota.remaining is None:
        return quota.note or "no limit"
    limit = "" if quota.limit is None else f" of {quota.limit:,.0f}"
    return f"{quota.remaining:,.0f}{limit} left"
