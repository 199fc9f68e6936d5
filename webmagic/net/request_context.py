"""Deadline, proxy and address rules for one request, plus connection state for the audit."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

from webmagic.errors import Code, WebError
from webmagic.text import duration

if TYPE_CHECKING:
    from webmagic.net.guard import Guard
    from webmagic.net.proxies import Proxies

POLL_SECONDS = 0.05  # how soon a wait notices an interrupt
MAX_REDIRECTS = 20
RAISE_MAX_BYTES = "Raise fetch.max_bytes if you want it."


class ConnectionReset(WebError):
    """The far end dropped a connection that it had accepted, so another try may well work."""


def check_interrupt(stop: threading.Event, wait: float = 0) -> None:
    """Wait, and raise as soon as the batch is interrupted."""
    if stop.wait(wait) if wait > 0 else stop.is_set():
        raise WebError(Code.ABORTED, "Interrupted.")


class RequestContext:
    """One deadline over every look-up, hop and read of a request, on one thread."""

    def __init__(
        self,
        proxies: Proxies,
        stop: threading.Event,
        timeout: float,
        *,
        guard: Guard | None = None,
        read_timeout: float | None = None,
        strict_certificates: bool = True,
    ) -> None:
        self.proxies = proxies
        self.stop = stop
        self.timeout = timeout
        self.guard = guard  # None for a provider's own address, which the user chose
        self.read_timeout = read_timeout
        self.strict_certificates = strict_certificates
        self.proxied = False
        self.proxy_secrets: list[str] = []
        self.pinned: bool | None = None if guard is None else True
        self.connected = False  # the far end was reached
        self.requests_sent = 0
        self.proxy_failed = False
        self.restart()

    def restart(self) -> None:
        self.deadline = time.monotonic() + self.timeout

    def time_left(self, quiet_since: float | None = None) -> float:
        """Return how long one may still wait, or raise if that is no time at all."""
        check_interrupt(self.stop)
        now = time.monotonic()
        left, problem, limit = self.deadline - now, "no whole answer within", self.timeout
        if self.read_timeout and quiet_since is not None:
            quiet_left = quiet_since + self.read_timeout - now
            if quiet_left < left:
                left, problem, limit = quiet_left, "silent for", self.read_timeout
        if left <= 0:
            fix = "Try again later, or raise the provider's timeout_seconds."
            raise WebError(Code.UNREACHABLE, f"{problem} {duration(limit)}", fix)
        return left
