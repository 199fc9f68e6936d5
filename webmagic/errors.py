"""The one exception that webmagic raises, and its stable codes."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, ParamSpec, TypeVar

from webmagic.text import message_line

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Code(StrEnum):
    INVALID_INPUT = "INVALID_INPUT"
    INVALID_URL = "WEB_INVALID_URL"
    BLOCKED_URL = "WEB_BLOCKED_URL"
    PERMISSION_DENIED = "WEB_PERMISSION_DENIED"
    TOO_LARGE = "WEB_TOO_LARGE"
    ABORTED = "WEB_ABORTED"
    NOT_RECORDED = "WEB_NOT_RECORDED"
    PIN_CONFLICT = "WEB_PIN_CONFLICT"
    STORE_DAMAGED = "WEB_STORE_DAMAGED"
    STORE_UNWRITABLE = "WEB_STORE_UNWRITABLE"
    INTERNAL = "WEB_INTERNAL_ERROR"
    UNAUTHORIZED = "WEB_PROVIDER_UNAUTHORIZED"
    QUOTA_EXCEEDED = "WEB_PROVIDER_QUOTA_EXCEEDED"
    RATE_LIMITED = "WEB_PROVIDER_RATE_LIMITED"
    BAD_REQUEST = "WEB_PROVIDER_BAD_REQUEST"
    UPSTREAM = "WEB_PROVIDER_UPSTREAM"
    UNREACHABLE = "WEB_PROVIDER_UNREACHABLE"
    EMPTY = "WEB_PROVIDER_EMPTY"
    CREDENTIAL_MISSING = "WEB_PROVIDER_CREDENTIAL_MISSING"


class Attempt(NamedTuple):
    """One try at answering a request, as the audit keeps it."""

    provider: str
    outcome: str  # "ok", "cached", "replayed", "skipped", or an error code
    detail: str = ""
    tier: str = ""
    endpoint: str = ""
    seconds: float = 0.0
    proxy_mode: str = ""
    proxied: bool = False
    pinned: bool | None = None  # whether every hop went to an address that we checked
    reply_hash: str | None = None  # of the redacted reply, when the attempt failed on one
    sent: int | None = None  # how many HTTP requests left; older audits do not say


class WebError(Exception):
    """A failure with a stable `code`, its cause, the next step, and every attempt made.

    `cooldown` is the pause that the provider asked for, in seconds; 0 says that the failure
    concerns this request alone, and None leaves the choice to the broker.
    """

    def __init__(
        self,
        code: str,
        cause: str,
        fix: str = "",
        *,
        attempts: Sequence[Attempt] = (),
        cooldown: float | None = None,
    ) -> None:
        self.code = str(code)
        self.cause = message_line(cause)
        self.fix = message_line(fix)
        self.attempts = list(attempts)
        self.cooldown = cooldown
        super().__init__(f"{self.cause} {self.fix}".strip())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.cause, self.fix), self.__dict__

    def lines(self) -> list[str]:
        return [f"{self.code}: {self.cause}", *filter(None, [self.fix])]

    def _render_traceback_(self) -> list[str]:
        # IPython prints this instead of frames, whose locals could hold a key.
        # One item, since `%xmode Plain` and `Minimal` put nothing between several.
        return ["\n".join(self.lines())]


class Interrupted(KeyboardInterrupt):
    """An interrupt that says what was kept, in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"{Code.ABORTED}: {self}"]


class WebWarning(UserWarning):
    """Something went wrong that did not stop the call. The result may lack what it names."""


def hide_traceback(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Raise a WebError afresh, without the frames and causes whose locals may hold a secret."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return function(*args, **kwargs)
        except WebError as error:
            bare = WebError(error.code, error.cause, error.fix, attempts=error.attempts)
        del args, kwargs
        raise bare

    return call


def warn(message: str) -> None:
    # Attributed to the package, not to a line of it: a path and source line would only be noise.
    warnings.warn_explicit(message_line(message), WebWarning, "webmagic", 0, module="webmagic")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return "Did you mean …? " for a near miss, and otherwise nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), n=1)
    return f"Did you mean {close[0]}? " if close else ""
