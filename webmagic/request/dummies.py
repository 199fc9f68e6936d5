"""Dummies for what servers issue: cookies, a sign-in's tokens and a redirect's signature.

An archive holds the dummy in the value's place, and a replay hands the dummy to the program. So a
request has one identity whichever of the two it carries, and must get the real value back before
it is sent. All this lasts as long as the process, since a client's session outlives an archive.
"""

from __future__ import annotations

import dataclasses
import itertools
import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.request.redactor import Redactor, ValueIndex, spellings
from webmagic.text.credentials import (
    DUMMY,
    MASK,
    basic_credential,
    basic_pair,
    dummy_for,
    is_key_name,
    is_searchable,
    is_secret_name,
    looks_like_secret,
)
from webmagic.text.urls import host_of

HeaderLines = list[tuple[str, str]]
Slot = tuple[str, int]  # where a value stands in a reply: after which word, and as which in turn

LARGEST_SIGN_IN_BYTES = 8_000_000  # a larger reply is a download

# A host's name or a lone escape, or else a run of the characters of tokens, escaped or not.
_WORD = re.compile(
    r"(?P<no_token>(?:\\?/){2}[\w.-]+|\\[nrt]|\\u00[0-9a-f]{2}|%[0-9a-f]{2})"
    r"|[\w+-](?:\.*(?:[\w~+/-]|\\/|\\u002[bf]|%[0-9a-f]{2}))*",
    re.ASCII | re.IGNORECASE,
)
_ASSIGNS = re.compile(r"""["']?\s*[:=>]\s*["']?""")
_SHORTEST_UNNAMED = 12


class Reply(NamedTuple):
    status: int
    headers: HeaderLines
    body: bytes


@dataclasses.dataclass(eq=False)
class Setter:
    """A replayed request whose reply handed out dummies, or changed what they open."""

    request: Request
    is_sign_in: bool
    status: int
    dummies: dict[Slot, str]
    after: set[Setter]  # those of the dummies that it carried
    number: int = dataclasses.field(default_factory=itertools.count().__next__)
    was_sent: bool = False


Send = Callable[[Request], Reply]


class Issued:
    """What servers issued in the replies that one archive, or one store, has taken."""

    def __init__(self) -> None:
        self.dummies: set[str] = set()  # of cookies and signatures
        self.tokens: dict[str, str] = {}  # each real one, with its dummy
        self.index = ValueIndex()  # the same, in every spelling
        self.gave_dummies = False  # the program may still hold some

    def for_cookie(self, name: str, value: str) -> str:
        # A token has one dummy wherever it stands, since programs copy it into headers and forms.
        is_token = DUMMY.fullmatch(value) or looks_like_secret(value)
        return self.tokens.get(value) or dummy_for(value if is_token else f"{name}={value}")

    def grant(self, token: str, written: str, dummy: str | None = None) -> None:
        dummy = self.tokens.setdefault(token, dummy or dummy_for(token))
        _real[dummy], _as_written[dummy] = token, written
        for spelling in {*spellings(token), written.encode("latin-1")}:
            self.index.add(spelling, dummy.encode())

    def has(self, value: str) -> bool:
        return bool(DUMMY.search(self.without_tokens(value))) or dummy_for(value) in self.dummies

    def without_tokens(self, text: str) -> str:
        return Redactor(indexed=self.index).clean_text(text) if self.tokens else text


issued_in: defaultdict[str, Issued] = defaultdict(Issued)  # by location
_real: dict[str, str] = {}  # by dummy
_as_written: dict[str, str] = {}  # likewise, with the escapes that its reply had
_setters: dict[str, Setter] = {}  # the latest of each dummy
_lock = threading.RLock()


def is_granted(dummy: str) -> bool:
    return dummy in _real or dummy in _setters


def spelt(values: Iterable[tuple[str, str]]) -> dict[bytes, bytes]:
    """Return each spelling of each value, with its dummy."""
    return {one: dummy.encode() for value, dummy in values for one in spellings(value)}


def with_tokens(content: bytes) -> bytes:
    """Give a sign-in's stored reply the real tokens, if this process has them."""

    def token(found: re.Match[str]) -> str:
        return found[0] if _unsent_setters([found[0]]) else _as_written.get(found[0], found[0])

    return DUMMY.sub(token, content.decode("latin-1")).encode("latin-1", "replace")


def tokens_in(headers: HeaderLines, body: bytes) -> Iterator[tuple[str, str]]:
    """Yield the values of a sign-in's reply that may be secret, as written and decoded."""
    for text in _texts(headers, body):
        name, name_end = "", 0
        for word in _WORD.finditer(text):
            value = _decoded(word[0])
            is_assigned = _ASSIGNS.fullmatch(text, name_end, word.start())
            if not word["no_token"] and _is_token(name if is_assigned else "", value):
                yield word[0], value
            name, name_end = word[0].lower(), word.end()


