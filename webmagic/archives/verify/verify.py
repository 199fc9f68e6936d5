"""Checking archives, notebooks and cited hashes. Nothing is run, sent or written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from webmagic.archives.runs.recorded_run import RecordedRun, read_run, run_files
from webmagic.archives.stamps.stamp_files import StampFolder
from webmagic.archives.verify.check_objects import (
    FAULTS,
    Finding,
    ObjectCheck,
    brief,
    unusable,
    worst,
)
from webmagic.archives.verify.check_pins import PinCheck
from webmagic.archives.verify.check_runs import is_notebook, replay_remark, run_of, untested
from webmagic.archives.verify.verify_view import Verification
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.broker.uses import Use
from webmagic.citations.cited_links import LinkRow, cited_in, follow_citations
from webmagic.citations.manuscripts.cited_hashes import CitedHash, CitingDocument
from webmagic.citations.manuscripts.find_archives import archives_of
from webmagic.citations.manuscripts.given_paths import Sources, read_sources
from webmagic.errors import Code, WebError, warn
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion
from webmagic.text import count, message_line
from webmagic.text.option_names import spell

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_ONLY_THE_STORE = "With no archive, your own store was checked, which your readers will not have."


def verify(
    session: Session, paths: Sequence[StrPath], *, quotes: bool = False, links: bool = False
) -> pd.DataFrame:
    """Return a row for each hash, faults first, and then for each link and quotation if asked."""
    if not (paths or session.archive):
        fix = "Give a notebook or an archive, as in %web_verify paper.ipynb evidence"
        raise WebError(Code.INVALID_INPUT, "There is no path, and no archive is open.", fix)
    sources = read_sources(session.home, paths)
    if (quotes or links) and not sources.manuscripts():
        cause = "There is no document whose quotations or links could be checked."
        raise WebError(Code.INVALID_INPUT, cause, "Give a notebook, Markdown, LaTeX or Word too.")
    hashes, addresses = _verify_hashes(session, sources, links=links)
    if not (quotes or links):
        return hashes
    from webmagic.archives.verify.combined_view import CombinedVerification
    from webmagic.citations.quotations.check import check_documents

    quotations = check_documents(session, sources) if quotes else None
    return CombinedVerification.of(hashes, addresses if links else None, quotations)


def _verify_hashes(
    session: Session, sources: Sources, *, links: bool
) -> tuple[Verification, list[LinkRow]]:
    """With an archive at hand, the user's own store does not count: readers will not have it."""
    theirs = {
        path: archives_of(session, path, document, sources.archives)
        for path, document in sources.documents.items()
    }
    whole = sources.archives or ([session.archive] if session.archive else [])
    used = [one for named in theirs.values() for found in named.values() for one in found]
    archives = list({one.location: one for one in [*whole, *used]}.values())
    addresses = follow_citations(sources, sources.resolver(archives))
    stamps = _StampCheck(session.home, archives)
    check = _Check(archives, ObjectCheck(session.home.store.objects), stamps)
    replays = []
    for path, document in sources.documents.items():
        check.add_uses_of(path, document, theirs[path])
        if is_notebook(path):
            holders = [*chain(*theirs[path].values())] or whole
            replays.append(check.add_run_of(path, document, holders))
        check.add_citations_of(document)
    if sources.citations:
        sources.warn_of_uncited()
    elif not (links and addresses):
        # An intact archive must not hide that the paper beside it has lost every citation.
        check.without_hash += (Finding("missing", f"{one} cites no hash") for one in theirs)
    if sources.archives or not sources.documents:
        for archive in whole:
            check.add_everything_in(archive)
    remarks = [*(stamps.remarks() if archives else [_ONLY_THE_STORE]), *replays]
    if not links and (unread := sum(one.status == "unread" for one in addresses)):
        cited = count(len(addresses), "cited address", "cited addresses")
        remarks.append(f"No page is stored for {unread:,} of {cited}. {spell('links')} lists them.")
    remarks += filter(None, (one.caveat for one in archives))
    rows = sorted(check.rows(), key=lambda row: row[1] not in FAULTS)
    table = Verification.from_rows(rows, list(map(message_line, remarks)), check.stamped_at())
    return table, addresses


