"""When a request that met a passing failure is sent again."""

from __future__ import annotations

import random
import threading

from webmagic.model import Request
from webmagic.net.request_context import check_interrupt

BUSY_STATUSES = (429, 502, 503, 504)
MAX_RETRIES = 2
LONGEST_RETRY_AFTER = 60  # seconds; a service that asks for more is not waited for
FIRST_BACKOFF = 0.5  # seconds; it doubles


class Retries:
    """The retries that are left to one request. A POST that may have had effect has none."""

    def __init__(self, request: Request, stop: threading.Event) -> None:
        self._allowed = MAX_RETRIES if request.method == "GET" or request.only_reads else 0
        self._stop = stop
        self._made = 0

    def wait_for_next(self, retry_after: float | None = None) -> bool:
        """Wait until the request may go again, or return False at once if it may not."""
        if self._made >= self._allowed or (retry_after or 0) > LONGEST_RETRY_AFTER:
            return False
        # The jitter keeps requests that failed together from coming back together.
        backoff = FIRST_BACKOFF * 2**self._made * (1 + _jitter.random() / 2)
        self._made += 1
        check_interrupt(self._stop, backoff if retry_after is None else retry_after)
        return True


_jitter = random.Random()  # not the module's own, which the user's analysis may have seeded
