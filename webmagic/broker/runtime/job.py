"""One request on its way through the pipeline, and the report on a batch of them."""

from __future__ import annotations

import os
import time
from typing import Any

from webmagic.errors import Attempt, Code, WebError
from webmagic.inputs.requests import UserRequest
from webmagic.storage.snapshot import Snapshot, timestamp

# These say nothing about the request itself, so they never become a row or a recording.
STOPS_THE_BATCH = (Code.NOT_RECORDED, Code.STORE_DAMAGED, Code.STORE_UNWRITABLE, Code.ABORTED)

_NOT_FAILURES = ("ok", "cached", "replayed", "skipped")


class Job:
    __slots__ = (
        "archived",
        "ask",
        "attempts",
        "done",
        "drifted",
        "error",
        "invocation",
        "pin_kept",
        "snapshot",
        "source",
    )

    def __init__(self, ask: UserRequest) -> None:
        self.ask = ask
        self.invocation = os.urandom(8).hex()
        self.attempts: list[Attempt] = []
        self.snapshot: Snapshot | None = None
        self.error: WebError | None = None
        self.source = "live"  # or "cached", or "replayed"
        self.archived = False
        self.drifted = False  # replayed, though today's settings would ask something else
        self.pin_kept = False  # recorded beside an older pin
        self.done = False

    def answer(self, snapshot: Snapshot, source: str) -> None:
        self.snapshot, self.source, self.error = snapshot.packed(), source, snapshot.error()
        if source != "live":
            data = snapshot.data
            tier, endpoint = data.get("tier") or "", data.get("endpoint") or ""
            self.attempts.append(Attempt(snapshot.provider, source, "", tier, endpoint))

    @property
    def failures(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.outcome not in _NOT_FAILURES]

    @property
    def provider(self) -> str:
        """Who answered, or who failed first."""
        named = self.attempts[0].provider if self.attempts else ""
        return (self.snapshot and self.snapshot.provider) or named

    @property
    def passed_over(self) -> list[str]:
        """The providers that failed before another answered."""
        if self.error or len(self.attempts) < 2:
            return []
        return [one.provider for one in self.failures if one.provider != self.provider]

    def entry(self, at: str | None = None) -> dict[str, Any]:
        """Return the audit's line. The counted fields come first, where usage looks for them."""
        return {
            "kind": self.ask.kind,
            "provider": self.provider,
            "source": self.source,
            "fallback": bool(self.passed_over),
            "error": self.error and self.error.code,
            "invocation": self.invocation,
            "time": at or timestamp(),
            "request": self.ask.shown,
            "hash": self.snapshot and self.snapshot.hash,
            "attempts": [tuple(attempt) for attempt in self.attempts],
        }


class Report:
    """What a batch has done so far. `rows` has one job per input, `jobs` one per request."""

    def __init__(
        self, asks: list[UserRequest], archive_name: str | None, *, comparing: bool = False
    ) -> None:
        unique: dict[tuple[str, str | None], Job] = {}
        for ask in asks:
            if (ask.text, ask.provider) not in unique:
                unique[ask.text, ask.provider] = Job(ask)
        self.rows = [unique[ask.text, ask.provider] for ask in asks]
        self.jobs = list(unique.values())
        self.archive_name = archive_name
        self.comparing = comparing  # its answers are only looked at, so nothing cites them
        self.finished = False
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def snapshots(self) -> list[Snapshot]:
        return [job.snapshot for job in self.rows if job.snapshot]
