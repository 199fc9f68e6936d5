"""The panel's pages of plain settings. To offer another, add a line."""

from __future__ import annotations

from typing import Any

from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.labels import title_of
from webmagic.notebook.panel.widgets import Note, box, heading, label, styled, toned
from webmagic.providers import registry


def choosers(controls: Controls, note: Note) -> Any:
    searchers, fetchers = ["auto", *registry.names("search")], registry.names("fetch")
    return box(
        controls.add("search.provider", "Search with", note, choices=searchers),
        controls.add("fetch.provider", "Fetch with", note, choices=fetchers),
        controls.add("fetch.fallback_to_direct", "Fall back to direct", note),
        note.widget,
        style="choosers",
    )


def searching(controls: Controls) -> list[Any]:
    parts = [
        heading("Results"),
        _field(controls, "search.limit", "Rows per query", "--limit overrides it"),
        _domains(controls, "search.include_domains", "Only these domains", "Empty means all"),
        _domains(controls, "search.exclude_domains", "Never these domains", "Subdomains too"),
        heading("Cache", "an open archive replays its recordings whatever their age"),
        _field(controls, "search.cache_seconds", "Keep searches", "Such as 30 min, 24 h or 7 days"),
        _field(controls, "fetch.cache_seconds", "Keep pages", "0 turns it off"),
    ]
    for name, provider in registry.every().items():
        if provider.needs_storage_rights:
            note = Note()
            title = f"My {title_of(provider)} plan lets me keep and share its results"
            switch = controls.add(f"providers.{name}.storage_rights", title, note)
            parts.append(box(styled(switch, "indented"), note.widget, style="line"))
    return parts


def network(controls: Controls, address: Any, address_note: Note) -> list[Any]:
    return [
        heading("Proxy"),
        _field(controls, "proxy.mode", "Proxy mode", "environment reads HTTPS_PROXY and NO_PROXY"),
        _line(
            box(label("Custom address", "caption"), address, style="captioned"),
            "Kept in the vault, like a key",
            address_note,
        ),
        heading("Permissions", "ask prompts once a batch, and refuses when nobody is there"),
        _field(controls, "permissions.search", "Searching", ""),
        _field(controls, "permissions.fetch", "Fetching", "For hosts in neither list"),
        _domains(controls, "permissions.allow_hosts", "Always allow", "Subdomains too"),
        _domains(
            controls, "permissions.deny_hosts", "Always deny", "Comes first, and holds on redirects"
        ),
    ]


def _line(control: Any, hint: str, note: Note) -> Any:
    return box(control, label(toned(hint, "dim"), "hint"), note.widget, style="line")


def _field(controls: Controls, name: str, title: str, hint: str, placeholder: str = "") -> Any:
    note = Note()
    return _line(controls.add(name, title, note, placeholder), hint, note)


def _domains(controls: Controls, name: str, title: str, hint: str) -> Any:
    return _field(controls, name, title, hint, "Domains, with commas between")
