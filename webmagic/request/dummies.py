"""Dummies for what servers issue: cookies, a sign-in's tokens and a redirect's signature.

An archive holds the dummy in the value's place, and a replay hands the dummy to the program. So a
request has one identity whichever of the two it carries, and must get the real value back before
it is sent. All this lasts as long as the process, since a client's session outlives an archive.
"""

from __future__ import annotations

import dataclasses
import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.request.redactor import Redactor, spellings
from webmagic.text.credentials import (
    DUMMY,
    MASK,
    SHORTEST_SECRET,
    dummy_for,
    is_secret_name,
    looks_like_secret,
)
from webmagic.text.urls import host_of

HeaderLines = list[tuple[str, str]]
Slot = tuple[str, int]  # where a value stands in a reply: after which word, and as which in turn

LARGEST_SIGN_IN_BYTES = 1024 * 1024

# A host's name, or a run of the characters that tokens are made of, escaped or not.
_WORD = re.compile(
    r"(?P<host>(?:\\?/){2}[\w.-]+)|[\w+-](?:\.*(?:[\w~+/-]|\\/|\\u002[bf]|%[0-9a-f]{2}))*",
    re.ASCII | re.IGNORECASE,
)
_ASSIGNS = re.compile(r"""["']?\s*[:=>]\s*["']?""")
_SHORTEST_UNNAMED = 12


class Reply(NamedTuple):
    status: int
    headers: HeaderLines
    body: bytes


class Setter(NamedTuple):
    """A replayed request whose reply handed out dummies."""

    request: Request
    is_sign_in: bool
    status: int
    dummies: dict[Slot, str]


Send = Callable[[Request], Reply]


class Issued:
    """What servers issued in the replies that one archive, or one store, has taken."""

    def __init__(self) -> None:
        self.dummies: set[str] = set()  # of cookies and signatures
        self.tokens: dict[str, str] = {}  # each real one, with its dummy
        self.gave_dummies = False  # a program that is online holds some

    def for_cookie(self, name: str, value: str) -> str:
        # A token has one dummy wherever it stands, since programs copy it into headers and forms.
        is_token = DUMMY.fullmatch(value) or looks_like_secret(value)
        return self.tokens.get(value) or dummy_for(value if is_token else f"{name}={value}")

    def grant(self, token: str, dummy: str | None = None) -> str:
        dummy = self.tokens.setdefault(token, dummy or dummy_for(token))
        _real[dummy] = token
        return dummy

    def has(self, value: str) -> bool:
        return bool(DUMMY.search(self.without_tokens(value))) or dummy_for(value) in self.dummies

    def replacements(self) -> dict[bytes, bytes]:
        return spelt(list(self.tokens.items()))

    def without_tokens(self, text: str) -> str:
        return Redactor((), self.replacements()).clean_text(text) if self.tokens else text


issued_in: defaultdict[str, Issued] = defaultdict(Issued)  # by location
_real: dict[str, str] = {}  # by dummy
_setters: dict[str, list[Setter]] = {}  # by dummy, in the order in which they are sent again
_lock = threading.RLock()


def is_granted(dummy: str) -> bool:
    return dummy in _real or dummy in _setters


def spelt(values: Iterable[tuple[str, str]]) -> dict[bytes, bytes]:
    """Return each spelling of each value, with its dummy."""
    return {one: dummy.encode() for value, dummy in values for one in spellings(value)}


def with_tokens(content: bytes) -> bytes:
    """Give a sign-in's stored reply the real tokens, if this process has them."""
    text = DUMMY.sub(lambda found: _real.get(found[0], found[0]), content.decode("latin-1"))
    return text.encode("latin-1", "replace")


def tokens_in(headers: HeaderLines, body: bytes) -> Iterator[tuple[str, str]]:
    """Yield the values of a sign-in's reply that may be secret, as written and decoded."""
    for text in _texts(headers, body):
        name: re.Match[str] | None = None
        for word in _WORD.finditer(text):
            value = _decoded(word[0])
            is_named = (
                name
                and (is_secret_name(name[0]) or name[0].lower() == "session")
                and _ASSIGNS.fullmatch(text, name.end(), word.start())
            )
            if is_named:
                is_token = len(value) >= SHORTEST_SECRET and not value.isdecimal()
            else:
                is_token = len(value) >= _SHORTEST_UNNAMED and looks_like_secret(value)
            if is_token and not word["host"]:
                yield word[0], value
            name = word


