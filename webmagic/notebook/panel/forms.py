"""The panel's pages of plain settings."""

from __future__ import annotations

from typing import Any

from webmagic.config.schema import GENERAL
from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.widgets import Note, box, heading, label, styled, toned
from webmagic.providers import registry


def line(control: Any, hint: str, note: Note) -> Any:
    return box(control, label(toned(hint, "dim")), note.widget, style="line")


def choosers(controls: Controls) -> Any:
    note = Note()
    return box(
        controls.choice(
            "search.provider", "Search with", ["auto", *registry.names("search")], note
        ),
        controls.choice("fetch.provider", "Fetch with", registry.names("fetch"), note),
        controls.switch("fetch.fallback_to_direct", "Fall back to direct", note),
        note.widget,
        style="choosers",
    )


def searching(controls: Controls) -> list[Any]:
    parts = [
        heading("Results"),
        _number(controls, "search.limit", "Rows per query", "--limit overrides it"),
        _list(controls, "search.include_domains", "Only these domains", "Leave it empty for all"),
        _list(controls, "search.exclude_domains", "Never these domains", "Subdomains too"),
        heading("Cache", "an open archive replays its recordings whatever their age"),
        _number(controls, "search.cache_seconds", "Keep searches", "Seconds: 3600 is an hour"),
        _number(controls, "fetch.cache_seconds", "Keep pages", "Seconds: 0 turns it off"),
    ]
    for name, provider in registry.every().items():
        if provider.needs_storage_rights:
            note = Note()
            title = f"My {provider.title or name} plan lets me keep and share its results"
            switch = controls.switch(f"providers.{name}.storage_rights", title, note)
            parts.append(box(styled(switch, "indented"), note.widget, style="line"))
    return parts


def network(controls: Controls, address: Any, address_note: Note) -> list[Any]:
    return [
        heading("Proxy"),
        _choice(controls, "proxy.mode", "Proxy mode", "environment reads HTTPS_PROXY and NO_PROXY"),
        line(
            box(label("Custom address", "caption"), address, style="captioned"),
            "Kept in the vault, like a key",
            address_note,
        ),
        heading("Permissions", "ask prompts once a batch, and refuses when nobody is there"),
        _choice(controls, "permissions.search", "Searching", ""),
        _choice(controls, "permissions.fetch", "Fetching", "For hosts in neither list"),
        _list(controls, "permissions.allow_hosts", "Always allow", "Subdomains too"),
        _list(
            controls, "permissions.deny_hosts", "Always deny", "Comes first, and holds on redirects"
        ),
    ]


def _number(controls: Controls, name: str, title: str, hint: str) -> Any:
    note = Note()
    return line(controls.number(name, title, note), hint, note)


def _list(controls: Controls, name: str, title: str, hint: str) -> Any:
    note = Note()
    return line(controls.words(name, title, "Domains, with commas between", note), hint, note)


def _choice(controls: Controls, name: str, title: str, hint: str) -> Any:
    note = Note()
    return line(controls.choice(name, title, GENERAL[name].choices, note), hint, note)
