"""Sorting the paths that a user gives into archives and documents."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from webmagic.archives.documents.cited_hashes import Citation, CitingDocument, read_document
from webmagic.archives.documents.scan_code import archives_named
from webmagic.atomic_files import StrPath
from webmagic.broker.open_archive import open_archive
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.storage.archive import Archive, is_archive
from webmagic.urls import is_web_url


class Sources(NamedTuple):
    archives: list[Archive]
    documents: dict[Path, CitingDocument]

    @property
    def citations(self) -> list[Citation]:
        return [one for document in self.documents.values() for one in document.citations]

    def warn_of_uncited(self) -> None:
        for path, document in self.documents.items():
            if not document.citations:
                warn(f"{path} cites no hash.")


def read_sources(home: Home, paths: Iterable[StrPath]) -> Sources:
    """Nothing is sent: a zip's address serves only if it has been downloaded before."""
    archives: dict[str, Archive] = {}
    documents = {}
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            cause = f"A path must be text, not {type(given).__name__}."
            raise WebError(Code.INVALID_INPUT, cause, "Give each path as an argument of its own.")
        path = Path(os.path.expanduser(given))
        if is_web_url(os.fspath(given)) or is_archive(path):
            archive = open_archive(home, given, create=False, may_send=False)
            archives[archive.location] = archive
        else:
            documents[path] = read_document(path)
    return Sources(list(archives.values()), documents)


def implied_archives(session: Session, sources: Sources) -> list[Archive]:
    """Return the open archive, and those that the notebooks themselves open."""
    found = {session.archive.location: session.archive} if session.archive else {}
    for path, document in sources.documents.items():
        for name in archives_named(document.code):
            if archive := _beside(session, path, name):
                found.setdefault(archive.location, archive)
    return list(found.values())


def _beside(session: Session, notebook: Path, name: str) -> Archive | None:
    location: StrPath = name
    if not is_web_url(name):
        location = path = notebook.parent / name
        # A stranger's notebook may name a network share, and even looking at one sends something.
        if PureWindowsPath(name).anchor or not (os.path.exists(path) and is_archive(path)):
            return None
    try:
        return open_archive(session.home, location, create=False, may_send=False)
    except WebError as error:
        if error.code == Code.NOT_RECORDED:
            return None
        raise
