"""What the panel shows, as plain data for panel.js to draw. To offer a setting, add a line."""

from __future__ import annotations

import re
from typing import Any

from webmagic.broker.runtime.context import Context
from webmagic.config.keys import PROXY
from webmagic.config.typed_values import DOMAIN_LISTS, to_text
from webmagic.diagnostics.provider_status import ProviderStatus, provider_statuses
from webmagic.errors import Code, WebError
from webmagic.model import Tier
from webmagic.net.proxies import parse_proxy
from webmagic.notebook.panel import labels
from webmagic.notebook.panel.findings import TESTING, Finding, Findings
from webmagic.providers import registry
from webmagic.text import one_line

Part = dict[str, Any]  # its "kind" names the function in panel.js that draws it

# Each setting's title and hint.
_FIELDS = {
    "search.provider": ("Search with", ""),
    "fetch.provider": ("Fetch with", ""),
    "fetch.fallback_to_direct": ("Fall back to direct", ""),
    "search.limit": ("Rows per query", "--limit overrides it"),
    "search.include_domains": ("Only these domains", "Empty means all"),
    "search.exclude_domains": ("Never these domains", "Subdomains too"),
    "search.cache_seconds": ("Keep searches", "Such as 30 min, 24 h or 7 days"),
    "fetch.cache_seconds": ("Keep pages", "0 turns it off"),
    "search.contact": ("E-mail for catalogues", "Sent to Crossref, PubMed and Wikipedia"),
    "fetch.contact": ("E-mail for sites", "Sent to every site that you fetch directly"),
    "proxy.mode": ("Proxy mode", "environment reads HTTPS_PROXY and NO_PROXY"),
    "permissions.search": ("Searching", ""),
    "permissions.fetch": ("Fetching", "For hosts in neither list"),
    "permissions.allow_hosts": ("Always allow", "Subdomains too"),
    "permissions.deny_hosts": ("Always deny", "Comes first, and holds on redirects"),
}
_NO_PROXY = "The proxy mode is custom, but it has no address, so nothing can be sent."


def describe(context: Context, findings: Findings) -> dict[str, Any]:
    """Return the whole view. It holds no secret, and has the same parts every time."""
    settings, statuses = context.settings, provider_statuses(context)
    found = findings.current(context, statuses)

    def fields(*names: str) -> list[Part]:
        return [_field(context, name, *_FIELDS[name]) for name in names]

    providers = []
    for group, members in labels.grouped(statuses).items():
        providers.append(_heading(group, labels.GROUPS[group]))
        providers += [_provider(context, one, found[one.provider.name]) for one in members]
    rights = "My {} plan lets me keep and share its results"
    searching = [
        _heading("Results", "the domains apply to web searches, not to catalogues"),
        *fields("search.limit", "search.include_domains", "search.exclude_domains"),
        _heading("Cache", "an open archive replays its recordings whatever their age"),
        *fields("search.cache_seconds", "fetch.cache_seconds"),
        *(
            _field(context, f"providers.{name}.storage_rights", rights.format(labels.title_of(one)))
            for name, one in registry.every().items()
            if one.needs_storage_rights
        ),
    ]
    providers.append(_heading("Contact address", "optional; some services ask scripts for one"))
    providers += fields("search.contact", "fetch.contact")
    network = [
        _heading("Proxy"),
        *fields("proxy.mode"),
        _proxy(context),
        _heading("Permissions", "ask prompts once a batch, and refuses when nobody is there"),
        *fields("permissions.search", "permissions.fetch"),
        *fields("permissions.allow_hosts", "permissions.deny_hosts"),
    ]
    usage = [_heading("Requests", "counted on this machine; no cost is estimated")]
    choosers = fields("search.provider", "fetch.provider", "fetch.fallback_to_direct")
    choosers[0]["choices"] = ["auto", *registry.names("search")]
    choosers[1]["choices"] = list(registry.names("fetch"))
    warnings = [labels.warning_about(one["value"], statuses) for one in choosers[:2]]
    if settings["proxy.mode"] == "custom" and not context.keys.source(PROXY):
        warnings.append(_NO_PROXY)
    return {
        "error": reworded(str(settings.load_error or "")),
        "warnings": list(dict.fromkeys(filter(None, warnings))),
        "choosers": choosers,
        "pages": [
            {"title": "Providers", "parts": providers},
            {"title": "Domains and cache", "parts": searching},
            {"title": "Proxy and permissions", "parts": network},
            {"title": "Usage", "parts": usage},
        ],
        "is_counting_down": any(one.cooldown for one in statuses.values()),
    }


