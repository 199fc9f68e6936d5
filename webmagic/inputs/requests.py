"""Requests as the user gave them, checked for syntax alone."""

from __future__ import annotations

import contextlib
import hashlib
import operator
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit

from webmagic.errors import Code, WebError
from webmagic.inputs.pasted_lists import addresses_in, queries_in
from webmagic.inputs.regions import parse_region
from webmagic.model import MAX_LIMIT, Since
from webmagic.providers.registry import split_names
from webmagic.text import one_line, strip_controls
from webmagic.urls import MASK, ascii_host, bare_domain, is_web_url, mask, secrets_in

MAX_QUERY_CHARS = 10_000
MAX_URL_CHARS = 32_000
PERIOD_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}

_DOI = re.compile(r"(?:doi:\s*)?(10\.\d{4,9}(?:\.\d+)*/\S+)", re.IGNORECASE)
_ARXIV = re.compile(r"arxiv:\s*((?:\d{4}\.\d{4,5}|[a-z.-]+/\d{7})(?:v\d+)?)", re.IGNORECASE)
_SCHEMELESS = re.compile(r"(?:[^\s/?#:@]+\.[^\s/?#:@]+|localhost|\[.+\])(?::\d+)?(?:[/?#].*)?")
_HOST = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*|[0-9a-f:.]+", re.ASCII)
# After a "?", a comma may belong to a parameter that lists addresses.
_SEVERAL = re.compile(r"\s<?https?://|^[^?]*[,;]https?://")
# Nearly every address is this plain, and needs no further parsing.
_PLAIN_URL = re.compile(
    r"https?://([a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*)(?::[1-5]?\d{3,4})?(?:[/?#][!-~]*)?"
)


class UserRequest:
    """One query or URL with the options that were given, and none from the settings."""

    __slots__ = ("host", "kind", "options", "problem", "provider", "shown", "text")

    def __init__(
        self,
        kind: str,
        text: str,
        provider: str | None,
        options: Mapping[str, Any],
        host: str = "",
        problem: WebError | None = None,
    ) -> None:
        self.kind = kind
        self.text = text  # a URL may hold a secret: store and print `shown`
        self.shown = mask(text) if kind == "fetch" else text
        self.provider = provider
        self.options = options
        self.host = host
        self.problem = problem  # why the URL is malformed; in a batch, it gets a failed row

    @property
    def request(self) -> dict[str, Any]:
        """The archive's key."""
        request = {"kind": self.kind, "query" if self.kind == "search" else "url": self.shown}
        if self.provider:
            request["provider"] = self.provider
        return request | dict(self.options)

    def credential(self) -> str | None:
        """Fingerprint a signed URL, slowly enough that a short secret resists guessing.

        Two that differ only in their secrets may well give different content.
        """
        if self.text == self.shown or self.problem:
            return None
        salt = self.shown.encode()
        return hashlib.scrypt(self.text.encode(), salt=salt, n=2**12, r=8, p=1, dklen=12).hex()


def search_asks(
    queries: Any,
    *,
    provider: Any = None,
    limit: Any = None,
    sites: Any = (),
    exclude: Any = (),
    since: Any = None,
    region: Any = None,
) -> list[UserRequest]:
    given = {
        "limit": None if limit is None else _limit(limit),
        "sites": _domains(sites, "--site"),
        "exclude": _domains(exclude, "--exclude"),
        "since": None if since is None else str(parse_since(since)),
        "region": None if region is None else str(parse_region(region)),
    }
    options = {name: value for name, value in given.items() if value}
    texts = [_query(text) for text in queries_in(queries)]
    if not texts:
        cause = "The query is empty."
        raise WebError(Code.INVALID_INPUT, cause, "Give some words: %web_search heat pump cost")
    providers = _providers(provider)
    return [UserRequest("search", text, name, options) for text in texts for name in providers]


