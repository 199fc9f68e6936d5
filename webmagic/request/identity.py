"""What a request asks, apart from who asks it. `fetch`, `open` and capture share this one rule.

Everything counts, but for the closed lists, the keys, and the names that the user ignores.
A *place* says where a value stands: "query:NAME", "path:NUMBER", "header:NAME", "cookie:NAME" or
"body:NAME".
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection
from functools import cached_property, partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from webmagic.model import Request
from webmagic.request import dummies
from webmagic.request.canonical_form import BOUNDARY, CanonicalForm, Pairs
from webmagic.request.dummies import Issued
from webmagic.request.incidental import ROUTING_COOKIE, is_incidental_header
from webmagic.text.credentials import (
    DUMMY,
    MASK,
    basic_credential,
    basic_pair,
    classify,
    classify_header,
    dummy_for,
    fingerprint,
    is_contact,
    is_long_and_opaque,
    is_password_name,
    is_secret_name,
    looks_like_secret,
    secrets_of,
)
from webmagic.text.urls import host_of, mask_known, replace_secrets, without_parameters

Parts = dict[str, str]  # "url", and any of "method", "body" and the places of headers and cookies

# These only choose among the forms of one resource, so their values may be shown.
PLAIN_HEADERS = ("accept", "accept-language", "content-type", "range")
# One that the user supplies under such a name says who asks, as a key does.
_SESSION_COOKIES = frozenset({
    "asp.net_sessionid", "auth", "connect.sid", "jsessionid", "jwt", "phpsessid", "session",
    "session_id", "sessionid", "sid", "token",
})  # fmt: skip
_SIGN_IN_FIELDS = ("clientsecret", "refreshtoken", "assertion", "clientassertion")
_ASSERTIONS = ("body:assertion", "body:client_assertion")  # keys that are signed afresh each time
# A signature differs each time, and the name within it says who signed.
SIGNER = re.compile(r'(?:Credential=|\busername="|oauth_consumer_key=")[^/"]+')
# What a reader who has no key gives to a client that insists on one.
PLACEHOLDER = re.compile(
    rf"|none|null|x+|{MASK}|dummy|unused|offline|placeholder|(your|no|dummy|fake).*(key|token).*",
    re.IGNORECASE,
)
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_ADDRESS = re.compile(r"([^/]*//)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_OPAQUE_RUN = re.compile(r"[A-Za-z0-9_-]{16,}")


class Rules(NamedTuple):
    known: Collection[str] = ()  # secrets of the vault and the environment
    ignored: Collection[str] = ()  # names, in lower case
    issued: Issued = Issued()
    key_places: Collection[str] = ()  # where a recording had its keys, whatever stands there now


class Identity:
    """One request, sorted into what it asks and its credentials.

    `is_captured` spells the address in one way whichever library sent it, and masks it generously.
    """

    def __init__(self, request: Request, rules: Rules, *, is_captured: bool = False) -> None:
        self.request = request
        self.rules = rules
        self._issued = rules.issued
        self.is_captured = is_captured
        self.host = host_of(request.url)
        self.keys: Pairs = []  # who asks, each with its place
        self.secrets: set[str] = set()  # not to be stored, should the reply repeat them
        self.masked: dict[str, str] = {}  # what counts but is not stored, each with its dummy
        self.cookies: dict[str, str] = {}  # the secret ones that a server set, likewise
        self.has_credentials = False
        self.has_unnamed_key = False  # only its value, a known secret, shows it to be one
        self.is_sign_in = False
        self.parts: Parts = {"url": self._address(self._issued.without_tokens(request.url))}
        if request.method != "GET":
            self.parts["method"] = request.method
        headers = {name.lower(): value for name, value in request.headers.items()}
        for name, value in headers.items():
            self._header(name, self._issued.without_tokens(value))
        form = CanonicalForm(partial(self._counts, "body"), self._field)
        content_type = headers.get("content-type", "")
        if request.content and (body := form.of_body(request.content, content_type)):
            self.parts["body"] = hashlib.sha256(body.encode(errors="backslashreplace")).hexdigest()
        else:  # as for a form with nothing but a key, which a reader may leave out
            self.parts.pop("header:content-type", None)

    def under(self, **changes: Any) -> Identity:
        return Identity(self.request, self.rules._replace(**changes), is_captured=self.is_captured)

    @cached_property
    def name(self) -> tuple[tuple[str, str], ...]:
        """Equal for the requests that ask the same."""
        return tuple(sorted(self.parts.items()))

    @property
    def key_places(self) -> list[str]:
        return sorted({place for place, _ in self.keys if place})

    @cached_property
    def credential(self) -> str | None:
        """Fingerprint its keys. Requests that differ in that may get different content."""
        keys = sorted(key for _, key in self.keys if key)
        return fingerprint(ascii(keys), self.host) if keys else None

    def _address(self, url: str) -> str:
        if not (found := _ADDRESS.match(url)):
            return url
        scheme, user, host, path, query = found.groups("")
        if user:
            self._key("header:authorization", basic_credential(unquote(user)))
        if self.is_captured or self.rules.known or self.rules.key_places:
            path = "/".join(self._segment(*one) for one in enumerate(path.split("/")))
        if self.is_captured:
            query = CanonicalForm(partial(self._counts, "query"), self._generously).of_query(query)
            url = f"{scheme}{host}{path or '/'}{'?' * bool(query)}{query}"
        else:
            url = f"{scheme}{host}{path}{url[found.end(4) :]}"
            url = without_parameters(url, lambda *pair: not self._counts("query", *pair))
        return replace_secrets(self._without_known(url), self._mask_credential)

    def _segment(self, number: int, segment: str) -> str:
        plain, place = unquote(segment), f"path:{number}"
        if plain in self.rules.known or place in self.rules.key_places:
            self.has_unnamed_key = True
            self._key(place, plain)
            return MASK
        return self._generously("", segment) if self.is_captured else segment

    def _generously(self, name: str, value: str) -> str:
        """Mask whatever might be private. It still counts, so a commit or an id loses nothing."""
        if not value:
            return value
        if (text := self._without_known(value)) != value or DUMMY.fullmatch(value):
            return text
        if name and is_secret_name(name) and value.lower() not in ("true", "false", MASK.lower()):
            is_credential = is_password_name(name) or classify(name, value) != "data"
            return self._mask_credential(value) if is_credential else self._mask(value)
        if name and is_long_and_opaque(value):
            return self._mask(value)
        if _EMAIL.search(plain := unquote(value)):
            return self._mask(plain)
        return _OPAQUE_RUN.sub(
            lambda run: self._mask(run[0]) if _is_opaque(run[0]) else run[0], value
        )

    def _header(self, name: str, value: str) -> None:
        place = f"header:{name}"
        if name == "cookie":
            for cookie in filter(None, map(str.strip, value.split(";"))):
                self._cookie(*cookie.partition("=")[::2])
        elif is_incidental_header(name):
            self.secrets.update(_EMAIL.findall(value))
            self.secrets.update(secrets_of(value) if name == "proxy-authorization" else ())
        elif name == "host":
            if host_of(f"//{value}") != self.host:
                self.parts[place] = dummy_for(value)
        elif name in PLAIN_HEADERS and name not in self.rules.ignored:
            if value != "*/*" or not self.is_captured:  # which one library sends, and another not
                self.parts[place] = self._without_known(BOUNDARY.sub("", value))
        elif self._counts("header", name, value):
            value = self._without_known(value)
            is_opaque = classify_header(name, value) != "data" or is_password_name(name)
            self.has_credentials |= is_opaque
            self.parts[place] = self._mask(value) if is_opaque else dummy_for(value)

    def _cookie(self, name: str, value: str) -> None:
        if ROUTING_COOKIE.fullmatch(name):
            return
        self.has_credentials = True
        dummy, place = self._issued.for_cookie(name, value), f"cookie:{name}"
        is_issued = dummy == value or dummy in self._issued.dummies
        if looks_like_secret(value):
            (self.cookies if is_issued else self.masked)[value] = dummy
        if name.lower() in _SESSION_COOKIES and not is_issued:
            self._key(place, value)
        elif name.lower() not in self.rules.ignored and (
            is_issued or self._counts("cookie", name, value)
        ):
            self.parts[place] = ", ".join(filter(None, [self.parts.get(place), dummy]))

    def _field(self, name: str, value: str) -> str:
        value = self._without_known(self._issued.without_tokens(value))
        if is_password_name(name) or classify(name, value) != "data":
            return self._mask_credential(value)
        # As a cookie's dummy is, should the program have copied that into a form.
        return dummy_for(value) if is_long_and_opaque(value) else value

    def _counts(self, kind: str, name: str, value: str) -> bool:
        """Say whether a named value is part of what is asked, and if it is a key, note it."""
        place, rules = f"{kind}:{name}", self.rules
        self.is_sign_in |= kind == "body" and _signs_in(name, value)
        is_named = classify(name, value) == "key" or place.lower() in _ASSERTIONS
        if name.lower() in rules.ignored or is_contact(self.host, name):
            if is_secret_name(name) or _EMAIL.search(value):
                self.secrets.update({value, *secrets_of(value)})
            self.has_credentials |= is_named  # ignoring a key is no consent to record with it
            return False
        last_word = value.rpartition(" ")[2] if kind == "header" else value
        if last_word in rules.known or place in rules.key_places:
            self.has_unnamed_key |= not is_named
        elif not is_named or self._issued.has(last_word):
            return True  # what a server issued comes again with the replay, and so must match
        self._key(place, value)
        return False

    def _key(self, place: str, value: str) -> None:
        if value in ("", MASK):
            self.keys.append((place, ""))
            return
        self.has_credentials = True
        self.secrets.update(secrets_of(value))
        if pair := basic_pair(value):
            self.is_sign_in |= self.request.method == "POST"
            value = self._issued.without_tokens(pair)
        if signer := SIGNER.search(value):
            value = signer[0]
        for secret in self.rules.known:  # so that its placeholder names the same key
            if secret in value:
                placeholders_sent.add(placeholder := placeholder_for(secret))
                value = value.replace(secret, placeholder)
        self.keys.append((place, "" if place in _ASSERTIONS else value))

    def _mask(self, value: str) -> str:
        dummy = dummy_for(value)
        if dummy not in self._issued.dummies:
            dummy = self.masked[value] = dummy_for(value, self.host)
        return dummy

    def _mask_credential(self, written: str) -> str:
        value = unquote(written)
        if value == MASK:
            return value
        dummy = self._mask(value)
        # A redirect's signature is anybody's who asks for it.
        self.has_credentials |= dummies.is_granted(dummy) or not self._issued.has(value)
        return dummy

    def _without_known(self, text: str) -> str:
        if not self.rules.known:
            return text
        decoded = unquote(text)
        found = [secret for secret in self.rules.known if secret in text or secret in decoded]
        for secret in found:
            self._key("", secret)
        return mask_known(text, found) if found else text


# Of the secrets that this process's requests have held. A recorded run keeps no digest of others.
placeholders_sent: set[str] = set()


def placeholder_for(secret: str) -> str:
    """Return what a replay puts in a secret's variable. Requests with it match the secret's own."""
    return dummy_for(secret, "placeholder")


def _signs_in(field: str, value: str) -> bool:
    if is_password_name(field):
        return value.lower() not in ("true", "false")
    return re.sub("[^a-z]", "", field.lower()) in _SIGN_IN_FIELDS


def _is_opaque(run: str) -> bool:
    return not DUMMY.search(run) and looks_like_secret(run)
