"""Replacing secrets in a stream of bytes, as whole values and however they are escaped."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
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
_FEW_VALUES = 50  # searching for each of so many is quicker than looking up every word
_ESCAPE_OR_WORD = re.compile(rb"%[0-9A-Fa-f]{2}|\\[nrt]|\\u00[0-9A-Fa-f]{2}|[A-Za-z0-9]+")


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


class _Occurrence(NamedTuple):
    start: int
    value: bytes
    replacement: bytes


class ValueIndex:
    """Values and their replacements, filed by a word of each. Threads share it.

    Sign-ins may grant thousands, and searching for each in turn would be far too slow.
    """

    def __init__(self) -> None:
        self.longest = 0
        self._by_word: dict[bytes, list[_Occurrence]] = {}  # each starts relative to its word

    def add(self, value: bytes, replacement: bytes) -> None:
        if word := max(_ESCAPE_OR_WORD.finditer(value), key=lambda x: len(x[0]), default=None):
            entry = _Occurrence(-word.start(), value, replacement)
            if entry not in (filed := self._by_word.setdefault(word[0], [])):
                self.longest = max(self.longest, len(value))
                filed.append(entry)

    def find_in(self, data: bytes) -> Iterator[_Occurrence]:
        if len(self._by_word) <= _FEW_VALUES:
            for entry in chain.from_iterable(list(self._by_word.values())):
                yield from _occurrences(data, entry.value, entry.replacement)
            return
        for word in _ESCAPE_OR_WORD.finditer(data):
            for entry in self._by_word.get(word[0], ()):
                start = word.start() + entry.start
                if start >= 0 and data.startswith(entry.value, start):
                    yield entry._replace(start=start)


class Redactor:
    """Puts REDACTED for the `secrets`, and makes the other `replacements`, then the `indexed` ones.

    `found` has what it has put in so far.
    """

    def __init__(
        self,
        secrets: Iterable[str] = (),
        replacements: Mapping[bytes, bytes] | None = None,
        indexed: ValueIndex | None = None,
    ) -> None:
        self._replacements = dict(replacements or {})
        self._replacements |= {one: MASK.encode() for x in secrets for one in spellings(x)}
        self._indexed = indexed or ValueIndex()
        self.found: set[bytes] = set()

    def __bool__(self) -> bool:
        return bool(self._replacements or self._indexed.longest)

    def clean(self, data: bytes) -> bytes:
        return self._replaced(data, 0, len(data))[0]

    def clean_text(self, text: str) -> str:
        return self.clean(text.encode(errors="replace")).decode() if self else text

    def clean_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if not self:
            yield from chunks
            return
        overlap = max([self._indexed.longest, *map(len, self._replacements)]) + _CONTEXT_BYTES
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
        pieces = []
        own = (_occurrences(data, *pair) for pair in self._replacements.items())
        occurrences = chain(*own, self._indexed.find_in(data))
        for one in sorted(occurrences, key=lambda one: (one.start, -len(one.value))):
            if start <= one.start < stop and _is_whole(data, one):
                self.found.add(one.replacement)
                pieces += [data[start : one.start], one.replacement]
                start = one.start + len(one.value)
        return b"".join([*pieces, data[start:stop]]), max(start, stop)


def _occurrences(data: bytes, value: bytes, replacement: bytes) -> Iterator[_Occurrence]:
    start = -1
    while (start := data.find(value, start + 1)) >= 0:
        yield _Occurrence(start, value, replacement)


def _is_whole(data: bytes, found: _Occurrence) -> bool:
    before = data[max(found.start - _CONTEXT_BYTES, 0) : found.start]
    goes_on = _WORD_AFTER.match(data, found.start + len(found.value)) or (
        _WORD_BEFORE.search(before) and not _ESCAPE_BEFORE.search(before)
    )
    # No data holds a long random value by chance, whatever stands beside it.
    value = found.value.decode("latin-1")
    return not goes_on or value.startswith(MASK) or is_long_and_opaque(value)
