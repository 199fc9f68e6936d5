"""Clearing the user's own store. No archive is touched."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta

import pandas as pd

from webmagic.archives.cleanup.deletion_plan import (
    Item,
    Removal,
    file_removal,
    object_removals,
    ref_removals,
    report,
    take_inventory,
)
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.citations.cited_links import follow_citations
from webmagic.citations.manuscripts.given_paths import read_sources
from webmagic.providers import registry
from webmagic.request.options import bad_value
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import TEMPORARY_PREFIX, StrPath
from webmagic.text.hashes import starting_with

# A younger one may be a download that another kernel is still writing.
_STRAY_AFTER_SECONDS = 3600
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_AGE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([hdwy])(?:ours?|ays?|eeks?|ears?)?)?")


def gc(
    session: Session, older_than: str | timedelta | None, keep: Sequence[StrPath], *, yes: bool
) -> pd.DataFrame:
    seconds = None if older_than is None else _seconds(older_than)
    home, objects = session.home, session.home.store.objects
    items = take_inventory(objects)
    spared = set(_cited(home, keep, sorted(items)))
    if session.archive:
        spared.update(_listed(session.archive))
    unwanted = set(_not_to_be_kept(home, items))
    if seconds is not None:  # since the object was last stored
        cutoff = time.time() - seconds
        unwanted |= {digest for digest, item in items.items() if item.modified <= cutoff}
    going = object_removals(objects, items, unwanted, spared)
    return report([*_strays(home), *ref_removals(home.store, going), *going.values()], yes=yes)


def _seconds(age: str | timedelta) -> float:
    if isinstance(age, timedelta) and age >= timedelta(0):
        return age.total_seconds()
    if not (match := _AGE.fullmatch(str(age))):
        raise bad_value("older_than", age, "hours, days, weeks or years: 12h, 90d, 4w or 1y")
    return float(match[1]) * _SECONDS[match[2] or "d"]


def _cited(home: Home, keep: Sequence[StrPath], stored: list[str]) -> Iterator[str]:
    sources = read_sources(home, keep)
    follow_citations(sources, sources.resolver([]))
    sources.warn_of_uncited()
    for citation in sources.citations:
        yield from starting_with(citation.typed, stored)
    for archive in sources.archives:
        yield from _listed(archive)


def _listed(archive: Archive) -> Iterator[str]:
    yield from (digest for one in archive.recordings() for digest in one.hashes)
    yield from archive.hashes_of_newer_recordings()


def _not_to_be_kept(home: Home, items: dict[str, Item]) -> Iterator[str]:
    """Yield expired replies from providers whose terms forbid keeping them."""
    settings = home.settings_files.load()
    if settings.load_error:
        raise settings.load_error  # it may have held the user's storage rights
    restricted = {
        name
        for name, provider in registry.every().items()
        if provider.needs_storage_rights and not settings.provider(name)["storage_rights"]
    }
    for digest, item in items.items():
        if item.provider in restricted and item.age >= settings["search.cache_seconds"]:
            yield from (digest, *item.bodies)
    cutoff = time.time() - settings["search.cache_seconds"]
    for entry in home.store.audit.entries() if restricted else ():
        for attempt in entry.attempts:
            reply = items.get(attempt.reply_hash or "")
            if reply and attempt.provider in restricted and reply.modified <= cutoff:
                yield str(attempt.reply_hash)


def _strays(home: Home) -> Iterator[Removal]:
    for path in sorted(home.store.root.rglob(f"{TEMPORARY_PREFIX}*")):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - path.lstat().st_mtime > _STRAY_AFTER_SECONDS:
                yield file_removal("temporary file", "left by a crash", os.fspath(path))
