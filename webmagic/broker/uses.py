"""What the running cell has used, on any thread and in any of the kernel's workers."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Literal, NamedTuple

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


_pending: dict[Use, str] = {}  # each with its source: "live", "cached" or "replayed"
_faults: dict[str, None] = {}
_lock = threading.Lock()
_MOST_FAULTS = 100


def use_of(report: Report, job: Job) -> Use | None:
    location = report.archive.location if report.archive else None
    as_bytes, recording = report.mode.need_body, job.recording
    if recording is None:
        return Use(location, "unarchived", as_bytes, job.snapshot.hash) if job.snapshot else None
    asked: Asked = "latest" if report.mode.wants_latest else "pin"
    return Use(location, asked, as_bytes, recording.hash, recording.name)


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


def note_fault(text: str) -> None:
    """Note a miss, or a request that went out unrecorded, which the notebook may never show."""
    if worker_mailbox.is_worker():
        if (state := worker_mailbox.kernel_state()) and state.lists_uses:
            worker_mailbox.send_to_kernel(text)
    elif len(_faults) < _MOST_FAULTS:
        _faults[text] = None


def take() -> dict[Use, str]:
    """Return what was used since the last call, with the source of each."""
    _hear_workers()
    with _lock:
        taken = dict(_pending)
        _pending.clear()
    return taken


def take_faults() -> list[str]:
    _hear_workers()
    with _lock:
        taken = list(_faults)
        _faults.clear()
    return taken


def _hear_workers() -> None:
    for message in worker_mailbox.take_messages():
        if isinstance(message, str):
            note_fault(message)
        else:
            _note([(Use(*fields), source) for fields, source in message])


def _note(used: list[tuple[Use, str]]) -> None:
    if worker_mailbox.is_worker():
        if (state := worker_mailbox.kernel_state()) and state.lists_uses:
            worker_mailbox.send_to_kernel(used)
        return
    with _lock:
        for use, source in used:
            _pending.setdefault(use, source)
