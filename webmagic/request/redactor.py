"""Replacing secrets in a stream of bytes, as whole values and however they are escaped."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus

from webmagic.text.credentials import MASK, SHORTEST_SECRET, is_long_and_opaque, is_searchable
from webmagic.text.urls import secrets_in

# A JSON string that is one whole address, as a reader reports where it was redirected.
_ADDRESS_FIELD = re.compile(rb'(?<!\\)"(https?:[^"\s]*)(?<!\\)"')
_ADDRESS = re.compile(rb'https?:[^"\s<>]*')

# A value is whole if no word or number goes on from it. An escape, as of "=", ends a word.
_WORD_BEFORE = re.compile(rb"(?:[A-Za-z0-9]|\d\.)\Z")
_ESCAPE_BEFORE = re.compile(rb"(?:%[0-9A-Fa-f]{2}|\\[nrt]|\\u00[0-9A-Fa-f]{2})\Z")
_WORD_AFTER = re.compile(rb"[A-Za-z0-9]|\.\d")
_CONTEXT_BYTES = 6


def echoable_secrets(url: str) -> set[str]:
    return set(filter(is_searchable, secrets_in(url)))


def without_signatures(body: bytes, *, in_prose: bool = False) -> bytes:
    """Redact the secrets of any signed address that a provider's reply reports.

    A page's own links are its content, so only a failed reply is searched `in_prose` too.
    """
    found = (_ADDRESS if in_prose else _ADDRESS_FIELD).findall(body)
    addresses = (address.decode("latin-1").replace("&amp;", "&") for address in found)
    secrets = {
        secret
        for address in addresses
        for secret in echoable_secrets(address.replace(r"\u0026", "&").replace(r"\/", "/"))
    }
    return Redactor(secrets).clean(body)


@lru_cache(maxsize=4096)
def spellings(secret: str) -> tuple[bytes, ...]:
    """Return the ways in which a reply may write it. Archives name them by their order here."""
    if len(secret) < SHORTEST_SECRET or secret.startswith(MASK):
        return ()
    escaped = (quote(secret, safe=""), quote(secret), quote_plus(secret), html.escape(secret))
    in_json = (json.dumps(secret)[1:-1], secret.replace("/", "\\/"))
    return tuple(one.encode(errors="replace") for one in (secret, *escaped, *in_json))


class Redactor:
    """Puts REDACTED for the `secrets`, and makes the other `replacements`.

    `found` has what it has put in so far.
    """

    def __init__(
        self, secrets: Iterable[str] = (), replacements: Mapping[bytes, bytes] | None = None
    ) -> None:
        self._replacements = dict(replacements or {})
        self._replacements |= {one: MASK.encode() for x in secrets for one in spellings(x)}
        self.found: set[bytes] = set()

    def __bool__(self) -> bool:
        return bool(self._replacements)

    def clean(self, data: bytes) -> bytes:
        return self._replaced(data, 0, len(data))[0]

    def clean_text(self, text: str) -> str:
        return self.clean(text.encode(errors="replace")).decode() if self else text

    def clean_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if not self:
            yield from chunks
            return
        overlap = max(map(len, self._replacements)) + _CONTEXT_BYTES
        held, start = b"", 0  # what lies before `start` has gone out, and is only looked back at
        for chunk in chunks:
            held += chunk
            cleaned, end = self._replaced(held, start, max(start, len(held) - overlap))
            start = min(end, _CONTEXT_BYTES)
            held = held[end - start :]
            yield cleaned
        yield self._replaced(held, start, len(held))[0]

    def is_in(self, chunks: Iterable[bytes]) -> bool:
        return any(self.found for _ in self.clean_stream(chunks)) or bool(self.found)

    def _replaced(self, data: bytes, start: int, stop: int) -> tuple[bytes, int]:
        """Replace whatever begins before `stop`. Return that part, and where it ended."""
        present = sorted((one for one in self._replacements if one in data), key=len)[::-1]
        pieces = []
        pattern = b"|".join(map(re.escape, present))
        for found in re.compile(pattern).finditer(data, start) if present else ():
            if found.start() >= stop:
                break
            if _is_whole(found):
                self.found.add(replacement := self._replacements[found[0]])
                pieces += [data[start : found.start()], replacement]
                start = found.end()
        return b"".join([*pieces, data[start:stop]]), max(start, stop)


def _is_whole(found: re.Match[bytes]) -> bool:
    before = found.string[max(found.start() - _CONTEXT_BYTES, 0) : found.start()]
    goes_on = _WORD_AFTER.match(found.string, found.end()) or (
        _WORD_BEFORE.search(before) and not _ESCAPE_BEFORE.search(before)
    )
    # No data holds a long random value by chance, whatever stands beside it.
    value = found[0].decode("latin-1")
    return not goes_on or value.startswith(MASK) or is_long_and_opaque(value)
