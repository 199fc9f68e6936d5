"""Taking our own secrets out of a reply that echoes them."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from webmagic.text.credentials import MASK, SHORTEST_SECRET, is_searchable
from webmagic.text.urls import secrets_in

# A JSON string that is one whole address, as a reader reports where it was redirected.
_ADDRESS_FIELD = re.compile(rb'(?<!\\)"(https?:[^"\s]*)(?<!\\)"')
_ADDRESS = re.compile(rb'https?:[^"\s<>]*')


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


class Redactor:
    """Replaces the given secrets, in their usual encodings, and remembers whether it met one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {
            spelling.encode()
            for secret in secrets
            if len(secret) >= SHORTEST_SECRET and secret != MASK
            for spelling in (
                secret,
                quote(secret, safe=""),
                quote(secret),
                quote_plus(secret),
                html.escape(secret),
                json.dumps(secret)[1:-1],
                secret.replace("/", "\\/"),
            )
        }
        self._needles = sorted(spellings, key=len, reverse=True)
        self.found = False

    def clean(self, data: bytes) -> bytes:
        for needle in self._needles:
            if needle in data:
                self.found = True
                data = data.replace(needle, MASK.encode())
        return data

    def clean_text(self, text: str) -> str:
        return self.clean(text.encode(errors="replace")).decode() if self._needles else text

    def clean_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if not self._needles:
            yield from chunks
            return
        held, overlap = b"", len(self._needles[0])
        for chunk in chunks:
            data = self.clean(held + chunk)
            held = data[-overlap:]
            yield data[:-overlap]
        yield held
