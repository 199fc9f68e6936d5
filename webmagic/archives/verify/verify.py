"""Checking archives, and every hash that a paper cites. Nothing is run, sent or written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from webmagic.archives.documents.scan_code import opens_an_archive
from webmagic.archives.documents.sources import implied_archives, read_sources
from webmagic.archives.verify.check_objects import FAULTS, Finding, ObjectCheck, worst
from webmagic.archives.verify.view import Verification
from webmagic.atomic_files import StrPath
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.text import count, message_line

_NAMED_PLACES = 5


def verify(session: Session, paths: Sequence[StrPath]) -> pd.DataFrame:
    """Return a row for each hash, faults first.

    With an archive at hand, the user's own store does not count: readers will not have it.
    """
    if not (paths or session.archive):
        fix = "Give a notebook or an archive, as in %web_verify paper.ipynb evidence"
        raise WebError(Code.INVALID_INPUT, "There is no path, and no archive is open.", fix)
    sources = read_sources(session.home, paths)
    sources.warn_of_uncited()
    archives = sources.archives or implied_archives(session, sources)
    for path, document in sources.documents.items():
        if not archives and opens_an_archive(document.code):
            warn(
                f"The archive that {path} opens was not found, so only your own store was "
                "checked. Give the archive's path too."
            )
    store = ObjectCheck(session.home.store.objects)
    inspections = [ObjectCheck(archive.objects, archive) for archive in archives]
    check = _Check(inspections or [store], store)
    for citation in sources.citations:
        check.add_citation(citation.typed, citation.place)
    if sources.archives or not paths:
        for inspection in inspections:
            check.add_everything_in(inspection)
    rows = sorted(check.rows(), key=lambda row: row[1] not in FAULTS)
    return Verification.from_rows(rows)


class _Check:
    def __init__(self, inspections: list[ObjectCheck], store: ObjectCheck) -> None:
        self._inspections = inspections
        self._store = store
        self._findings: dict[str, Finding] = {}
        self._roles: dict[str, str] = {}
        self._places: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._unreadable: list[Finding] = []

    def add_citation(self, typed: str, place: str) -> None:
        holders = {one: found for one in self._inspections if (found := one.matching(typed))}
        matches = set().union(*holders.values())
        if len(matches) != 1:
            self._findings[typed] = Finding("missing", self._why_unresolved(typed, len(matches)))
            self._places[typed][place] = None
            return
        cited = matches.pop()
        for inspection in holders:
            for digest in (cited, *inspection.finding(cited).bodies):
                self._add(inspection, digest)
                self._places[digest][place] = None

    def add_everything_in(self, inspection: ObjectCheck) -> None:
        self._unreadable += inspection.unreadable
        for digest in inspection.hashes():
            self._add(inspection, digest)

    def rows(self) -> Iterator[tuple[str | None, str, list[str]]]:
        for finding in self._unreadable:
            yield None, finding.status, [message_line(finding.where)]
        for digest, finding in self._findings.items():
            parts = [finding.where, self._roles.get(digest), _cited_in(list(self._places[digest]))]
            yield digest, finding.status, [message_line(part) for part in parts if part]

    def _add(self, inspection: ObjectCheck, digest: str) -> None:
        finding = inspection.finding(digest)
        self._findings[digest] = worst([self._findings.get(digest, finding), finding])
        self._roles[digest] = self._roles.get(digest) or inspection.role(digest)

    def _why_unresolved(self, typed: str, matches: int) -> str:
        if matches:
            return f"too short: it begins {count(matches, 'hash', 'hashes')}"
        if self._store in self._inspections:
            return "not in your own store, and no archive was given"
        names = ", ".join(Path(one.objects.tree.root).name for one in self._inspections)
        return f"not in {names}" + (", only in your own store" * bool(self._store.matching(typed)))


def _cited_in(places: list[str]) -> str:
    more = f" and {len(places) - _NAMED_PLACES:,} more" if len(places) > _NAMED_PLACES else ""
    return f"cited in {', '.join(places[:_NAMED_PLACES])}{more}" if places else ""
