"""The links of fetched pages as a table, read from what is stored."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from webmagic.broker.readings import Readings
from webmagic.broker.session import Session, no_page
from webmagic.documents.links import Link, links_in_body, links_in_markdown
from webmagic.errors import WebError, warn
from webmagic.frames.table import Table
from webmagic.frames.text_type import TEXT
from webmagic.frames.validate import require, texts
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text import one_line

COLUMNS = ("url", "text", "rel", "in_main", "source", "hash", "date")


def links(session: Session, pages: pd.DataFrame | pd.Series[Any] | str) -> pd.DataFrame:
    found: list[Link] = []
    sources: list[str] = []
    hashes: list[str] = []
    with Readings(session, function="links") as readings:
        for page in map(session.snapshot, _hashes(pages)):
            if not isinstance(page, FetchSnapshot):
                raise no_page(page, "Fetch those rows first.")
            # A page that is only a menu has no text, and yet it has links.
            if page.status in ("ok", "empty") and page.document_hash:
                own = readings.of(page.hash, partial(_read, session, page), partial(_rows, page))
                found += own
                sources += [page.url] * len(own)
                hashes += [page.hash] * len(own)
    table = Table(found, columns=list(Link._fields)).assign(source=sources, hash=hashes)
    return table[list(COLUMNS)].astype(
        {name: bool if name == "in_main" else TEXT for name in COLUMNS}
    )


def _hashes(pages: pd.DataFrame | pd.Series[Any] | str) -> list[str]:
    if isinstance(pages, str):
        return [pages]
    if isinstance(pages, pd.Series):  # one row, or the hash column
        pages = pages.to_frame().T if "hash" in pages.index else pages.to_frame("hash")
    require(pages, "links", ["hash"], "fetch")
    return list(dict.fromkeys(texts(pages, "hash")))


def _read(session: Session, page: FetchSnapshot) -> dict[str, Any]:
    """Return the links in the form that an archive records."""
    url, text = page.final_url or page.url, page.text or ""
    stored: dict[str, Any] = {"columns": Link._fields, "rows": []}
    if not (page.original and page.document_hash):
        return stored | {"rows": links_in_markdown(text, url)}
    objects, digest = session.locate(page.document_hash)
    with objects.open(digest) as file:
        try:
            return stored | {"rows": links_in_body(file, page.document_type, url, text)}
        except WebError as error:
            return stored | {"left_out": error.cause}


def _rows(page: FetchSnapshot, stored: dict[str, Any]) -> list[Link]:
    if "left_out" in stored:
        cause = one_line(stored["left_out"])
        warn(f"The links of {one_line(page.url, 120)} are left out. {cause}")
    # A new field goes at the end with a default, which earlier readings then get.
    return [Link(*row[: len(Link._fields)]) for row in stored["rows"]]
