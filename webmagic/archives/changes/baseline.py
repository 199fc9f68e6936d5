"""The snapshots that an archive or a document stands for, as tables that `changes` takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pandas as pd

from webmagic.archives.contents import entries_of
from webmagic.broker.session import Session
from webmagic.citations.cited_links import follow_citations
from webmagic.citations.manuscripts.find_archives import implied_archives
from webmagic.citations.manuscripts.given_paths import read_sources
from webmagic.citations.resolver import Resolver
from webmagic.errors import WebError, warn
from webmagic.storage.snapshot_codec import is_snapshot
from webmagic.text import count
from webmagic.text.hashes import PREFIX


def seen_in(session: Session, path: str) -> Iterator[tuple[Session, pd.DataFrame]]:
    """Yield an archive's pins or a document's citations, with a session that resolves them."""
    sources = read_sources(session.home, [path])
    if sources.archives:
        (archive,) = sources.archives
        pins = (entry.recording for entry in entries_of(archive))
        hashes = (one.hash for one in pins if not one.is_failure)
        yield session._replace(archive=archive), _table(hashes)
        return
    # A notebook may open several archives in turn.
    archives = implied_archives(session, sources)
    addresses = follow_citations(sources, Resolver(session.home, archives, with_store=True))
    if unread := [one.url for one in addresses if one.status == "unread"]:
        number = count(len(unread), "cited address", "cited addresses")
        warn(f"There is no stored page to compare for {number}, such as {unread[0]}")
    holders = [session._replace(archive=one) for one in archives] or [session]
    held: list[list[str]] = [[] for _ in holders]
    for citation in sources.citations:
        place = next((at for at, one in enumerate(holders) if _holds(one, citation.typed)), 0)
        try:
            objects, digest = holders[place].locate(citation.typed)
        except WebError:
            if citation.printed:
                continue  # it may be a page's own text
            raise
        if is_snapshot(objects, digest):
            held[place].append(digest)
    yield from zip(holders, map(_table, held), strict=True)


def _holds(session: Session, typed: str) -> bool:
    return bool(session.archive and any(session.archive.objects.hashes(typed.removeprefix(PREFIX))))


def _table(hashes: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame({"hash": list(dict.fromkeys(hashes))})
