"""The state of each object in one archive or store. Each is hashed once, however often cited."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from webmagic.request.operations import OPERATIONS
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion
from webmagic.storage.objects import Objects
from webmagic.storage.recording import Recording, label_of, subject_key
from webmagic.storage.snapshot_codec import is_snapshot, read_snapshot
from webmagic.text.hashes import PREFIX, is_hash, starting_with

STATUSES = ("ok", "withheld", "unchecked", "moved", "missing", "altered")  # from best to worst
FAULTS = ("moved", "missing", "altered")


class Finding(NamedTuple):
    status: str
    where: str  # the file, and what is wrong with it
    bodies: Sequence[str] = ()


def worst(findings: Sequence[Finding]) -> Finding:
    return max(findings, key=lambda finding: STATUSES.index(finding.status))


def unusable(error: CorruptFile | NeedsNewerVersion) -> Finding:
    return Finding(
        "altered" if isinstance(error, CorruptFile) else "unchecked", brief(error.finding)
    )


def brief(where: str) -> str:
    return where.removeprefix(os.path.join(os.getcwd(), ""))


class ObjectCheck:
    def __init__(self, objects: Objects, archive: Archive | None = None) -> None:
        self.objects = objects
        self.recordings: list[Recording] = []
        self.unreadable: dict[str, Finding] = {}  # recordings, whose hashes cannot be told
        self._archive = archive
        self._findings: dict[str, Finding] = {}
        self._needed_by: defaultdict[str, list[Recording]] = defaultdict(list)
        for name in archive.names() if archive else ():
            assert archive
            try:
                recording = archive.recording(name)
            except (CorruptFile, NeedsNewerVersion) as error:
                self.unreadable[name] = unusable(error)
            else:
                self.recordings.append(recording)
                for digest in recording.hashes:
                    self._needed_by[digest].append(recording)
        self._listed = sorted(self._needed_by)

    def hashes(self) -> list[str]:
        """Return those that the recordings need, then any other object."""
        return list(dict.fromkeys([*self._needed_by, *self.objects.hashes()]))

    def matching(self, typed: str) -> set[str]:
        if is_hash(typed):
            return {typed} if typed in self._needed_by or self.objects.has(typed) else set()
        listed = starting_with(typed, self._listed)
        return {*listed, *self.objects.hashes(typed.removeprefix(PREFIX))}

    def role(self, digest: str) -> str:
        """Say which request an object belongs to."""
        for one in self._needed_by.get(digest, ()):
            what = "" if digest == one.hash else "body of the "
            return f"{what}{one.operation.name} {one.description}"
        return ""

    def snapshots_naming(self, digest: str) -> list[str]:
        """Return those that are here and intact. A recording alone could claim any body."""
        snapshots = (one.hash for one in self._needed_by.get(digest, ()))
        return [one for one in snapshots if self._own(one).status == "ok"]

    def finding(self, digest: str) -> Finding:
        """A snapshot is only as intact as its bodies, though one that is withheld is no fault."""
        own = self._own(digest)
        faults = [body for body in map(self._own, own.bodies) if body.status in FAULTS]
        if own.status in FAULTS or not faults:
            return own
        return worst(faults)._replace(bodies=own.bodies)

    def _own(self, digest: str) -> Finding:
        if digest not in self._findings:
            self._findings[digest] = self._inspect(digest)
        return self._findings[digest]

    def _inspect(self, digest: str) -> Finding:
        file = brief(self.objects.where(digest))
        needing = self._needed_by.get(digest, [])
        recordings = [one for one in needing if one.hash == digest]
        bodies = recordings[0].bodies if recordings else []
        if not self.objects.has(digest):
            if needing and all(digest in one.withheld for one in needing):
                return Finding("withheld", f"left out of {brief(self.objects.tree.root)}", bodies)
            return Finding("missing", f"{file} is missing", bodies)
        try:
            if self._archive and recordings:
                for recording in recordings:
                    self._archive.snapshot(recording)
            elif is_snapshot(self.objects, digest) and not needing:
                snapshot = read_snapshot(self.objects, digest)
                if self._archive and (fault := self._unrecorded(self._archive, snapshot, file)):
                    return fault
                # A search's bodies never travel.
                is_here = not self._archive or OPERATIONS[snapshot.kind].bodies_travel
                bodies = snapshot.bodies if is_here else []
        except (CorruptFile, NeedsNewerVersion) as error:
            return unusable(error)._replace(bodies=bodies)
        return Finding("ok", file, bodies)

    def _unrecorded(self, archive: Archive, snapshot: Snapshot, file: str) -> Finding | None:
        """A snapshot that no recording names shows that one was lost, as in a partial commit."""
        key = subject_key(snapshot.kind, snapshot.subject)
        label = label_of(snapshot.kind, snapshot.subject)
        for name, finding in self.unreadable.items():
            if key in name or name.startswith(label):
                return finding if finding.status in FAULTS else None
        if archive.is_unfinished(snapshot.hash, key):
            return None
        lost = brief(archive.where(f"{label}*.json"))
        return Finding(
            "missing", f"its recording, {lost}, is missing. Restore it, or remove {file}"
        )
