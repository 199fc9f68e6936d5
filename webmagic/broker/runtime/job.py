"""One request on its way through the pipeline, and the report on a batch of them."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from webmagic.errors import Attempt, Code, WebError
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.snapshot import Snapshot, timestamp
from webmagic.storage.audit import AuditEntry

if TYPE_CHECKING:
    from webmagic.broker.runtime.context import Mode
    from webmagic.broker.turns import Turn
    from webmagic.storage.archive import Archive
    from webmagic.storage.recording import Recording

# These say nothing about the request itself, so they never become a row or a recording.
STOPS_THE_BATCH = (Code.NOT_RECORDED, Code.STORE_DAMAGED, Code.STORE_UNWRITABLE, Code.ABORTED)

_NOT_FAILURES = ("ok", "cached", "replayed", "skipped")


class Job:
    """One request and what has become of it. One thread has it at a time, until it is `done`."""

    def __init__(self, request: UserRequest) -> None:
        self.request = request
        self.invocation = os.urandom(8).hex()
        self.attempts: list[Attempt] = []
        self.snapshot: Snapshot | None = None
        self.error: WebError | None = None
        self.source = "live"  # or "cached", or "replayed"
        self.recording: Recording | None = None  # the one that it replayed, or made
        self.drifted = False  # replayed, though today's settings would ask something else
        self.other_key = False  # replayed from a recording that was not made with its key
        self.earlier_identity = False  # replayed as an earlier release identified requests
        self.turn: Turn | None = None  # if its repeats within a cell are told apart
        self.pin_kept = False  # recorded beside an older pin
        self.raced = False  # another process pinned another answer while this one was on its way
        self.rows_so_far = 0  # of a search that is still paging
        self.done = False

    def answer(self, snapshot: Snapshot, source: str) -> None:
        self.snapshot, self.source = snapshot, source
        self.error = snapshot.error.exception() if snapshot.error else None
        if source != "live":
            tier, endpoint = snapshot.tier or "", snapshot.endpoint or ""
            self.attempts.append(Attempt(snapshot.provider or "", source, "", tier, endpoint))

    @property
    def archived(self) -> bool:
        return self.recording is not None

    @property
    def failures(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.outcome not in _NOT_FAILURES]

    @property
    def provider(self) -> str:
        """Who answered, or who failed first."""
        named = self.attempts[0].provider if self.attempts else ""
        return (self.snapshot.provider if self.snapshot else None) or named

    @property
    def passed_over(self) -> list[str]:
        """The providers that failed before another answered."""
        if self.error or len(self.attempts) < 2:
            return []
        return [one.provider for one in self.failures if one.provider != self.provider]

    def entry(self, at: str | None = None) -> AuditEntry:
        return AuditEntry(
            kind=self.request.operation.name,
            provider=self.provider,
            source=self.source,
            fallback=bool(self.passed_over),
            error=self.error.code if self.error else None,
            invocation=self.invocation,
            time=at or timestamp(),
            request=self.request.redacted,
            hash=self.snapshot.hash if self.snapshot else None,
            attempts=self.attempts,
        )


class Report:
    """What a batch has done so far. `rows` has one job per input, `jobs` one per request."""

    def __init__(self, requests: list[UserRequest], archive: Archive | None, mode: Mode) -> None:
        unique = {one.key: one for one in requests}
        jobs = {key: Job(request) for key, request in unique.items()}
        self.rows = [jobs[request.key] for request in requests]
        self.jobs = list(jobs.values())
        self.archive = archive
        self.archive_name = archive.name if archive else None
        self.mode = mode
        self.citable = mode.update_cache  # false when answers are only looked at, as by `changes`
        self.finished = False
        self._started = time.monotonic()

    @property
    def operation(self) -> Operation:
        return self.jobs[0].request.operation

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def snapshots(self) -> list[Snapshot]:
        return [job.snapshot for job in self.rows if job.snapshot]
