"""Content hashes: making them, and reading them as people type them."""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import BinaryIO

PREFIX = "sha256:"
HASH = re.compile(r"sha256:[0-9a-f]{64}")
# The two ways in which a hash is written: ours, and the hash URI.
SCHEME = "(?:sha256:|hash://sha256/)"
CUT_SHORT = r"(?:…|\.\.\.)?"  # as a table shows it

_TYPED = re.compile(rf"{SCHEME}?([0-9a-f]{{4,64}}){CUT_SHORT}")
_CHUNK = 256 * 1024


def hash_of(data: bytes) -> str:
    return PREFIX + hashlib.sha256(data).hexdigest()


def hash_of_file(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    for chunk in chunks_of(file):
        digest.update(chunk)
    return PREFIX + digest.hexdigest()


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK), b"")


def is_hash(value: object) -> bool:
    return isinstance(value, str) and HASH.fullmatch(value) is not None


def starting_with(prefix: str, ordered: list[str]) -> list[str]:
    """Return the hashes of a sorted list that a typed prefix might mean."""
    # "~" sorts after every hex digit.
    return ordered[bisect_left(ordered, prefix) : bisect_left(ordered, prefix + "~")]


def typed_digits(typed: str) -> str | None:
    """Return the digits of a whole hash or of its start, or None if it is neither."""
    found = _TYPED.fullmatch(typed.strip().lower())
    return found[1] if found else None


def looks_like_hash(text: object) -> bool:
    """Say whether a hash is meant, though it may be mistyped."""
    return isinstance(text, str) and bool(
        text.strip().lower().startswith(PREFIX) or typed_digits(text)
    )
