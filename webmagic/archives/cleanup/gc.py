"""Planning what to clear from the user's own store. No archive is touched."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Sequence

from webmagic.archives.cleanup.plan import (
    Item,
    Removal,
    file_removal,
    object_removals,
    ref_removals,
    take_inventory,
)
from webmagic.archives.documents.sources import read_sources
from webmagic.atomic_files import TEMPORARY_PREFIX, StrPath
from webmagic.broker.runtime.home import Home
from webmagic.providers import registry
from webmagic.storage.objects import starting_with

# A younger one may be a download that another kernel is still writing.
_STRAY_AFTER_SECONDS = 3600


def plan_gc(home: Home, older_than: float | None, keep: Sequence[StrPath]) -> list[Removal]:
    """`older_than` is in seconds, since the object was last stored."""
    objects = home.store.objects
    items = take_inventory(objects)
    spared = set(_cited(home, keep, sorted(items)))
    unwanted = set(_not_to_be_kept(home, items))
    if older_than is not None:
        cutoff = time.time() - older_than
        unwanted |= {digest for digest, item in items.items() if item.modified <= cutoff}
    going = object_removals(objects, items, unwanted, spared)
    return [*_strays(home), *ref_removals(home.store, going), *going.values()]


def _cited(home: Home, keep: Sequence[StrPath], stored: list[str]) -> Iterator[str]:
    sources = read_sources(home, keep)
    sources.warn_of_uncited()
    for citation in sources.citations:
        yield from starting_with(citation.typed, stored)
    for archive in sources.archives:
        yield from (digest for one in archive.recordings() for digest in one.hashes)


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


def _strays(home: Home) -> Iterator[Removal]:
    for path in sorted(home.store.root.rglob(f"{TEMPORARY_PREFIX}*")):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - path.lstat().st_mtime > _STRAY_AFTER_SECONDS:
                yield file_removal("temporary file", "left by a crash", os.fspath(path))
