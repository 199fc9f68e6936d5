"""Sorting the paths that a user gives into archives and documents, and reading those.

Of a saved notebook we read what it cites, used and shows. Nothing in it is run.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import orjson

from webmagic.broker import notebook_state
from webmagic.broker.open_archive import open_archive, or_its_zip
from webmagic.broker.runtime.home import Home
from webmagic.citations.manuscripts.cited_hashes import CitedHash, CitingDocument, hashes_in
from webmagic.citations.manuscripts.open_document import GIVE_TEXT, Cell, notebook_cells, read_text
from webmagic.citations.manuscripts.read_manuscript import Manuscript, read_file
from webmagic.citations.manuscripts.used_list import uses_in
from webmagic.citations.resolver import Resolver
from webmagic.errors import Code, WebError, warn
from webmagic.storage.archive import Archive, is_archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text.hashes import PREFIX
from webmagic.text.urls import is_web_url

_NOT_PROSE = (".bib", ".ris", ".json", ".jsonl", ".csv", ".tsv", ".py")
_DRAWN = re.compile(r'title="sha256:(\w+)"')


class Sources:
    """What the paths of one call name. It parses a manuscript, and resolves an address, once."""

    def __init__(self, home: Home, archives: list[Archive], paths: list[Path]) -> None:
        self.home, self.archives = home, archives
        self.bibliographies = [path for path in paths if path.suffix in (".bib", ".json")]
        self.manuscript = cache(partial(read_file, bibliographies=self.bibliographies))
        self.documents = {path: read_document(path, self.manuscript) for path in paths}
        self._resolvers: dict[tuple[str, ...], Resolver] = {}

    def resolver(self, archives: Sequence[Archive]) -> Resolver:
        locations = tuple(dict.fromkeys(one.location for one in archives))
        return self._resolvers.setdefault(locations, Resolver(self.home, archives))

    @property
    def citations(self) -> list[CitedHash]:
        return [one for document in self.documents.values() for one in document.citations]

    def manuscripts(self) -> list[Path]:
        return [path for path in self.documents if path.suffix.lower() not in _NOT_PROSE]

    def warn_of_uncited(self) -> None:
        for path, document in self.documents.items():
            if not document.citations:
                warn(f"{path} cites no hash.")


def read_sources(home: Home, paths: Iterable[StrPath]) -> Sources:
    """Nothing is sent: a zip's address serves only if it has been downloaded before."""
    archives: dict[str, Archive] = {}
    documents = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            cause = f"A path must be text, not {type(given).__name__}."
            raise WebError(Code.INVALID_INPUT, cause, "Give each path as an argument of its own.")
        path = Path(os.path.expanduser(given))
        # Under `record` and `replay`, an archive stays in the notebook's real folder.
        if (run := notebook_state.run) and not path.exists():
            real = or_its_zip(Path(run.folder, path))
            if real.exists() and is_archive(real):
                given = path = real
        is_word = path.suffix.lower() == ".docx"  # which is a zip too
        if is_web_url(os.fspath(given)) or (not is_word and is_archive(or_its_zip(path))):
            archive = open_archive(home, given, create=False, may_send=False)
            archives[archive.location] = archive
        else:
            documents.append(path)
    return Sources(home, list(archives.values()), documents)


def read_document(path: Path, parse: Callable[[Path], Manuscript]) -> CitingDocument:
    if path.is_dir():
        raise WebError(Code.INVALID_INPUT, f"{path} is a folder, and not an archive.", GIVE_TEXT)
    if path.suffix.lower() == ".docx":
        mentions = parse(path).mentions
        return CitingDocument(
            [CitedHash(x, one.place) for one in mentions for x in one.citation.hashes]
        )
    # Hashes are ASCII, so an older encoding elsewhere in the file does no harm.
    text = read_text(path, errors="replace")
    if path.suffix.lower() == ".ipynb":
        with notebook_cells(path, text) as cells:
            return _read_notebook(cells)
    citations = [
        CitedHash(typed, f"{path} line {number}")
        for number, line in enumerate(text.split("\n"), 1)
        for typed in hashes_in(line)
    ]
    return CitingDocument(citations, [text] if path.suffix.lower() == ".py" else [])


def _read_notebook(cells: Iterable[Cell]) -> CitingDocument:
    document = CitingDocument()
    for place, source, cell in cells:
        cited = hashes_in(source)
        printed: list[str] = []
        for output in cell.get("outputs", ()):
            ours = output.get("metadata", {}).get("webmagic", {})
            if "used" in ours:
                used = list(uses_in(ours, place))
                document.uses += [(use, place) for use in used]
                cited += [use.hash for use in used if use.hash]
            elif listed := ours.get("hashes"):
                # A page's own text may mention hashes too. Escaping keeps it out of these places.
                drawn = _DRAWN.findall("".join(output.get("data", {}).get("text/html", "")))
                cited += [*hashes_in(" ".join(listed)), *(PREFIX + one for one in drawn)]
            elif ours.get("cites") is not False:
                printed += _printed_by(output)
        found = dict.fromkeys(cited, False)
        found |= {typed: True for typed in printed if typed not in found}
        document.citations += [CitedHash(typed, place, soft) for typed, soft in found.items()]
        if cell["cell_type"] == "code":
            document.code.append(source)
    return document


def _printed_by(output: Any) -> Iterator[str]:
    yield from hashes_in("".join(output.get("text", "")))
    for kind, content in output.get("data", {}).items():
        if kind.startswith("text/"):
            yield from hashes_in("".join(content))
        elif kind == "application/json":
            yield from hashes_in(orjson.dumps(content).decode())
