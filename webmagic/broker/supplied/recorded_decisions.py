"""Keeping a file's votes in the open archive, and replaying them where the file has none."""

from __future__ import annotations

import hashlib
import os
import posixpath
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import msgspec

from webmagic.broker import notebook_state
from webmagic.broker.replay import Replay
from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.job import Job, Report
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.request.operation import UserRequest
from webmagic.request.operations.decisions import (
    DECISIONS,
    Ballots,
    DecisionsRequest,
    DecisionsSnapshot,
)
from webmagic.storage.damage import corrupt
from webmagic.storage.snapshot_codec import store_snapshot
from webmagic.text import without_user_name
from webmagic.text.hashes import hash_of
from webmagic.text.option_names import spell


def recorded(session: Session, path: str, options: Mapping[str, str], read: Ballots) -> Ballots:
    """Record the votes that were `read` in a file or, if there are none, return the archive's.

    Screeners revise their sheets, so the votes that were read last are those that replay.
    """
    if not (archive := session.archive):
        return read
    archive.rescan()
    job = Job(UserRequest(DECISIONS, _digest_of(path), None, options))
    replay = Replay(session.home, archive, Mode(), offline=False)  # a miss is judged here
    replay.replay(job)
    body = msgspec.json.encode(read)
    if read and not (job.snapshot and job.snapshot.body_hash == hash_of(body)):
        if session.is_offline or not archive.writable:
            cause = f"{without_user_name(path)} has decisions that {archive.name} did not record."
            fix = f"To record them, open its folder without {spell('offline', True)}."
            raise WebError(Code.NOT_RECORDED, cause, fix)
        objects, is_revised = session.home.store.objects, bool(job.snapshot)
        snapshot = DecisionsSnapshot(
            request=DecisionsRequest(job.request.text, **options),
            body_hash=objects.put(body),
            invocation=job.invocation,
        )
        job.answer(store_snapshot(objects, snapshot), "live")
        replay.record(job, objects, repin=is_revised)
    if not job.snapshot:
        return read
    if notebook_state.note_answers:
        report = Report([], archive, Mode())
        report.jobs.append(job)
        notebook_state.note_answers(report)
    (digest,) = job.snapshot.bodies
    with archive.objects.open(digest) as file:
        try:
            return read or msgspec.json.decode(file.read(), type=Ballots)
        except msgspec.DecodeError:
            raise corrupt(archive.objects.where(digest), "holds no well-formed votes") from None


def _digest_of(path: str) -> str:
    """Folders within the project count, since each screener may have a sheet.xlsx."""
    if Path(path).is_relative_to(os.getcwd()):
        path = os.path.relpath(path)
    portable = posixpath.normpath(without_user_name(path).replace("\\", "/"))
    spelt = unicodedata.normalize("NFC", portable).encode(errors="replace")
    return hashlib.sha256(spelt).hexdigest()[:16]