def note_replayed(request: Request, is_sign_in: bool, reply: Reply, issued: Issued) -> None:
    """Remember how to get what a reply's dummies stand for."""
    dummies = {slot: one for slot, one in _values(reply).items() if DUMMY.fullmatch(one)}
    setter = Setter(request, is_sign_in, reply.status, dummies)
    issued.gave_dummies |= bool(dummies)
    carried = set(_dummies_in(request))
    with _lock:
        for dummy in set(dummies.values()) - carried:
            _setters[dummy] = [setter]
            _real.pop(dummy, None)  # which may have expired, as the program suspects
        # A sign-in may keep the session's cookie, and change what it opens.
        for dummy in carried & _setters.keys() if is_sign_in else ():
            _setters[dummy] = [*(x for x in _setters[dummy] if x.request != request), setter]
            _real.pop(dummy, None)


def redeemed(request: Request, send: Send, issued: Issued) -> Request:
    """Return the request as it may be sent, with the real value for each dummy.

    `send` repeats the request that was given one, unrecorded.
    """
    if not (dummies := _dummies_in(request)):
        return request
    with _lock:
        real = {
            dummy: _real.get(dummy) or _fetch_again(dummy, request, send, issued)
            for dummy in dummies
        }

    def restored(text: str, escape: Callable[[str], str] = str) -> str:
        return DUMMY.sub(lambda found: escape(real[found[0]]), text)

    headers = {name: restored(value) for name, value in request.headers.items()}
    content = request.content
    if content and MASK.encode() in content:
        kind = next((one for name, one in headers.items() if name.lower() == "content-type"), "")
        escape = quote if "urlencoded" in kind else _in_json if "json" in kind else str
        content = restored(content.decode("latin-1"), escape).encode("latin-1")
        headers = {
            n: str(len(content)) if n.lower() == "content-length" else v for n, v in headers.items()
        }
    url = restored(request.url, quote)
    return dataclasses.replace(request, url=url, headers=headers, content=content)


def _fetch_again(dummy: str, needing: Request, send: Send, issued: Issued) -> str:
    problem = "no request of this run was given it"
    setters = _setters.pop(dummy, [])  # while it is out, no circle of cookies can go round for ever
    try:
        for setter in setters:
            asked = (
                f"the {setter.request.method} to {host_of(setter.request.url)} that was given it"
            )
            if not (setter.is_sign_in or setter.request.method in ("GET", "HEAD")):
                problem = f"{asked} is not safe to send again"
                break
            try:
                reply = send(redeemed(setter.request, send, issued))
            except WebError as error:
                problem = f"{asked} failed when sent again ({error.cause.rstrip('.')})"
                break
            fresh = _values(reply) if reply.status == setter.status else {}
            for slot, one in setter.dummies.items():
                if slot in fresh:
                    _real[one] = fresh[slot]
                    if looks_like_secret(fresh[slot]):
                        issued.grant(fresh[slot], one)
            if reply.status != setter.status or dummy not in _real:
                problem = f"{asked} now answers otherwise (HTTP {reply.status})"
                break
        else:
            if setters:
                return _real[dummy]
    finally:
        if setters:
            _setters[dummy] = setters
    _real.pop(dummy, None)
    raise WebError(
        Code.NOT_RECORDED,
        f"A request to {host_of(needing.url)} was not sent. It carries a replayed dummy in place "
        f"of a cookie or token, and {problem}.",
        "Run the cell that got it again, under /web-refresh.",
    )


def _dummies_in(request: Request) -> list[str]:
    content = request.content or b""
    body = content.decode("latin-1") if MASK.encode() in content else ""
    return DUMMY.findall("\n".join([request.url, *request.headers.values(), body]))


def _values(reply: Reply) -> dict[Slot, str]:
    """Name each value by its place, which holds for a stored reply and a fresh one alike."""
    values = {(f"cookie {name}", 0): value for name, value, _ in cookies_set(reply.headers)}
    seen: Counter[str] = Counter()
    for text in _texts(reply.headers, reply.body):
        label = ""
        for word in _WORD.finditer(text):
            values[label, seen[label]] = value = _decoded(word[0])
            seen[label] += 1
            if value.replace("_", "").replace("-", "").isalpha() and not looks_like_secret(value):
                label = value.lower()
    return values


def cookies_set(headers: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the value and the attributes of each."""
    for header, text in headers:
        if header.lower() == "set-cookie":
            pair, mark, attributes = text.partition(";")
            name, _, value = pair.partition("=")
            yield name.strip(), value.strip(), mark + attributes


def _texts(headers: HeaderLines, body: bytes) -> Iterator[str]:
    for name, value in headers:
        if not name.lower().startswith(("content-", "set-cookie")):
            yield f"{name}: {value}"
    yield body.decode("latin-1")


def _decoded(word: str) -> str:
    return unquote(re.sub(r"\\u00", "%", word).replace("\\/", "/"))


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]