def fetch_asks(urls: Any, *, provider: Any = None, at: Any = None) -> list[UserRequest]:
    name, *others = _providers(provider)
    if others:
        raise WebError(Code.INVALID_INPUT, "A fetch uses one provider.", "Name just one.")
    options = (
        {} if at is None else {"at": _day(at, "--at", "a date such as 2020-06-30").isoformat()}
    )
    asks = [_fetch_ask(typed, name, options) for typed in addresses_in(urls)]
    if not asks and isinstance(urls, str):
        raise WebError(Code.INVALID_INPUT, "No URL was given.", "Try %web_fetch example.org")
    return asks


def _fetch_ask(typed: str, provider: str | None, options: Mapping[str, Any]) -> UserRequest:
    url = _completed(typed)
    try:
        return UserRequest("fetch", url, provider, options, _host(url))
    except ValueError as error:
        cause = f"{one_line(mask(url[:MAX_URL_CHARS]), 120)} cannot be fetched: {error}."
        fix = "Give an http(s) address, a DOI or an arXiv: id, one to a line."
        problem = WebError(Code.INVALID_URL, cause, fix)
        return UserRequest(
            "fetch", strip_controls(url[:MAX_URL_CHARS]), provider, options, problem=problem
        )


def _completed(typed: str) -> str:
    if is_web_url(typed):
        return typed
    if doi := _DOI.fullmatch(typed):
        return f"https://doi.org/{quote(doi[1], safe='/:;()', errors='replace')}"
    if arxiv := _ARXIV.fullmatch(typed):
        return f"https://arxiv.org/abs/{arxiv[1]}"
    bare = typed.removeprefix("//")
    return f"https://{bare}" if _SCHEMELESS.fullmatch(bare) else typed


def _host(url: str) -> str:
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


def _query(text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        cause = f"A query has {len(text):,} characters, and the limit is {MAX_QUERY_CHARS:,}."
        raise WebError(Code.INVALID_INPUT, cause, "Shorten it.")
    if not text.isprintable() and re.search("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]", text):
        cause = f"The query {one_line(text, 60)!r} holds a control code or a broken character."
        raise WebError(Code.INVALID_INPUT, cause, "Type it again, or save the list as UTF-8.")
    return text


def _providers(given: Any) -> list[str | None]:
    if given is None:
        return [None]
    names = split_names(",".join(_texts(given, "--provider")))
    if not names or ("auto" in names and len(names) > 1):
        raise _bad("--provider", given, "auto, or one or more providers' names")
    return [*names]


def _limit(given: Any) -> int:
    with contextlib.suppress(TypeError, ValueError):
        limit = int(given) if isinstance(given, str) else operator.index(given)
        if 1 <= limit <= MAX_LIMIT and not isinstance(given, bool):
            return limit
    raise _bad("--limit", given, f"a whole number from 1 to {MAX_LIMIT}")


def _domains(given: Any, flag: str) -> list[str]:
    if given is None:
        return []
    typed = ",".join(_texts(given, flag)).replace(",", " ").split()
    try:
        return sorted(set(map(bare_domain, typed)))
    except ValueError as error:
        raise WebError(Code.INVALID_INPUT, f"{flag}: {error}.", "Give the domain alone.") from None


def _texts(given: Any, flag: str) -> list[str]:
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise _bad(flag, given, "text, or a list of texts")
    return texts


def parse_since(given: Any) -> Since:
    today = datetime.now(UTC).date()
    if (period := str(given).strip().lower()) in PERIOD_DAYS:
        return Since(today - timedelta(days=PERIOD_DAYS[period]), period, today)
    expected = "day, week, month, year, or a date such as 2024-01-31"
    return Since(_day(given, "--since", expected), None, today)


def _day(given: Any, flag: str, expected: str) -> date:
    text = given.isoformat()[:10] if isinstance(given, date) else str(given).strip()
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text)
    raise _bad(flag, given, expected)


def _bad(flag: str, given: object, expected: str) -> WebError:
    cause = f"{flag} cannot be {one_line(repr(given), 60)}."
    return WebError(Code.INVALID_INPUT, cause, f"Give {expected}.")
