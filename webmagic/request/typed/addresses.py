"""A URL, DOI or arXiv id as it was typed, made into a checked address."""

from __future__ import annotations

import re
from urllib.parse import quote, urlsplit

from webmagic.text.urls import MASK, ascii_host, is_web_url, secrets_in
from webmagic.works.identifiers import typed_arxiv_id, typed_doi

MAX_URL_CHARS = 32_000

_SCHEMELESS = re.compile(r"(?:[^\s/?#:@]+\.[^\s/?#:@]+|localhost|\[.+\])(?::\d+)?(?:[/?#].*)?")
_HOST = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*|[0-9a-f:.]+", re.ASCII)
# After a "?", a comma may belong to a parameter that lists addresses.
_SEVERAL = re.compile(r"\s<?https?://|^[^?]*[,;]https?://")
# Nearly every address is this plain, and needs no further parsing.
_PLAIN_URL = re.compile(
    r"https?://([a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*)(?::[1-5]?\d{3,4})?(?:[/?#][!-~]*)?"
)


def completed_url(typed: str) -> str:
    if is_web_url(typed):
        return typed
    if doi := typed_doi(typed):
        return f"https://doi.org/{quote(doi, safe='/:;()', errors='replace')}"
    if arxiv_id := typed_arxiv_id(typed):
        return f"https://arxiv.org/abs/{arxiv_id}"
    bare = typed.removeprefix("//")
    return f"https://{bare}" if _SCHEMELESS.fullmatch(bare) else typed


def checked_host(url: str) -> str:
    """Return the URL's host, or raise ValueError saying why it cannot be fetched."""
    if len(url) > MAX_URL_CHARS:
        raise ValueError(f"it is over {MAX_URL_CHARS:,} characters")
    if url.count("://") > 1 and _SEVERAL.search(url):
        raise ValueError("it looks like several addresses")
    if plain := _PLAIN_URL.fullmatch(url):
        return plain[1]
    if not is_web_url(url):
        raise ValueError("it is not an http(s) address")
    if not url.isprintable():
        raise ValueError("it holds a tab, a control code or an invisible character")
    try:
        parts = urlsplit(url)
        host, port = ascii_host(parts.hostname or ""), parts.port
    except ValueError:
        raise ValueError("its host or port is malformed") from None
    if "@" in parts.netloc:
        raise ValueError("it holds a user name or password")
    if not _HOST.fullmatch(host) or port == 0:
        raise ValueError("its host or port is malformed")
    return host


def has_masked_secret(url: str) -> bool:
    return MASK in url and MASK in secrets_in(url)
