"""What manuscripts cite by address or by key, for `links`, `verify`, `pack` and `changes`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from webmagic.citations.manuscripts.cited_hashes import CitedHash
from webmagic.citations.manuscripts.find_quotations import Mention
from webmagic.citations.manuscripts.given_paths import Sources
from webmagic.citations.manuscripts.read_manuscript import read_file
from webmagic.citations.resolver import Resolver, page_key
from webmagic.errors import WebError
from webmagic.frames.table import UncitedTable
from webmagic.frames.text_type import TEXT
from webmagic.text import first_few, message_line

_NAMED_PLACES = 5


class LinkRow(NamedTuple):
    url: str
    status: str  # "ok" or "unread"
    hash: str | None
    where: str


def manuscript_links(path: Path) -> pd.DataFrame:
    rows = [
        (url, found[0].sentence, not all(one.is_listed for one in found), found[0].place)
        for url, found in _by_address(read_file(path, errors="replace").mentions).items()
    ]
    types = dict.fromkeys(("url", "text", "in_main", "source"), TEXT)
    return UncitedTable(rows, columns=list(types)).astype({**types, "in_main": bool})


def follow_citations(sources: Sources, resolver: Resolver) -> list[LinkRow]:
    """Have each manuscript cite the hashes behind its keys and addresses, and list the latter."""
    mentions: list[Mention] = []
    for path in sources.manuscripts():
        try:
            own = sources.manuscript(path).mentions
        except WebError:  # in an older encoding, its citations can still be read
            own = read_file(path, sources.bibliographies, errors="replace").mentions
        cited = sources.documents[path].citations
        typed = {one.typed for one in cited if not one.printed}
        for one in own:
            steps = (x for url in one.citation.urls for x in resolver.resolve(url).redirects)
            behind = [*resolver.hashes(one.citation), *steps]
            cited += (CitedHash(digest, one.place) for digest in behind if digest not in typed)
        mentions += own
    rows = []
    for url, found in _by_address(mentions).items():
        hashes, reason, _ = resolver.resolve(url)
        places = cited_in(one.place for one in found)
        where = " · ".join(map(message_line, filter(None, [reason, places])))
        status = "ok" if hashes else "unread"
        rows.append(LinkRow(resolver.masked(url), status, next(iter(hashes), None), where))
    return rows


def cited_in(places: Iterable[str]) -> str:
    named = first_few([*dict.fromkeys(places)], _NAMED_PLACES)
    return named and f"cited in {named}"


def _by_address(mentions: Iterable[Mention]) -> dict[str, list[Mention]]:
    """A page is listed once, as it was first spelt."""
    spelt: dict[str, str] = {}
    found: dict[str, list[Mention]] = {}
    for mention in mentions:
        for url in mention.citation.urls:
            found.setdefault(spelt.setdefault(page_key(url), url), []).append(mention)
    return found
