"""Checking every quotation of a manuscript against its source."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from webmagic.broker.session import Session
from webmagic.citations.manuscripts.cited_hashes import CitingDocument
from webmagic.citations.manuscripts.find_archives import archives_of
from webmagic.citations.manuscripts.given_paths import Sources, read_document
from webmagic.citations.manuscripts.read_manuscript import (
    Manuscript,
    names_a_file,
    read_file,
    read_string,
)
from webmagic.citations.quotations.judge import Judge, QuotationRow
from webmagic.citations.quotations.quotations_view import CheckedQuotations
from webmagic.citations.quotations.source import Library
from webmagic.citations.resolver import Resolver
from webmagic.errors import Code, WebError, warn
from webmagic.frames.validate import require, texts
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text import count, one_line
from webmagic.text.hashes import looks_like_hash


def check_quotes(session: Session, text_or_path: StrPath, pages: Any) -> pd.DataFrame:
    if not isinstance(text_or_path, str | os.PathLike):
        cause = f"text_or_path must be text or a path, not {type(text_or_path).__name__}."
        raise WebError(Code.INVALID_INPUT, cause, "Give the manuscript first, and then the pages.")
    given = None if pages is None else _hashes_of(pages)
    archives = [session.archive] if session.archive else []
    if isinstance(text_or_path, str) and not names_a_file(text_or_path):
        manuscript, used = read_string(text_or_path), list[str]()
    else:
        path = Path(text_or_path).expanduser()
        manuscript = read_file(path)
        document = read_document(path, lambda _: manuscript)
        opened = _opened_by(session, path, document, ())
        used = [one.typed for one in document.citations]
        archives = [*opened, *archives]
    library = Library([session, *_sessions(session, archives)], cites=True)
    if given:
        _check_readable(library, given)
    resolver = Resolver(session.home, archives, with_store=True)
    judge = Judge(library, resolver, given, [*_hashes_cited(manuscript, resolver), *used])
    return CheckedQuotations.of(judge.rows(manuscript.quotations))


def check_documents(session: Session, sources: Sources) -> list[QuotationRow]:
    """Check the manuscripts, against the archives that `verify` would use."""
    rows: list[QuotationRow] = []
    for path in sources.manuscripts():
        judge = judge_of(session, sources, path, sources.archives)
        rows += judge.rows(sources.manuscript(path).quotations)
    return list(dict.fromkeys(rows))  # a chapter may be named, and included as well


def judge_of(session: Session, sources: Sources, path: Path, given: Sequence[Archive]) -> Judge:
    """Return a judge that goes by archives, since a manuscript's readers have no other pages."""
    document = sources.documents[path]
    opened = _opened_by(session, path, document, given)
    archives = [*given, *opened] or ([session.archive] if session.archive else [])
    resolver = sources.resolver(archives)
    library = Library(_sessions(session, archives) or [session], cites=False)
    known = _hashes_cited(sources.manuscript(path), resolver)
    return Judge(library, resolver, None, known + [one.typed for one in document.citations])


def _hashes_cited(manuscript: Manuscript, resolver: Resolver) -> list[str]:
    return [digest for one in manuscript.mentions for digest in resolver.hashes(one.citation)]


def _opened_by(
    session: Session, path: Path, document: CitingDocument, given: Sequence[Archive]
) -> list[Archive]:
    return [*chain(*archives_of(session, path, document, given).values())]


def _sessions(session: Session, archives: Sequence[Archive]) -> list[Session]:
    distinct = {archive.location: archive for archive in archives}
    return [session._replace(archive=archive) for archive in distinct.values()]


def _hashes_of(pages: Any) -> list[str]:
    if isinstance(pages, pd.DataFrame):
        require(pages, "check_quotes", ["hash"], "fetch")
        return [*dict.fromkeys(filter(None, texts(pages, "hash")))]
    return [*dict.fromkeys(_each_hash(pages))]


def _each_hash(pages: Any) -> Iterator[str]:
    one = pages.get("hash") if isinstance(pages, pd.Series | dict) else getattr(pages, "hash", None)
    pages = one or pages
    for digest in [pages] if isinstance(pages, str) or not hasattr(pages, "__iter__") else pages:
        if not looks_like_hash(digest):
            cause = f"pages has {one_line(repr(digest), 60)}, which is not a hash."
            raise WebError(Code.INVALID_INPUT, cause, "Give a table of fetched pages, or hashes.")
        yield digest


def _check_readable(library: Library, hashes: list[str]) -> None:
    errors = [one for one in map(library.open, hashes) if isinstance(one, WebError)]
    if len(errors) == len(hashes):
        raise errors[0]
    if errors:
        warn(f"{len(errors):,} of {count(len(hashes), 'page')} went unsearched. {errors[0].cause}")
