"""Read values from a vendor's JSON. An odd optional field is missing; a needed one raises."""

from __future__ import annotations

from typing import Any, TypeVar

from webmagic.model import Reply
from webmagic.text import string

T = TypeVar("T")


def needed(value: object, kind: type[T]) -> T:
    """Insist on a type: `{}` or `""` in place of a list must not read as "no results"."""
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, got {type(value).__name__}")
    return value


def envelope(reply: Reply) -> Any:
    """Return a reply's JSON, or None: an error may come from a gateway, in any format."""
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object, *keys: str) -> list[str]:
    """Return the text of each item of a list that has any, found under `keys` if they are given."""
    return [text for item in items(value) if (text := string(dig(item, *keys)))]


def integer(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None
