"""How providers are grouped and described, in the panel and in its static summary."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from webmagic.diagnostics.provider_status import ProviderStatus
from webmagic.diagnostics.quota import QuotaStatus, reports_quota
from webmagic.errors import Code
from webmagic.model import Tier
from webmagic.providers.provider import FetchProvider, Provider
from webmagic.text import duration

GROUPS = {
    "Paid": "auto tries these first, from the top",
    "Own server": "then this",
    "Free": "then these",
    "Scholarly": "asked by name only",
    "Other": "asked by name only",
    "Readers": "fetch pages, as do Tavily, Exa and Firecrawl",
}
_COOLDOWNS: dict[str, str] = {
    Code.QUOTA_EXCEEDED: "Out of credit",
    Code.RATE_LIMITED: "Rate-limited",
    Code.UNREACHABLE: "Unreachable",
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
            group = "Readers" if isinstance(provider, FetchProvider) else "Other"
        groups[group].append(status)
    return {name: members for name, members in groups.items() if members}


def title_of(provider: Provider | type[Provider]) -> str:
    return provider.title or provider.name


def status_of(status: ProviderStatus) -> StatusLabel:
    if status.key_problem:
        return StatusLabel("Key unreadable", "bad")
    if status.key_refused:
        return StatusLabel("Key refused", "bad")
    if cooldown := status.cooldown:
        left = duration(max(1, round(cooldown.seconds_left)))
        return StatusLabel(f"{_COOLDOWNS.get(cooldown.code, 'Failing')}, paused for {left}", "warn")
    # A switch means nothing to a provider that only runs when it is named.
    if status.left_out and (status.automatic or status.provider.settings["enabled"]):
        return StatusLabel(status.left_out.capitalize(), "idle")
    if lacking := lacks(status):
        return StatusLabel(f"No {lacking}", "idle")
    if status.not_set_up:  # its Test button says what to do
        return StatusLabel(f"No {status.not_set_up.lack}", "idle")
    return StatusLabel("Ready", "good")


def lacks(status: ProviderStatus) -> str | None:
    """Name what must be entered before the provider can be asked at all."""
    provider = status.provider
    if provider.key_env and not (provider.key_optional or status.key_source):
        return "key"
    return "address" if provider.tier is Tier.OWN_SERVER and not provider.base_url else None


def warning_about(choice: str, statuses: Mapping[str, ProviderStatus]) -> str | None:
    """Say what is amiss with the provider that is chosen to search or to fetch."""
    if choice == "auto":
        if all(one.left_out for one in statuses.values() if one.automatic):
            return "auto has no provider to try, so searches will fail. Switch one on."
        return None
    status = statuses[choice]
    title = title_of(status.provider)
    if lacking := lacks(status):
        return f"{title} is chosen, but has no {lacking}. Enter one under Providers."
    if lack := status.not_set_up:
        return f"{title} is chosen, but {lack.cause}. {lack.fix}"
    if status.key_problem or status.key_refused:
        return f"{title} is chosen, but its key does not work. Replace it under Providers."
    if status.automatic and not status.provider.settings["enabled"]:
        return f"{title} is switched off, but is still used because it is chosen here."
    return None


def quota_label(status: ProviderStatus, quota: QuotaStatus | None) -> str:
    if status.provider.tier is not Tier.PAID or not status.key_source:
        return ""
    if not reports_quota(type(status.provider)):
        return "quota not reported"
    if quota is None:
        return "" if status.left_out or status.key_problem else "Reload for the quota"
    if quota.error:
        return "quota unknown"
    if quota.remaining is None:
        return quota.note or "no limit"
    limit = "" if quota.limit is None else f" of {quota.limit:,.0f}"
    return f"{quota.remaining:,.0f}{limit} left"
