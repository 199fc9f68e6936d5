"""A report on the settings, the store and the providers that is safe to paste in public."""

from __future__ import annotations

import contextlib
import json
import os
import platform
import re
import shutil
import ssl
from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Any, NamedTuple

import pandas as pd

from webmagic import __version__
from webmagic.broker.runtime.context import Context
from webmagic.broker.sending.rate_limit import USER_CAN_FIX
from webmagic.broker.session import Session
from webmagic.config.schema import GENERAL
from webmagic.diagnostics.key_entry import secret_names
from webmagic.diagnostics.probe import PAGE, probe
from webmagic.diagnostics.provider_status import ProviderStatus, provider_statuses
from webmagic.errors import Code, WebError
from webmagic.frames.full_table import FullTable
from webmagic.model import Setting, Tier
from webmagic.net.tls import context_for, trust_now
from webmagic.providers import registry
from webmagic.providers.fetchers.direct import Browser
from webmagic.providers.provider import Reader
from webmagic.text import count, duration, one_line, without_user_name
from webmagic.text.option_names import spell
from webmagic.text.urls import host_of

_PACKAGES = ("ipython", "ipywidgets", "pandas", "httpcore", "cryptography")
_ALWAYS_LISTED = (
    *("search.provider", "fetch.provider", "fetch.fallback_to_direct"),
    *("permissions.search", "permissions.fetch", "proxy.mode"),
)
_SAMPLED_OBJECTS = 200
_SAMPLED_BYTES = 1_000_000
_PRIVATE = {
    "<address>": r"\b[a-z][a-z0-9+.-]*://[^\s'\"]*[\w/]",
    "<e-mail>": r"[\w.+%'-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*",
    # A folder's name may hold spaces, so a path runs to its last separator.
    "<path>": r"(?<![\w>])(?:~?/|[A-Za-z]:\\|\\\\)(?:[^/\\:;()'\"<>]*[/\\])*[\w.-]*\w",
    "<ip>": r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}\b",
    "<value>": r"(?<!\w)'[^']{3,}'(?!\w)",  # as an error quotes a bad setting
}


class _Finding(NamedTuple):
    check: str
    status: str  # ok, failed or skipped
    detail: str


def doctor(session: Session, *, paid: bool = False) -> pd.DataFrame:
    context = session.context()
    findings = [*_versions(), *_plugins(), *_store(session)]
    known = {os.fspath(path): f"<{name}>" for name, path in session.home.folders._asdict().items()}
    try:
        settings = context.settings
    except WebError as error:
        findings.append(_failed("settings", error))
        findings.append(_Finding("providers", "skipped", "the settings cannot be read"))
    else:
        known[settings["search.contact"]] = known[settings["fetch.contact"]] = "<e-mail>"
        findings += [*_settings(context), *_keys(context), *_network(context)]
        findings += _providers(session, context, paid=paid)
    rows = [(status, _anonymous(detail, known)) for _, status, detail in findings]
    index = pd.Index([finding.check for finding in findings], name="check")
    return FullTable(rows, index=index, columns=["status", "detail"])


def _failed(check: str, error: WebError) -> _Finding:
    return _Finding(check, "failed", f"{error.code}: {error}")


def _versions() -> Iterator[_Finding]:
    system = f"{platform.system()} {platform.machine()}"
    yield _Finding("webmagic", "ok", f"{__version__}, Python {platform.python_version()}, {system}")
    found = []
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found.append(f"{package} {metadata.version(package)}")
    yield _Finding("packages", "ok", ", ".join(found))


def _plugins() -> Iterator[_Finding]:
    for name, found in registry.plugins().items():
        if isinstance(found, str):
            yield _Finding(f"plugin {name}", "failed", found)


def _store(session: Session) -> Iterator[_Finding]:
    store = session.home.store
    try:
        store.check_writable()
        free = shutil.disk_usage(store.root).free
        yield _Finding("store", "ok", f"writable, {free / 1e9:,.1f} GB free")
    except WebError as error:
        yield _failed("store", error)
    try:
        yield _objects(session)
    except WebError as error:
        yield _failed("objects", error)
    if archive := session.archive:
        yield _Finding(
            "archive",
            "ok",
            "recording" if archive.writable and not session.is_offline else "replaying only",
        )


