"""Choosing the version of a request that replays."""

from __future__ import annotations

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.frames.noted_table import NotedTable
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording


def pin(session: Session, typed: str) -> pd.DataFrame:
    """An archive that was opened offline can be pinned in too, since nothing is sent."""
    archive = session.archive
    if archive is None:
        fix = "Open its folder first, with %web_archive evidence or --archive evidence."
        raise WebError(Code.INVALID_INPUT, "A pin belongs to an archive, and none is open.", fix)
    if not archive.is_folder:
        cause = f"{archive.name} is a zip, which is never changed."
        raise WebError(Code.INVALID_INPUT, cause, "Pin it in the folder, and pack that again.")
    chosen = _recordings_of(archive, session.locate(typed)[1])
    for recording in chosen:
        archive.snapshot(recording)  # a damaged one must not displace an intact one
        with archive.locked(recording.subject_key):
            if not _is_settled(archive, recording):
                archive.pin(recording)
    rows = [(one.operation.name, one.description, one.recorded_at[:10], one.hash) for one in chosen]
    note = f"Pinned in {archive.name}. The other versions stay, and their hashes still resolve."
    return NotedTable.of(rows, ["kind", "request", "recorded", "hash"], note)


def _recordings_of(archive: Archive, digest: str) -> list[Recording]:
    """Return one for each request that has this answer. A data file's own hash will do."""
    found = [one for one in archive.recordings() if digest in one.hashes]
    if not found:
        cause = f"{archive.name} has no recording of {digest}."
        raise WebError(Code.NOT_RECORDED, cause, "Give a hash from its rows, or open its archive.")
    if len({one.hash for one in found}) > 1:
        cause = f"{digest} is the body of several recordings."
        raise WebError(Code.INVALID_INPUT, cause, "Give a row's hash, not its body_hash.")
    return list({one.key: one for one in sorted(found, key=lambda one: -one.version)}.values())


def _is_settled(archive: Archive, recording: Recording) -> bool:
    """So that Run All adds no file: it is already repinned, and nothing has been since."""
    repins = [one for one in archive.about(recording.subject_key) if one.role == "repin"]
    ours = [one.version for one in repins if (one.key, one.hash) == (recording.key, recording.hash)]
    others = [one.version for one in repins if one.hash != recording.hash]
    return max(ours, default=0) > max(others, default=0)
