"""Naming an option in a message as the user would type it: as a flag, or as a Python argument."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

_SHORTER_FLAGS = {"sites": "site", "only_for": "for", "params": "param", "headers": "header"}

_uses_flags = ContextVar("uses_flags", default=False)


@contextlib.contextmanager
def using_flags() -> Iterator[None]:
    """Mark the calls in this block as coming from a magic or the command."""
    token = _uses_flags.set(True)
    try:
        yield
    finally:
        _uses_flags.reset(token)


def flag_for(argument: str) -> str:
    return "--" + _SHORTER_FLAGS.get(argument, argument).replace("_", "-")


def spell(argument: str, value: str | bool | None = None) -> str:
    """Return `--provider exa` to a magic's user, and `provider="exa"` to a Python caller."""
    if _uses_flags.get():
        return flag_for(argument) + (f" {value}" if isinstance(value, str) else "")
    if value is None:
        return argument
    return f'{argument}="{value}"' if isinstance(value, str) else f"{argument}={value}"