def _objects(session: Session) -> _Finding:
    """Check an even sample of the smaller objects, so that a large store takes no longer."""
    objects = session.home.store.objects
    hashes = list(objects.hashes())
    intact = []
    for digest in hashes[:: len(hashes) // _SAMPLED_OBJECTS + 1]:
        with contextlib.suppress(OSError):
            if os.path.getsize(objects.where(digest)) <= _SAMPLED_BYTES:
                intact.append(objects.is_intact(digest))
    detail = f"{len(hashes):,} stored, {len(intact):,} checked, {intact.count(False):,} damaged"
    return _Finding("objects", "ok" if all(intact) else "failed", detail)


def _settings(context: Context) -> Iterator[_Finding]:
    settings = context.settings
    if settings.load_error:
        yield _failed("settings", settings.load_error)
    else:
        yield _Finding("settings", "ok", "any that is not listed has its default")
    for name, setting in GENERAL.items():
        if name in _ALWAYS_LISTED or settings[name] != setting.default:
            shown = _shown(name, setting, settings[name])
            yield _Finding(name, "ok", f"{shown} ({settings.origin(name)})")
    for provider in registry.every():
        declared = registry.declared_settings(provider) or {}
        changed = [
            f"{field} {_shown(field, declared[field], value)}"
            for field, value in settings.provider(provider).items()
            if value != declared[field].default
        ]
        if changed:
            yield _Finding(f"providers.{provider}", "ok", ", ".join(changed))


def _shown(name: str, setting: Setting, value: Any) -> str:
    """Free text and lists name the user's institution and interests, so they are left out."""
    if isinstance(value, list):
        return count(len(value), "entry", "entries")
    if isinstance(value, str):
        return value if setting.choices or name.endswith(".provider") else "changed"
    return json.dumps(value).removesuffix(".0")


def _keys(context: Context) -> Iterator[_Finding]:
    vault, keys = context.home.vault, context.keys
    try:
        saved = vault.sealed()
    except WebError as error:
        yield _failed("vault", error)
        return
    if vault.master_is_exposed():
        yield _Finding("vault", "failed", "Other users can read the master key: chmod 600 it.")
    else:
        yield _Finding("vault", "ok", count(len(saved), "secret"))
    for name in secret_names():
        if problem := keys.problem(name):
            yield _failed(f"{name} key", problem)
        elif source := keys.source(name):
            where = "the environment" if source.startswith("$") else source
            yield _Finding(f"{name} key", "ok", f"set, from {where}")


def _network(context: Context) -> Iterator[_Finding]:
    try:
        proxy = context.proxies.choose("https", host_of(PAGE), 443)
        yield _Finding("proxy", "ok", f"{proxy.scheme}, from {proxy.origin}" if proxy else "none")
    except WebError as error:
        yield _failed("proxy", error)
    trust = trust_now(context.settings["proxy.strict_certificates"])
    try:
        context_for(trust)
        sources = ", ".join(bundle.variable for bundle in trust.bundles) or "the system"
        yield _Finding("certificates", "ok", f"from {sources}; {ssl.OPENSSL_VERSION}")
    except WebError as error:
        yield _failed("certificates", error)


def _providers(session: Session, context: Context, *, paid: bool) -> Iterator[_Finding]:
    reader = context.settings["fetch.provider"]
    unasked = {
        name: _unasked(one, reader, paid=paid) for name, one in provider_statuses(context).items()
    }
    try:
        probes = probe(session, [name for name, finding in unasked.items() if not finding])
    except WebError as error:
        yield _Finding("providers", "skipped", error.cause)
        return
    for name, finding in unasked.items():
        if finding:
            yield finding
        elif not (failure := probes[name].error):
            yield _Finding(name, "ok", probes[name].summary)
        elif failure.code == Code.PERMISSION_DENIED:
            yield _Finding(name, "skipped", failure.cause)
        else:
            yield _Finding(name, "failed", f"{failure.code}: {probes[name].summary}")


def _unasked(status: ProviderStatus, chosen_reader: str, *, paid: bool) -> _Finding | None:
    provider = status.provider
    if isinstance(provider, Browser):
        return _browser(status, is_chosen=provider.name == chosen_reader)
    reason = status.left_out if provider.settings["enabled"] else "switched off"
    if not reason and provider.tier is Tier.PAID and not paid:
        reason = f"paid: probe it with {spell('paid', True)}"
    is_idle_reader = isinstance(provider, Reader) and provider.name != chosen_reader
    if not reason and is_idle_reader and provider.has_key and not paid:
        reason = f"not the chosen reader, so its key is not sent without {spell('paid', True)}"
    if reason:
        return _Finding(provider.name, "skipped", reason)
    if (cooldown := status.cooldown) and cooldown.code not in USER_CAN_FIX:
        # Not its cause, in which the vendor may quote the query that led to it.
        detail = f"{cooldown.code}: cooling down for {duration(cooldown.seconds_left)} more"
        return _Finding(provider.name, "failed", detail)
    return None


def _browser(status: ProviderStatus, *, is_chosen: bool) -> _Finding:
    if lack := status.not_set_up:
        return _Finding(
            "browser", "failed" if is_chosen else "skipped", f"{lack.cause}. {lack.fix}"
        )
    return _Finding("browser", "skipped", "found, and not started: test it in %web_settings")


def _anonymous(message: str, known: Mapping[str, str]) -> str:
    """Put its label in place of each `known` text, and then mask whatever else looks private."""
    for text in sorted(filter(None, known), key=len, reverse=True):
        for spelling in (text, without_user_name(text)):
            message = message.replace(one_line(spelling), known[text])
    for label, pattern in _PRIVATE.items():
        message = re.sub(pattern, label, message)
    return message
