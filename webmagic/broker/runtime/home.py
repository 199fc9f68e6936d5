"""What lasts from one call to the next: a home's files, and this process's connections."""

from __future__ import annotations

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from webmagic.config.folders import Folders
from webmagic.config.keys import KnownSecrets
from webmagic.config.settings import SettingsFiles
from webmagic.config.vault import Vault
from webmagic.net.request_context import POLL_SECONDS, check_interrupt
from webmagic.providers import registry
from webmagic.request.dummies import issued_in
from webmagic.request.identity import Rules
from webmagic.storage.archive import Archive
from webmagic.storage.store import Store

if TYPE_CHECKING:
    from protego import Protego

    from webmagic.net.client import Client

Work = TypeVar("Work")


class Home:
    """One for each `Web` in each process, shared by every batch and thread."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.settings_files = SettingsFiles(folders.config, registry)
        self.vault = Vault(folders)
        self.known_secrets = KnownSecrets(self.vault)
        self.store = Store(folders.store)
        self.slots = KeyedSemaphore()
        self.single_flight = SingleFlight()
        # What the user allowed for this kernel, each with the revision of its rules at the time.
        self.granted: dict[str, object] = {}
        self.robots_files: dict[str, RobotsFile] = {}  # by origin
        self.last_turns: dict[str, float] = {}  # when each rate limit last let a request start
        self.retry_shared_turns_at = 0.0  # when to try their files again, once those have failed

    def rules(self, archive: Archive | None) -> Rules:
        """Return what a request's identity depends on, as things stand."""
        if archive is None:
            return Rules(self.known_secrets(), (), issued_in[os.fspath(self.store.root)])
        return Rules(self.known_secrets(), archive.ignored, issued_in[archive.location])

    @cached_property
    def client(self) -> Client:
        # Cache hits and replays never pay for importing httpx.
        from webmagic.net.client import Client

        return Client()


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
        self._leaders: dict[Hashable, tuple[Any, threading.Event]] = {}

    def share(
        self,
        key: Hashable,
        work: Work,
        stop: threading.Event,
        lead: Callable[[Work], None],
        follow: Callable[[Work, Work], bool],
    ) -> None:
        """`follow` is given this work and a finished leader's, and says whether that will do."""
        mine = (work, threading.Event())
        while (in_flight := self._leaders.setdefault(key, mine)) is not mine:
            leader, finished = in_flight
            while not finished.wait(POLL_SECONDS):
                check_interrupt(stop)
            if follow(work, leader):
                return
        try:
            lead(work)
        finally:
            del self._leaders[key]
            mine[1].set()


class RobotsFile(NamedTuple):
    """One origin's answer to a request for its robots.txt."""

    status: int
    body_hash: str
    rules: Protego
    received: float

    @property
    def is_unavailable(self) -> bool:
        """The RFC then forbids everything. Any other 4xx means that there are no rules."""
        return self.status >= 500 or self.status == 429
