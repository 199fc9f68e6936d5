"""An archive's requests, each as an offline run would get it."""

from __future__ import annotations

from webmagic.model import canonical_json
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording, latest_of, pin_of
from webmagic.storage.snapshot import Snapshot


def as_replayed(archive: Archive, kind: str) -> list[tuple[Snapshot, int]]:
    """Return each search's or fetch's snapshot, oldest first, and how many others it has."""
    requests: dict[bytes, list[Recording]] = {}
    for recording in archive.recordings():
        if recording.request["kind"] == kind:
            key = canonical_json([recording.request, recording.credential])
            requests.setdefault(key, []).append(recording)
    found = {}
    for versions in requests.values():
        if chosen := pin_of(versions) or latest_of(versions):
            others = len({version.hash for version in versions}) - 1
            found[chosen.hash] = (archive.snapshot(chosen), others)
    return sorted(found.values(), key=lambda one: (one[0].data["retrieved_at"], one[0].hash))
