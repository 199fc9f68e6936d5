"""How the threads of one process share hosts, and requests that are already under way."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator

from webmagic.broker.runtime.job import Job
from webmagic.errors import Code
from webmagic.net.request_context import POLL_SECONDS, check_interrupt


class KeyedSemaphore:
    """Limits how many requests use one host or provider at once. First come, first served."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[threading.Event]] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def hold(self, name: str, limit: int, stop: threading.Event) -> Iterator[None]:
        turn = threading.Event()
        with self._lock:
            queue = self._queues.setdefault(name, deque())
            queue.append(turn)
            if len(queue) <= limit:
                turn.set()
        try:
            while not turn.wait(POLL_SECONDS):
                check_interrupt(stop)
            yield
        finally:
            with self._lock:
                queue.remove(turn)
                if len(queue) >= limit:
                    queue[limit - 1].set()
                elif not queue:
                    del self._queues[name]


class SingleFlight:
    """Lets identical requests in flight share one call."""

    def __init__(self) -> None:
        self._leaders: dict[Hashable, tuple[Job, threading.Event]] = {}

    def share(
        self, key: Hashable, job: Job, stop: threading.Event, answer: Callable[[Job], None]
    ) -> None:
        mine = (job, threading.Event())
        while (in_flight := self._leaders.setdefault(key, mine)) is not mine:
            leader, finished = in_flight
            while not finished.wait(POLL_SECONDS):
                check_interrupt(stop)
            # Someone else's interrupt or refusal at a prompt is no answer to this request.
            if leader.snapshot and not (leader.error and leader.error.code in _PERSONAL):
                job.attempts += leader.failures if leader.error else []
                job.answer(leader.snapshot, "live" if leader.error else "cached")
                return
        try:
            answer(job)
        finally:
            del self._leaders[key]
            mine[1].set()


_PERSONAL = (Code.ABORTED, Code.PERMISSION_DENIED)
