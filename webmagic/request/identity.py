"""What a request asks, apart from who asks it. `fetch`, `open` and capture share this one rule.

Everything counts, but for the closed lists here, the keys, and the names that the user ignores.
A *place* says where a value stands: "query:NAME", "path:NUMBER", "header:NAME", "cookie:NAME" or
"body:NAME".
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from webmagic.model import Request
from webmagic.request import dummies
from webmagic.request.dummies import Issued
from webmagic.text import one_line
from webmagic.text.credentials import (
    DUMMY,
    MASK,
    classify,
    classify_header,
    dummy_for,
    fingerprint,
    is_contact,
    is_long_and_opaque,
    is_password_name,
    is_secret_name,
    looks_like_secret,
)
from webmagic.text.urls import host_of, mask_known, parameters, replace_secrets, without_parameters

Parts = dict[str, str]  # "url", and any of "method", "body" and the places of headers and cookies
Pairs = list[tuple[str, str]]

# These describe the client or the transport.
_INCIDENTAL_HEADERS = frozenset({
    "accept-encoding", "cache-control", "connection", "content-length", "content-md5", "date",
    "dnt", "expect", "from", "keep-alive", "pragma", "priority", "proxy-authorization",
    "proxy-connection", "te", "transfer-encoding", "upgrade-insecure-requests", "user-agent",
    # Tracing and retrying
    "b3", "baggage", "idempotency-key", "sentry-trace", "traceparent", "tracestate",
    "x-amzn-trace-id", "x-cloud-trace-context", "x-correlation-id", "x-request-id",
    # What the clouds' SDKs say of themselves and of the moment
    "x-amz-content-sha256", "x-amz-date", "x-amz-user-agent", "x-client-info", "x-client-source",
    "x-elastic-client-meta", "x-goog-api-client", "x-goog-gcs-idempotency-token",
    "x-ms-client-request-id", "x-ms-date", "x-ms-useragent",
})  # fmt: skip
_INCIDENTAL_FAMILIES = ("amz-sdk-", "x-b3-", "x-datadog-", "x-fern-", "x-stainless-")
# These only choose among the forms of one resource, so their values may be shown.
PLAIN_HEADERS = ("accept", "accept-language", "content-type", "range")
# CDNs and load balancers give these to every visitor, often in the middle of a redirect.
ROUTING_COOKIE = re.compile(r"__cf_bm|__cflb|_cfuvid|AWS[AE]LB\w*|ARRAffinity\w*|BIGipServer.*")
# One that the user supplies under such a name says who asks, as a key does.
_SESSION_COOKIES = frozenset({
    "asp.net_sessionid", "auth", "connect.sid", "jsessionid", "jwt", "phpsessid", "session",
    "session_id", "sessionid", "sid", "token",
})  # fmt: skip
_SIGN_IN_FIELDS = ("clientsecret", "refreshtoken", "assertion", "clientassertion")
# A signature differs each time, and the name within it says who signed.
SIGNER = re.compile(r'(?:Credential=|\busername="|oauth_consumer_key=")[^/"]+')
# What a reader who has no key gives to a client that insists on one.
PLACEHOLDER = re.compile(
    rf"|none|null|x+|{MASK}|dummy|unused|offline|placeholder|(your|no|dummy|fake).*(key|token).*",
    re.IGNORECASE,
)
BOUNDARY = re.compile(r'boundary="?([^";]+)"?')
_FORM = re.compile(rb"[^&=\s]+=[^&\r\n]*(&[^&=\s]+=[^&\r\n]*)*")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_ADDRESS = re.compile(r"([^/]*//)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_OPAQUE_RUN = re.compile(r"[A-Za-z0-9_-]{16,}")
_SAFE_IN_QUERY = "/:@,;!$'()*"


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
        content_type = headers.get("content-type", "")
        if request.content and (body := self._body(request.content, content_type)):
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
            self._key("header:authorization", f"Basic {_base64(unquote(user))}")
        if self.is_captured or self.rules.known or self.rules.key_places:
            path = "/".join(self._segment(*one) for one in enumerate(path.split("/")))
        if self.is_captured:
            pairs = sorted(self._fields("query", parse_query(query)), key=lambda pair: pair[0])
            query = written_query([(name, self._generously(name, one)) for name, one in pairs])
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
        if (text := self._without_known(value)) != value or DUMMY.fullmatch(value) or not value:
            return text
        if is_long_and_opaque(value) and name:
            return self._mask(value)
        if name and is_secret_name(name) and value.lower() not in ("true", "false", MASK.lower()):
            is_credential = is_password_name(name) or classify(name, value) != "data"
            return self._mask_credential(value) if is_credential else self._mask(value)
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
        elif name in _INCIDENTAL_HEADERS or name.startswith(_INCIDENTAL_FAMILIES):
            self.secrets.update(_EMAIL.findall(value))
            self.secrets.update(_secrets_of(value) if name == "proxy-authorization" else ())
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

    def _body(self, body: bytes, content_type: str) -> str:
        """Spell it so that the order of its fields, and its boundary, make no difference."""
        if body.lstrip()[:1] in (b"{", b"["):
            with contextlib.suppress(ValueError, RecursionError):
                # A float would make two long numbers equal.
                tree = json.loads(body, parse_float=lambda text: {"\0number": text})
                return json.dumps(self._tree("", tree), sort_keys=True)
        text = body.decode("latin-1")
        if boundary := BOUNDARY.search(content_type):
            return ascii(list(self._multipart(text.split(f"--{boundary[1]}"))))
        if re.search("urlencoded|octet-stream|^$", content_type) and _FORM.fullmatch(body):
            pairs = sorted(self._fields("body", parse_query(text)), key=lambda pair: pair[0])
            return written_query([(name, self._field(name, value)) for name, value in pairs])
        return self._field("", text)

    def _multipart(self, parts: list[str]) -> Iterator[tuple[str, str]]:
        for part in parts:
            head, _, value = part.removesuffix("\r\n").partition("\r\n\r\n")
            field = re.search(r'\bname="([^"]*)"\s*$', head, re.MULTILINE)
            if not field or self._counts("body", field[1], value):
                yield head, self._field(field[1] if field else "", value)

    def _tree(self, name: str, tree: Any) -> Any:
        if isinstance(tree, dict):
            return {
                key: self._tree(key, value)
                for key, value in tree.items()
                if isinstance(value, dict | list)
                or self._counts("body", key, "" if value is None else str(value))
            }
        if isinstance(tree, list):
            return [self._tree(name, one) for one in tree]
        return self._field(name, tree) if isinstance(tree, str) else tree

    def _field(self, name: str, value: str) -> str:
        value = self._without_known(self._issued.without_tokens(value))
        if is_password_name(name) or classify(name, value) != "data":
            return self._mask_credential(value)
        # As a cookie's dummy is, should the program have copied that into a form.
        return dummy_for(value) if is_long_and_opaque(value) else value

    def _fields(self, kind: str, pairs: Pairs) -> Pairs:
        return [pair for pair in pairs if self._counts(kind, *pair)]

    def _counts(self, kind: str, name: str, value: str) -> bool:
        """Say whether a named value is part of what is asked, and if it is a key, note it."""
        place, rules = f"{kind}:{name}", self.rules
        plain_name = re.sub("[^a-z]", "", name.lower()) if kind == "body" else ""
        is_flag = value.lower() in ("true", "false")
        if plain_name in _SIGN_IN_FIELDS or (plain_name and is_password_name(name) and not is_flag):
            self.is_sign_in = True
        if name.lower() in rules.ignored or is_contact(self.host, name):
            if is_secret_name(name) or _EMAIL.search(value):
                self.secrets.add(value)
            return False
        last_word = value.rpartition(" ")[2] if kind == "header" else value
        is_named = classify(name, value) == "key" or plain_name.endswith("assertion")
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
        self.secrets.update(_secrets_of(value))
        if pair := _basic_pair(value):
            self.is_sign_in |= self.request.method == "POST"
            value = pair
        if signer := SIGNER.search(value):
            value = signer[0]
        for secret in self.rules.known:  # so that its placeholder names the same key
            value = value.replace(secret, placeholder_for(secret)) if secret in value else value
        self.keys.append((place, "" if place.endswith("assertion") else value))  # signed afresh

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
        for secret in self.rules.known:
            if secret in text or secret in unquote(text):
                self._key("", secret)
                text = mask_known(text, [secret])
        return text


def placeholder_for(secret: str) -> str:
    """Return what a replay puts in a secret's variable. Requests with it match the secret's own."""
    return dummy_for(secret, "placeholder")


def without_ignored(parts: Mapping[str, str], ignored: Collection[str]) -> Parts:
    kept = {at: one for at, one in parts.items() if at.partition(":")[2].lower() not in ignored}
    return kept | {"url": without_parameters(kept["url"], lambda name, _: name.lower() in ignored)}


def differences(asked: Mapping[str, str], recorded: Mapping[str, str]) -> list[str]:
    """Name each part in which two requests differ, as "header x-api-version"."""
    ours, theirs = _by_name(asked), _by_name(recorded)
    return [one_line(name, 60) for name in ours | theirs if ours.get(name) != theirs.get(name)]


def _by_name(parts: Mapping[str, str]) -> dict[str, object]:
    named: dict[str, Any] = {place.replace(":", " ", 1): one for place, one in parts.items()}
    named["address"] = named.pop("url").partition("?")[0]
    for name, value in parameters(parts["url"]):
        named.setdefault(f"parameter {name}", []).append(value)
    return named


def parse_query(query: str) -> Pairs:
    """Decode as Latin-1, which keeps every byte whatever the site's own encoding."""
    fields = (field.partition("=") for field in query.split("&") if field)
    return [(_unquoted(name), _unquoted(value)) for name, _, value in fields]


def written_query(pairs: Pairs) -> str:
    return "&".join(f"{_quoted(name)}={_quoted(value)}" for name, value in pairs)


def _unquoted(text: str) -> str:
    return unquote_plus(text if text.isascii() else text.encode().decode("latin-1"), "latin-1")


def _quoted(text: str) -> str:
    return quote(text, _SAFE_IN_QUERY, "latin-1")


def _is_opaque(run: str) -> bool:
    return not DUMMY.search(run) and looks_like_secret(run)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _basic_pair(credential: str) -> str | None:
    scheme, _, token = credential.partition(" ")
    with contextlib.suppress(ValueError):
        return base64.b64decode(token).decode() if scheme.lower() == "basic" else None
    return None


def _secrets_of(credential: str) -> set[str]:
    """Take a token out of "Bearer TOKEN", and the halves out of Basic credentials."""
    found = {
        credential.rpartition(" ")[2],
        *filter(looks_like_secret, re.split('[\\s=,"]', credential)),
    }
    if pair := _basic_pair(credential):
        user, _, password = pair.partition(":")
        # Beside a password of its own, a readable name is no secret, and is often the data.
        is_key = looks_like_secret(user) or len(password) < len(user) // 2
        found |= {password, user} if is_key else {password}
    return found