class _Check:
    """Gathers the worst finding for each hash, over one call of `verify`."""

    def __init__(
        self, archives: Sequence[Archive], store: ObjectCheck, stamps: _StampCheck
    ) -> None:
        self._objects = {one.location: ObjectCheck(one.objects, one) for one in archives}
        self._pins = {one.location: PinCheck(one) for one in archives}
        self._store = store
        self._stamps = stamps
        self._inspections = list(self._objects.values()) or [store]
        self._findings: dict[str, Finding] = {}
        self._roles: dict[str, str] = {}
        self._places: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.without_hash: list[Finding] = []

    def add_uses_of(
        self, path: Path, document: CitingDocument, archives: Mapping[str, Sequence[Archive]]
    ) -> None:
        for use, place in document.uses:
            if fault := self._fault_of(use, path, place, archives):
                self._note(use.hash, fault)

    def _fault_of(
        self, use: Use, path: Path, place: str, archives: Mapping[str, Sequence[Archive]]
    ) -> Finding | None:
        if use.archive and not archives[use.archive]:
            return Finding("missing", f"{path} uses {use.archive}, which is not there to open")
        if use.asked == "unrecorded":
            return Finding("missing", f"{place} made a request that capture did not record")
        if not (use.archive and use.recording):
            return None
        faults = [self._pins[one.location].fault_of(use) for one in archives[use.archive]]
        found = [fault for fault in faults if fault]
        if len(found) < len(faults):
            return None
        return next((fault for fault in found if fault.status != "missing"), found[0])

    def add_run_of(self, path: Path, document: CitingDocument, archives: Iterable[Archive]) -> str:
        """Have a notebook cite what its recorded run used, and say what is known of its replay."""
        for archive in archives:
            self._runs_in(archive)
            try:
                found = run_of(path, archive)
            except CorruptFile:  # which has just been noted
                continue
            if found:
                pins, place = self._pins[archive.location], f"the recorded run of {path}"
                # Once the notebook has moved on, so may its pins.
                self._add_run(found.run, pins, must_be_pins=not found.mismatch)
                document.citations += (CitedHash(one.hash, place) for one in found.run.recordings)
                return replay_remark(path, found, self._objects[archive.location], pins)
        return untested(path)

    def _runs_in(self, archive: Archive) -> list[RecordedRun]:
        runs = []
        for file in run_files(archive):
            try:
                runs.append(read_run(archive, file))
            except (CorruptFile, NeedsNewerVersion) as error:
                self.without_hash.append(unusable(error))
        return runs

    def _add_run(self, run: RecordedRun, pins: PinCheck, *, must_be_pins: bool) -> None:
        for use in run.uses(pins.archive):
            fault = use.recording and pins.fault_of(use)
            if fault and (must_be_pins or fault.status != "moved"):
                self._note(use.hash, fault)

    def add_citations_of(self, document: CitingDocument) -> None:
        for citation in document.citations:
            if not (self._add_citation(citation) or citation.printed):
                self._note(citation.typed, Finding("missing", self._why_unresolved(citation)))
                self._places[citation.typed][citation.place] = None

    def add_everything_in(self, archive: Archive) -> None:
        inspection = self._objects[archive.location]
        self.without_hash += inspection.unreadable.values()
        for digest in inspection.hashes():
            self._add(inspection, digest)
        for recording, fault in self._pins[archive.location].faults(inspection.recordings):
            self._note(recording.hash, fault)
        for run in self._runs_in(archive):
            self._add_run(run, self._pins[archive.location], must_be_pins=False)

    def rows(self) -> Iterator[tuple[str | None, str, list[str]]]:
        """One damaged file is one fault, so nothing repeats what a snapshot's row says."""
        findings = dict(self._findings)
        for digest, finding in self._findings.items():
            for body in finding.bodies if finding.status in FAULTS else ():
                if body in findings and findings[body].where == finding.where:
                    del findings[body]
                    self._places[digest] |= self._places[body]
        said = {finding.where for finding in findings.values()}
        for finding in [*self.without_hash, *self._stamps.faults]:
            if finding.where not in said:
                said.add(finding.where)
                yield None, finding.status, [message_line(finding.where)]
        for digest, finding in findings.items():
            parts = [finding.where, self._roles.get(digest), cited_in(self._places[digest])]
            yield digest, finding.status, [message_line(part) for part in parts if part]

    def stamped_at(self) -> dict[str, datetime]:
        """A body is as old as the earliest stamp on a snapshot that names it."""
        times, earliest = self._stamps.times, {}
        for digest, finding in self._findings.items() if times else ():
            # Beside a damaged file, a time would seem to vouch for it.
            if finding.status not in ("missing", "altered"):
                named_by = (one.snapshots_naming(digest) for one in self._inspections)
                if found := [times[one] for one in chain([digest], *named_by) if one in times]:
                    earliest[digest] = min(found)
        return earliest

    def _add_citation(self, citation: CitedHash) -> bool:
        holders = {one: one.matching(citation.typed) for one in self._inspections}
        matches = set().union(*holders.values())
        if len(matches) != 1:
            return False
        cited = matches.pop()
        for inspection in filter(holders.get, holders):
            for digest in (cited, *inspection.finding(cited).bodies):
                self._add(inspection, digest)
                self._places[digest][citation.place] = None
        return True

    def _add(self, inspection: ObjectCheck, digest: str) -> None:
        self._note(digest, inspection.finding(digest))
        self._roles[digest] = self._roles.get(digest) or inspection.role(digest)

    def _note(self, digest: str, finding: Finding) -> None:
        if digest:
            self._findings[digest] = worst([self._findings.get(digest, finding), finding])
        else:
            self.without_hash.append(finding)

    def _why_unresolved(self, citation: CitedHash) -> str:
        typed = citation.typed
        # Its start would be no name for one that is mistyped further on.
        is_start_sound = any(one.matching(typed[:19]) for one in (*self._inspections, self._store))
        named = typed if is_start_sound and not self._store.matching(typed) else typed[:19]
        if matches := set().union(*(one.matching(typed) for one in self._inspections)):
            return f"{named} is too short: it begins {count(len(matches), 'hash', 'hashes')}"
        if not self._objects:
            return f"{named} is not in your own store, and no archive was given"
        names = ", ".join(Path(location).name for location in self._objects)
        only = ", only in your own store" * bool(self._store.matching(typed))
        return f"{named} is not in {names}{only}"


