"""Finding the archives that a notebook used, among those given or where it left them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from webmagic.broker.open_archive import open_archive, or_its_zip
from webmagic.broker.session import Session
from webmagic.citations.manuscripts.cited_hashes import CitingDocument
from webmagic.citations.manuscripts.given_paths import Sources
from webmagic.errors import Code, WebError
from webmagic.storage.archive import RUNS, Archive, is_archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text.urls import is_web_url

# A script, or a notebook saved with no list, names its archive only in its code.
_OPENING = re.compile(
    r"""^[^#\n]*?(?:%web_archive +(?:--\w+ +)*(?=[^-\s#])"""
    r"""["']?([^\n"']+?)["']?(?: +--.*|\s+#.*|\s*)$"""
    r"""|\barchive\([\w\s=.(]*["']([^\n"']+)["'])""",
    re.MULTILINE,
)


def _archive_names(document: CitingDocument) -> list[str]:
    """Return the paths of a document's archives."""
    if document.uses:
        names = [use.archive for use, _ in document.uses if use.archive]
    else:
        names = [magic or call for cell in document.code for magic, call in _OPENING.findall(cell)]
    return list(dict.fromkeys(names))


def standing_for(document: CitingDocument, given: Sequence[Archive]) -> dict[str, list[Archive]]:
    """Say which of the given archives stand for each that a document names.

    evidence.zip stands for evidence. One under another name is known by what it holds, and
    failing that is taken for any.
    """
    found: dict[str, list[Archive]] = {name: [] for name in _archive_names(document)}
    for archive in given:
        same_name = {name for name in found if _stem(name) == _stem(archive.location)}
        names = same_name or {
            use.archive
            for use, _ in document.uses
            if use.archive and use.recording and archive.objects.has(use.hash)
        }
        for name in names or found:
            found[name].append(archive)
    return found


def archives_of(
    session: Session, path: Path, document: CitingDocument, given: Sequence[Archive] = ()
) -> dict[str, list[Archive]]:
    """Return what may answer for each of a document's archives: nothing, if it is not found."""
    found = standing_for(document, given)
    for name in found:
        if not found[name]:
            beside = _beside(session, path, name)
            still_open = [session.archive] if session.archive and not given else []
            found[name] = [beside] if beside else standing_for(document, still_open)[name]
    if not (found or given) and path.suffix.lower() == ".ipynb":
        # Where `record` keeps the run of a notebook that opens no archive.
        beside = _beside(session, path, "evidence")
        return {"evidence": [beside]} if beside and beside.tree.names(RUNS) else {}
    return found


def implied_archives(session: Session, sources: Sources) -> list[Archive]:
    """Return the open archive, and those that the notebooks themselves open."""
    found = {session.archive.location: session.archive} if session.archive else {}
    for path, document in sources.documents.items():
        for archives in archives_of(session, path, document).values():
            found = {one.location: one for one in archives} | found
    return list(found.values())


def _stem(location: str) -> str:
    return PureWindowsPath(location.partition("?")[0]).name.removesuffix(".zip")


def _beside(session: Session, notebook: Path, name: str) -> Archive | None:
    location: StrPath | None = name
    if not is_web_url(name):
        # A stranger's notebook may name a network share, and even looking at one sends something.
        if PureWindowsPath(name).anchor:
            return None
        # Under papermill the kernel starts in the caller's folder, and names it from there.
        named = os.path.expanduser(name)
        paths = [notebook.parent / named, notebook.parent / Path(named).name, Path(named)]
        present = (one for one in paths if os.path.exists(or_its_zip(one)))
        location = next((one for one in present if is_archive(or_its_zip(one))), None)
    if location is None:
        return None
    try:
        return open_archive(session.home, location, create=False, may_send=False)
    except WebError as error:
        if error.code == Code.NOT_RECORDED:
            return None
        raise
