"""When a provider or a host may be asked again."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Mapping
from datetime import UTC

from webmagic.broker.runtime.context import Context
from webmagic.errors import Code, WebError
from webmagic.net.request_context import check_interrupt
from webmagic.providers.provider import Provider
from webmagic.storage.cooldowns import Cooldown, Cooldowns, scope_name
from webmagic.text import duration
from webmagic.text.dates import http_time
from webmagic.text.option_names import spell

_HOUR = 3600
_DAY = 24 * _HOUR
_LONGEST_COOLDOWN = _DAY
_UNREACHABLE_COOLDOWN, _LONGEST_UNREACHABLE_COOLDOWN = 60, 600
# The user can end these, by adding credit or fixing the network. A rate limit is the service's.
USER_CAN_FIX = (Code.QUOTA_EXCEEDED, Code.UNREACHABLE)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Read `Retry-After`, which is a number of seconds or an HTTP date."""
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    if moment := value and http_time(value):
        return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None


class CoolingDown(WebError):
    """A failure that is an earlier one's consequence, and so starts no new cooldown."""


def _next_step(cooldown: Cooldown) -> str:
    if cooldown.code in USER_CAN_FIX:
        return f"Wait, name another provider, or ask it now with {spell('refresh', True)}."
    return "Wait, or name another provider."


class RateLimiter:
    """The limits on one provider's endpoint, or on one site: requests at once, the interval
    between them, and the cooldown after a refusal.

    It is made for one attempt. Its state is in the home, and in the `Cooldowns` that it is given.
    """

    def __init__(
        self, context: Context, provider: Provider, where: str, cooldowns: Cooldowns, *scope: object
    ) -> None:
        self._context = context
        self._provider = provider
        self._cooldowns = cooldowns
        self._interval_scope = scope_name(provider.name, where)
        self._scope = scope_name(provider.name, where, *scope)

    @classmethod
    def for_provider(
        cls, context: Context, provider: Provider, endpoint: str, key: str | None
    ) -> RateLimiter:
        # Changing the key or the proxy resets the cooldown.
        route = context.proxies.route_to(endpoint)
        return cls(context, provider, endpoint, context.store.cooldowns, key, *route)

    @classmethod
    def for_host(cls, context: Context, provider: Provider, host: str) -> RateLimiter:
        return cls(context, provider, host, context.host_cooldowns)

    @contextlib.contextmanager
    def slot(self) -> Iterator[None]:
        """Be one of the requests in flight, from any batch of this process."""
        home, limit = self._context.home, self._provider.concurrency
        with home.slots.hold(self._interval_scope, limit, self._context.stop):
            yield

    def cooldown(self) -> Cooldown | None:
        last = self._cooldowns.last(self._scope)
        return last if last and last.seconds_left else None

    def last_failure(self) -> str | None:
        """Return the code of the latest refusal, unless a request has succeeded since."""
        last = self._cooldowns.last(self._scope)
        return last.code if last else None

    def was_unreachable(self) -> bool:
        """Say whether the latest try, within a day, could not connect."""
        last = self._cooldowns.last(self._scope)
        return bool(last and last.code == Code.UNREACHABLE and time.time() - last.since < _DAY)

    def wait_for_turn(self, longest_wait: float = 0, interval: float | None = None) -> None:
        """Return when a request may start. Raises for a cooldown that is too long to wait out."""
        interval = self._provider.pace() if interval is None else interval
        while True:
            if cooldown := self.cooldown():
                wait, length = cooldown.seconds_left, cooldown.until - cooldown.since
                # A batch does not wait again and again for one that refuses every time.
                if wait > longest_wait or cooldown.consecutive_failures * length > 2 * longest_wait:
                    cause = f"cooling down for {duration(wait)} more, after {cooldown.cause}"
                    raise CoolingDown(cooldown.code, cause, _next_step(cooldown))
            elif not (wait := self._claim_turn(interval)):
                return
            check_interrupt(self._context.stop, wait)

    def succeeded(self) -> None:
        """End the backoff. A wait that the service asked for meanwhile is still kept."""
        last = self._cooldowns.last(self._scope)
        if last and not last.seconds_left:
            self._cooldowns.forget(self._scope)
        elif last and last.consecutive_failures:
            self._begin(last._replace(consecutive_failures=0))

    def forgive(self) -> None:
        """End a cooldown from before this batch, if its cause is one that the user can fix."""
        last = self.cooldown()
        if last and last.since < self._context.started and last.code in USER_CAN_FIX:
            self._cooldowns.forget(self._scope)

    def failed(self, code: str, asked_for: float | None) -> None:
        """Start the cooldown that the service asked for, or else back off as the cause demands."""
        last = self._cooldowns.last(self._scope)
        # Requests that were in flight together fail together, which counts once.
        failures = 0 if last is None else last.consecutive_failures + (not last.seconds_left)
        seconds = self._backoff(code, failures) if asked_for is None else asked_for
        left = last.seconds_left if last else 0
        # A refused key starts no wait, but is noted, so that the panel does not call it ready.
        if seconds > left or (code == Code.UNAUTHORIZED and not left):
            now = time.time()
            self._begin(Cooldown(now, now + min(seconds, _LONGEST_COOLDOWN), code, failures))

    def _begin(self, cooldown: Cooldown) -> None:
        try:
            self._cooldowns.begin(self._scope, cooldown)
        except WebError as unwritable:
            self._context.warn(f"A provider's cooldown could not be saved. {unwritable}")

    def _backoff(self, code: str, failures: int) -> float:
        factor: int = 2 ** min(failures, 12)
        if code == Code.RATE_LIMITED:
            return min(self._provider.rest_seconds * factor, _HOUR)
        if code == Code.UNREACHABLE:
            return min(_UNREACHABLE_COOLDOWN * factor, _LONGEST_UNREACHABLE_COOLDOWN)
        return _HOUR if code == Code.QUOTA_EXCEEDED else 0

    def _claim_turn(self, interval: float) -> float:
        if interval <= 0:
            return 0
        home, scope = self._context.home, self._interval_scope
        shared = self._context.store.cooldowns
        with home.slots.hold(f"{scope} turn", 1, self._context.stop):
            wait = home.last_turns.get(scope, -interval) + interval - time.monotonic()
            if wait <= 0 and time.monotonic() >= home.retry_shared_turns_at:
                try:
                    wait = shared.claim_turn(scope, interval)
                except OSError as error:
                    if not home.retry_shared_turns_at:
                        self._context.warn(
                            f"Cannot share rate limits through {shared.folder} ({error}), "
                            "so this kernel keeps its own."
                        )
                    home.retry_shared_turns_at = time.monotonic() + 60
            if wait <= 0:
                home.last_turns[scope] = time.monotonic()
        return max(0, wait)