def _is_token(name: str, value: str) -> bool:
    if is_key_name(name) or name.endswith("token"):
        return is_searchable(value) and not value.isdecimal()
    is_named = is_secret_name(name) or name == "session"
    return (is_named or len(value) >= _SHORTEST_UNNAMED) and looks_like_secret(value)


def note_replayed(request: Request, is_sign_in: bool, reply: Reply, issued: Issued) -> None:
    """Remember how to get what a reply's dummies stand for."""
    dummies = {slot: one for slot, one in _values(reply).items() if DUMMY.fullmatch(one)}
    issued.gave_dummies |= bool(dummies)
    carried = set(_dummies_in(request))
    with _lock:
        after = {_setters[dummy] for dummy in carried if dummy in _setters}
        for same in [one for one in after if one.request == request]:  # its cell was run again
            after = (after - {same}) | same.after
        # A sign-in may keep the session's cookie, and change what it opens.
        affected = {*dummies.values(), *carried} if is_sign_in else set(dummies.values()) - carried
        _setters.update(
            dict.fromkeys(affected, Setter(request, is_sign_in, reply.status, dummies, after))
        )


def redeemed(request: Request, send: Send, issued: Issued) -> Request:
    """Return the request as it may be sent, with the real value for each dummy.

    `send` repeats the request that was given one, unrecorded.
    """
    if not (dummies := _dummies_in(request)):
        return request
    with _lock:
        for setter in _unsent_setters(dummies):
            if problem := _send_again(setter, send, issued):
                raise _not_sent(request, problem)
        return _with_real_values(request)


def _unsent_setters(dummies: Iterable[str]) -> list[Setter]:
    """Return those that it takes to learn these dummies' values, in the order that they had."""
    found: set[Setter] = set()
    waiting = [_setters[dummy] for dummy in dummies if dummy in _setters]
    while waiting:
        if not ((setter := waiting.pop()).was_sent or setter in found):
            found.add(setter)
            waiting += setter.after
    return sorted(found, key=lambda setter: setter.number)


def _with_real_values(request: Request) -> Request:
    if not all(dummy in _real for dummy in _dummies_in(request)):
        raise _not_sent(request, "no reply of this run gives its real value")

    def restored(text: str, escape: Callable[[str], str] = str) -> str:
        return DUMMY.sub(lambda found: escape(_real[found[0]]), text)

    headers = {
        name: basic_credential(restored(pair)) if (pair := basic_pair(value)) else restored(value)
        for name, value in request.headers.items()
    }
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


def _not_sent(request: Request, problem: str) -> WebError:
    return WebError(
        Code.NOT_RECORDED,
        f"A request to {host_of(request.url)} was not sent. It carries a replayed dummy in place "
        f"of a cookie or token, and {problem}.",
        "Run the cell that got it again, under /web-refresh.",
    )


def _send_again(setter: Setter, send: Send, issued: Issued) -> str | None:
    """Learn what a setter's dummies now stand for. Return what went wrong, if anything did."""
    asked = f"the {setter.request.method} to {host_of(setter.request.url)} that was given it"
    if not (setter.is_sign_in or setter.request.method in ("GET", "HEAD")):
        return f"{asked} is not safe to send again"
    try:
        reply = send(_with_real_values(setter.request))
    except WebError as error:
        return f"{asked} failed when sent again ({error.cause.rstrip('.')})"
    if reply.status != setter.status:
        return f"{asked} now answers otherwise (HTTP {reply.status})"
    fresh = _values(reply)
    # An id stays the same, though it may have moved. Only a new value is known by its place.
    unchanged = {dummy_for(value): value for value in fresh.values()}
    taken = {unchanged.get(dummy) for dummy in setter.dummies.values()}
    for slot, dummy in setter.dummies.items():
        in_its_place = None if fresh.get(slot) in taken else fresh.get(slot)
        _real.pop(dummy, None)  # which may have expired
        if value := unchanged.get(dummy, in_its_place):
            _real[dummy] = value
            if looks_like_secret(value):
                issued.grant(value, value, dummy)
    setter.was_sent = True
    return None


def _dummies_in(request: Request) -> list[str]:
    content = request.content or b""
    body = content.decode("latin-1") if MASK.encode() in content else ""
    headers = (basic_pair(value) or value for value in request.headers.values())
    return DUMMY.findall("\n".join([request.url, *headers, body]))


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
