"""What the running cell has used, on any thread and in any of the kernel's workers."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from webmagic.broker import notebook_state, worker_mailbox

if TYPE_CHECKING:
    from webmagic.broker.runtime.job import Job, Report
    from webmagic.storage.archive import Archive

# "pin" and "latest" name the version that the call replays offline, and "hash" is a read by hash.
# "unarchived" is an answer that no archive took, and "opened" is the opening of an archive.
# Other code's request is "unrecorded" if capture let it go, and "uncaptured" if capture was off.
Asked = Literal["pin", "latest", "hash", "unarchived", "opened", "unrecorded", "uncaptured"]


class Use(NamedTuple):
    """One answer that a cell was given, and how it asked."""

    archive: str | None  # its location
    asked: Asked
    as_bytes: bool = False  # by `open` or `tables`, which any direct recording of the URL serves
    hash: str = ""
    recording: str = ""  # its file, within requests/
    call: str = ""  # its `call_key`, if the recording is of another spelling or another key


_pending: dict[Use, str] = {}  # each with its source: "live", "cached" or "replayed"
_lock = threading.Lock()


def call_key(request: Mapping[str, Any], credential: str | None, as_bytes: bool) -> str:
    """Name a call as `<subject key>.<options>.<credential>`, equal for the versions of one."""
    from webmagic.model import canonical_json
    from webmagic.request.operations import OPERATIONS
    from webmagic.request.url_request import API_OPTIONS
    from webmagic.storage.recording import subject_key

    subject = subject_key(request["kind"], request[OPERATIONS[request["kind"]].subject])
    options = {name: request.get(name) for name in API_OPTIONS} if as_bytes else request
    return f"{subject}.{subject_key('', canonical_json(options).decode())}.{credential or ''}"


def use_of(report: Report, job: Job) -> Use | None:
    location = report.archive.location if report.archive else None
    as_bytes, recording = report.mode.need_body, job.recording
    if recording is None:
        return Use(location, "unarchived", as_bytes, job.snapshot.hash) if job.snapshot else None
    given = (job.request.as_recorded(), job.request.credential())
    recorded = (recording.request, recording.credential)
    is_own = given == recorded or call_key(*given, as_bytes) == call_key(*recorded, as_bytes)
    asked: Asked = "latest" if report.mode.wants_latest else "pin"
    call = "" if is_own else call_key(*given, as_bytes)
    return Use(location, asked, as_bytes, recording.hash, recording.name, call)


def note_answers(report: Report) -> None:
    if report.citable:
        _note([(use, job.source) for job in report.jobs if (use := use_of(report, job))])


def note_hash(archive: Archive | None, digest: str) -> None:
    if notebook_state.note_answers:
        _note([(Use(archive.location if archive else None, "hash", hash=digest), "")])


def note_opened(archive: Archive) -> None:
    if notebook_state.note_answers:
        _note([(Use(archive.location, "opened"), "")])


def note_escape(asked: Literal["unrecorded", "uncaptured"]) -> None:
    if notebook_state.note_answers:
        _note([(Use(None, asked), "")])


def take() -> dict[Use, str]:
    """Return what was used since the last call, with the source of each."""
    with _lock:
        taken = dict(_pending)
        _pending.clear()
    from_workers = [one for message in worker_mailbox.take_messages() for one in message]
    for fields, source in from_workers:
        taken.setdefault(Use(*fields), source)
    return taken


def _note(used: list[tuple[Use, str]]) -> None:
    if worker_mailbox.is_worker():
        if (state := worker_mailbox.kernel_state()) and state.lists_uses:
            worker_mailbox.send_to_kernel(used)
        return
    with _lock:
        for use, source in used:
            _pending.setdefault(use, source)
