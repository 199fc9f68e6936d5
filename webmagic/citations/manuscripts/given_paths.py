"""Sorting the paths that a user gives into archives and documents, and reading those."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import orjson

from webmagic.broker.open_archive import open_archive
from webmagic.broker.runtime.home import Home
from webmagic.citations.manuscripts.cited_hashes import CitedHash, CitingDocument, hashes_in
from webmagic.citations.manuscripts.saved_notebook import read_notebook
from webmagic.errors import Code, WebError, warn
from webmagic.storage.archive import Archive, is_archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text.urls import is_web_url

RUN_AGAIN = "Run all its cells, and save it."


class Sources(NamedTuple):
    archives: list[Archive]
    documents: dict[Path, CitingDocument]

    @property
    def citations(self) -> list[CitedHash]:
        return [one for document in self.documents.values() for one in document.citations]

    def warn_of_uncited(self) -> None:
        for path, document in self.documents.items():
            if not document.citations:
                warn(f"{path} cites no hash.")

    def warn_of_gaps(self) -> None:
        for path, document in self.documents.items():
            if document.lacks_list:
                warn(
                    f"{path} was saved with no list of what it used, so only the hashes in it "
                    f"count, and it may not replay. {RUN_AGAIN}"
                )
            elif document.uses and document.gaps:
                warn(
                    f"{document.gaps[0]} has not been run, or shows results that no saved cell "
                    f"asked for, so it may not replay. {RUN_AGAIN}"
                )
            for place in [place for use, place in document.uses if use.asked == "uncaptured"][:1]:
                warn(f"Other code in {place} reached the web, and no archive holds what it read.")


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


def read_document(path: Path) -> CitingDocument:
    text = _text(path)
    if path.suffix.lower() != ".ipynb":
        citations = [
            CitedHash(typed, f"{path} line {number}")
            for number, line in enumerate(text.split("\n"), 1)
            for typed in hashes_in(line)
        ]
        return CitingDocument(citations, [text] if path.suffix.lower() == ".py" else [])
    try:
        return read_notebook(orjson.loads(text)["cells"], path)
    except (ValueError, LookupError, TypeError, AttributeError):
        fix = "Open it in Jupyter and save it again; look for a merge conflict's markers."
        raise WebError(Code.INVALID_INPUT, f"{path} is not a readable notebook.", fix) from None


def _text(path: Path) -> str:
    fix = "Give an archive, a notebook, or a text file such as Markdown, LaTeX or BibTeX."
    if path.is_dir():
        raise WebError(Code.INVALID_INPUT, f"{path} is a folder, and not an archive.", fix)
    try:
        # Hashes are ASCII, so an older encoding elsewhere in the file does no harm.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Check the path.") from None
    if "\0" in text or text.startswith("%PDF-"):
        raise WebError(Code.INVALID_INPUT, f"{path} is not UTF-8 text.", fix)
    return text
