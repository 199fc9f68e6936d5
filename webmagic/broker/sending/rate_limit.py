"""When a provider or a host may be asked again."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Mapping

from webmagic.broker.runtime.context import Context
from webmagic.errors import Code, WebError
from webmagic.net.request_context import RequestContext, check_interrupt
from webmagic.providers.base import Provider
from webmagic.storage.cooldowns import Cooldown, scope_name
from webmagic.text import duration

_HOUR = 3600
_UNREACHABLE_REST, _LONGEST_UNREACHABLE_REST = 60, 600
_WORTH_WAITING = 5  # seconds of rest, when there is no other provider to turn to
_LONGEST_HOST_WAIT = 60
_SLOWED_HOST_INTERVAL = 1.0


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Read `Retry-After`, which is a number of seconds or an HTTP date."""
    if not (value := headers.get("retry-after", "").strip()):
        return None
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    from email.utils import mktime_tz, parsedate_tz

    with contextlib.suppress(ValueError, OverflowError):
        if parsed := parsedate_tz(value):
            return max(0, mktime_tz(parsed) - time.time())
    return None


class Resting(WebError):
    """A failure that is an earlier one's consequence, and so starts no new rest."""


class RateLimiter:
    """The pace and the rest of one provider at one endpoint."""

    def __init__(self, context: Context, provider: Provider, endpoint: str, key: str | None):
        self._context = context
        self._cooldowns = context.store.cooldowns
        self._provider = provider
        self._turns = scope_name(provider.name, endpoint)
        # A new key or another way out deserves a new try.
        self._scope = scope_name(provider.name, endpoint, key, context.settings["proxy.mode"])

    def rest(self) -> Cooldown | None:
        rest = self._cooldowns.last(self._scope)
        return rest if rest and rest.seconds_left else None

    def wait_for_turn(self, *, wait_for_cooldown: bool) -> None:
        """Return when a request may start. Raises if the provider is resting."""
        while True:
            if rest := self.rest():
                if not (wait_for_cooldown and rest.seconds_left <= _WORTH_WAITING):
                    cause = f"resting for {duration(rest.seconds_left)} more, after {rest.cause}"
                    raise Resting(rest.code, cause, "Wait, or name another provider.")
                wait = rest.seconds_left
            elif not (wait := self._claim_turn()):
                return
            check_interrupt(self._context.stop, wait)

    def succeeded(self) -> None:
        rest = self._cooldowns.last(self._scope)
        if rest and not rest.seconds_left:
            self._cooldowns.forget(self._scope)

    def failed(
        self, error: WebError, told: float | None, request_context: RequestContext, *, page: bool
    ) -> None:
        """Start a rest if the failure calls for one. `told` is the reply's Retry-After."""
        if isinstance(error, Resting) or request_context.proxy_failed or error.rest == 0:
            return
        last = self._cooldowns.last(self._scope)
        # Requests that were in flight together fail together, which is one strike.
        consecutive_failures = (
            0 if last is None else last.consecutive_failures + (not last.seconds_left)
        )
        backoff = 2 ** min(consecutive_failures, 12)
        seconds = error.rest if told is None else told
        if seconds is None:
            if error.code == Code.RATE_LIMITED:
                seconds = min(self._provider.rest_seconds * backoff, _HOUR)
            elif error.code == Code.QUOTA_EXCEEDED:
                seconds = _HOUR
            # A reader that we did reach may be slow for this one page only.
            elif error.code == Code.UNREACHABLE and not (page and request_context.connected):
                seconds = min(_UNREACHABLE_REST * backoff, _LONGEST_UNREACHABLE_REST)
        if seconds and seconds > (last.seconds_left if last else 0):
            try:
                self._cooldowns.begin(self._scope, seconds, error.code, consecutive_failures)
            except WebError as unwritable:
                self._context.warn(f"A provider's rest could not be saved. {unwritable}")

    def _claim_turn(self) -> float:
        if (interval := self._provider.pace()) <= 0:
            return 0
        home = self._context.home
        with home.slots.hold(self._turns, 1, self._context.stop):
            wait = home.last_turns.get(self._turns, -interval) + interval - time.monotonic()
            if wait <= 0 and time.monotonic() >= home.shared_pace_back_at:
                try:
                    wait = self._cooldowns.claim_turn(self._turns, interval)
                except OSError as error:
                    if not home.shared_pace_back_at:
                        self._context.warn(
                            f"Cannot share rate limits through {self._cooldowns.folder} ({error}), "
                            "so this kernel keeps its own."
                        )
                    home.shared_pace_back_at = time.monotonic() + 60
            if wait <= 0:
                home.last_turns[self._turns] = time.monotonic()
        return max(0, wait)


class Brakes:
    """Slows the rest of a batch for each host that has asked for it."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._next_turn: dict[str, float] = {}
        self._lock = threading.Lock()

    def notice(self, host: str, status: int, headers: Mapping[str, str]) -> None:
        told = retry_after(headers) if status >= 400 else None
        if told is not None or status == 429:
            turn = time.monotonic() + (2 * _SLOWED_HOST_INTERVAL if told is None else told)
            with self._lock:
                self._next_turn[host] = max(turn, self._next_turn.get(host, 0))

    def wait(self, host: str) -> None:
        while host in self._next_turn:
            with self._lock:
                wait = self._next_turn[host] - time.monotonic()
                if wait <= 0:
                    self._next_turn[host] = time.monotonic() + _SLOWED_HOST_INTERVAL
                    return
            if wait > _LONGEST_HOST_WAIT:
                cause = f"{host} asked us to wait {duration(min(wait, 1e9))}"
                raise WebError(Code.RATE_LIMITED, cause, "Run the cell again after that.")
            check_interrupt(self._stop, wait)
