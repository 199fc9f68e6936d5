"""The links of fetched pages as a table, read from what is stored."""

from __future__ import annotations

from typing import Any

import pandas as pd

from webmagic.broker.session import Session
from webmagic.documents.links import Link, links_in_body, links_in_markdown
from webmagic.errors import Code, WebError, warn
from webmagic.frames.table import Table
from webmagic.frames.validate import require, texts
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text import one_line

COLUMNS = (*Link._fields, "source", "hash")


def links(session: Session, pages: pd.DataFrame | pd.Series[Any] | str) -> pd.DataFrame:
    found: list[Link] = []
    sources: list[str] = []
    hashes: list[str] = []
    for digest in _hashes(pages):
        snapshot = session.snapshot(digest)
        if not isinstance(snapshot, FetchSnapshot):
            cause = f"links reads fetched pages, and {snapshot.hash[:19]} is of a {snapshot.kind}."
            raise WebError(Code.INVALID_INPUT, cause, "Fetch those rows first.")
        own = _links_of(session, snapshot)
        found += own
        sources += [snapshot.url] * len(own)
        hashes += [snapshot.hash] * len(own)
    table = Table(found, columns=list(Link._fields)).assign(source=sources, hash=hashes)
    text = pd.Series(["text"]).dtype  # so that a table with no rows has the same types
    return table.astype({name: bool if name == "in_main" else text for name in COLUMNS})


def _hashes(pages: pd.DataFrame | pd.Series[Any] | str) -> list[str]:
    if isinstance(pages, str):
        return [pages]
    if isinstance(pages, pd.Series):  # one row, or the hash column
        pages = pages.to_frame().T if "hash" in pages.index else pages.to_frame("hash")
    require(pages, "links", ["hash"], "fetch")
    return list(dict.fromkeys(texts(pages, "hash")))


def _links_of(session: Session, page: FetchSnapshot) -> list[Link]:
    # A page that is only a menu has no text, and yet it has links.
    if page.status not in ("ok", "empty") or not page.document_hash:
        return []
    url, text = page.final_url or page.url, page.text or ""
    if not page.original:
        return links_in_markdown(text, url)
    objects, digest = session.locate(page.document_hash)
    with objects.open(digest) as file:
        try:
            return links_in_body(file, page.document_type, url, text)
        except WebError as error:
            warn(f"The links of {one_line(page.url, 120)} are left out. {error.cause}")
            return []
