"""Cooldowns and request times: in memory for one batch, or on disk for every kernel on a home."""

from __future__ import annotations

import contextlib
import hashlib
import re
import time
from pathlib import Path
from typing import NamedTuple

import orjson

from webmagic.errors import Code
from webmagic.storage.atomic_files import locked, read_file, write_file

_LOCK_SECONDS = 2
_CAUSES: dict[str, str] = {
    Code.RATE_LIMITED: "a block or a rate limit",
    Code.QUOTA_EXCEEDED: "its quota ran out",
    Code.UNREACHABLE: "it could not be reached",
}


class Cooldown(NamedTuple):
    """It keeps none of the service's words, which may quote one request into others' records."""

    since: float
    until: float
    code: str
    consecutive_failures: int  # cooldowns before this one, with no success between

    @property
    def cause(self) -> str:
        return _CAUSES.get(self.code, "an error")

    @property
    def seconds_left(self) -> float:
        now = time.time()
        # One that began in the future was set by a wrong clock.
        return 0 if self.since > now + 300 else max(0, self.until - now)


def scope_name(provider: str, *parts: object) -> str:
    """Name a file for a provider and whatever else its limit depends on."""
    digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9-]', '_', provider)}-{digest}"


class Cooldowns:
    """The latest cooldown of each scope, in memory."""

    def __init__(self) -> None:
        self._latest: dict[str, Cooldown] = {}

    def last(self, scope: str) -> Cooldown | None:
        """Return the latest cooldown, even one that is over."""
        return self._latest.get(scope)

    def begin(self, scope: str, cooldown: Cooldown) -> None:
        self._latest[scope] = cooldown

    def forget(self, scope: str) -> None:
        self._latest.pop(scope, None)


class SharedCooldowns(Cooldowns):
    """The same in files, so that every kernel on one home keeps to them together."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def last(self, scope: str) -> Cooldown | None:
        with contextlib.suppress(OSError, ValueError, TypeError):
            if content := read_file(self.folder / f"{scope}.rest"):
                since, until, code, failures = orjson.loads(content)
                return Cooldown(float(since), float(until), str(code), int(failures))
        return None

    def begin(self, scope: str, cooldown: Cooldown) -> None:
        write_file(self.folder / f"{scope}.rest", orjson.dumps(tuple(cooldown)), durable=False)

    def forget(self, scope: str) -> None:
        with contextlib.suppress(OSError):
            (self.folder / f"{scope}.rest").unlink()

    def claim_turn(self, scope: str, interval: float) -> float:
        """Take the next turn and return 0, or return how long until it comes.

        Nothing is reserved ahead, so an interrupted kernel holds nobody up. Raises OSError.
        """
        path = self.folder / f"{scope}.pace"
        with locked(path, _LOCK_SECONDS):
            try:
                wait = float(read_file(path) or 0) + interval - time.time()
            except ValueError:
                wait = 0
            if 0 < wait < interval + 60:
                return wait
            path.write_bytes(repr(time.time()).encode())
        return 0
