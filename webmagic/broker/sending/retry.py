"""When a request that met a passing failure is sent again."""

from __future__ import annotations

import random
import threading

from webmagic.model import Request
from webmagic.net.request_context import check_interrupt

BUSY_STATUSES = (429, 502, 503, 504)
LONGEST_RETRY_AFTER = 60  # seconds; a service that asks for more is not waited for
FIRST_BACKOFF = 0.5  # seconds; later ones are twice as long


class Retries:
    """The retries that are left to one request. A POST that may have had effect has none."""

    def __init__(self, request: Request, stop: threading.Event, most: int = 2) -> None:
        self._left = most if request.method == "GET" or request.only_reads else 0
        self._stop = stop
        self._backoff = FIRST_BACKOFF
        self._patience: float = 2 * LONGEST_RETRY_AFTER

    def wait_for_next(self, retry_after: float | None = None) -> bool:
        """Wait until the request may go again, or return False at once if it may not."""
        if not self._left or (retry_after or 0) > min(LONGEST_RETRY_AFTER, self._patience):
            return False
        # The jitter keeps requests that failed together from coming back together.
        backoff = self._backoff * (1 + _jitter.random() / 2)
        self._backoff = 2 * FIRST_BACKOFF
        self._left -= 1
        self._patience -= retry_after or 0
        check_interrupt(self._stop, backoff if retry_after is None else retry_after)
        return True


_jitter = random.Random()  # not the module's own, which the user's analysis may have seeded