def reworded(message: str) -> str:
    """Return a message that was written for a cell in the panel's words."""
    message = message.replace(" in %web_settings", " here")
    sentences = re.split(r"(?<=\.) (?=[A-Z])", message)
    message = " ".join(one for one in sentences if "%web_settings" not in one)
    if "config.toml" in message or "state.json" in message:
        return message  # where settings go by their names
    return re.sub(
        r"\b[a-z]+(?:\.[\w-]+)+",
        lambda name: f"the setting “{_FIELDS[name[0]][0]}”" if name[0] in _FIELDS else name[0],
        message.replace(", without quotes", "").removesuffix(" Correct that value."),
    )


def _heading(title: str, hint: str = "") -> Part:
    return {"kind": "heading", "title": title, "hint": hint}


def _field(context: Context, name: str, title: str, hint: str = "", example: str = "") -> Part:
    value, setting = context.settings[name], context.home.settings_files.declaration(name)
    assert setting
    return {
        "kind": "field",
        "name": name,
        "title": title,
        "hint": hint,
        "example": "Domains, with commas between" if name in DOMAIN_LISTS else example,
        "choices": list(setting.choices),
        "value": value if isinstance(value, bool) else to_text(name, value),
        "list": value if isinstance(value, list) else None,
    }


def _secret(context: Context, name: str, title: str, example: str) -> Part:
    source = context.keys.source(name)
    return {
        "kind": "secret",
        "name": name,
        "title": title,
        "example": example,
        "place": source and f"In {_place(source)}",
        "is_deletable": source == "vault",
        "problem": reworded(str(context.keys.problem(name) or "")),
    }


def _place(source: str) -> str:
    return "the vault" if source == "vault" else one_line(source)


def _proxy(context: Context) -> Part:
    part = _secret(context, PROXY, "proxy address", "socks5://user:password@host:1080")
    try:
        if address := context.keys.reveal(PROXY):
            part["place"] = parse_proxy(address, "the vault").without_login
    except WebError as error:
        part["problem"] = reworded(str(error))
    return part | {"caption": "Custom address", "hint": "Kept in the vault, like a key"}


def _provider(context: Context, status: ProviderStatus, found: Finding) -> Part:
    provider, quota, test = status.provider, found.quota, found.test
    name, title = provider.name, labels.title_of(provider)
    notes = []
    if quota and quota.error:
        notes.append((f"Quota: {reworded(quota.error.cause)}", "bad"))
        # A key may be allowed to search, and not to see its account.
        if quota.error.code == Code.UNAUTHORIZED and not found.key_has_worked:
            status = status._replace(key_refused=True)
    words, tone = labels.status_of(status)
    if test is TESTING:
        words, tone = TESTING.summary, "idle"
    elif test and test.error:
        notes.append((f"{test.error.code}: {reworded(str(test.error))}", "bad"))
        words, tone = ("Test failed", "warn") if tone == "good" else (words, tone)
    elif test:
        key = f"the key in {_place(status.key_source)}" if status.key_source else "no key"
        how = f" with {key}" if provider.key_env else ""
        notes.append((f"It works{how}: {test.summary}.", "good"))
    entry, setting = None, f"providers.{name}"
    if provider.key_env:
        example = "Key (optional)" if provider.key_optional else "Paste a key"
        entry = _secret(context, name, f"{title} key", example)
    elif provider.tier is Tier.OWN_SERVER:
        example = "https://search.example.org"
        entry = _field(context, f"{setting}.base_url", f"{title} address", example=example)
    return {
        "kind": "provider",
        "name": name,
        "title": title,
        "switch": _field(context, f"{setting}.enabled", title) if status.automatic else None,
        "entry": entry,
        "status": words,
        "tone": tone,
        "quota": labels.quota_label(status, quota),
        "is_testable": not labels.lacks(status),
        "notes": notes,
    }