class _StampCheck:
    """For one call of `verify`. Trust comes from webmagic and the settings, never an archive."""

    def __init__(self, home: Home, archives: Iterable[Archive]) -> None:
        self.faults: list[Finding] = []
        self.times: dict[str, datetime] = {}  # the earliest, for each snapshot that is listed
        self._untrusted: list[str] = []
        stamps = []
        for folder in map(StampFolder, archives):
            self.faults += map(unusable, folder.unusable)
            self.faults += (Finding("missing", brief(one.finding)) for one in folder.missing)
            stamps += folder.stamps
        roots = _roots(home) if stamps else []
        for stamp in sorted(stamps, key=lambda one: one.token.time, reverse=True):
            if stamp.token.is_trusted(roots):
                self.times |= dict.fromkeys(stamp.manifest.hashes, stamp.token.time)
            else:
                self._untrusted.append(stamp.token.signer)

    def remarks(self) -> list[str]:
        if not self._untrusted:
            return []
        signers = ", ".join(sorted(set(self._untrusted))[:3])
        return [
            f"Ignored {count(len(self._untrusted), 'stamp')} signed as {signers}, for whom no "
            "trusted root vouches. If you trust the authority, add its root to stamp.roots."
        ]


def _roots(home: Home) -> list[Certificate]:
    """Verifying needs no settings, so a fault in them costs only the roots that they name."""
    from webmagic.archives.stamps.rfc3161 import trusted_roots

    try:
        settings = home.settings_files.load()
        if settings.load_error:
            raise settings.load_error
        return trusted_roots(settings["stamp.roots"], home.folders.config)
    except WebError as error:
        warn(f"Only the roots that ship with webmagic were trusted. {error}")
        return trusted_roots([], home.folders.config)
