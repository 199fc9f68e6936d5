"""What a captured request asks, apart from who asks it and with which library."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from webmagic.capture import dummies
from webmagic.capture.messages import Outgoing
from webmagic.request.operations.capture import CapturedRequest
from webmagic.text.credentials import (
    MASK,
    classify,
    classify_header,
    fingerprint,
    is_ambiguous_name,
    is_key_name,
    looks_like_secret,
)
from webmagic.text.urls import mask, secrets_in

# These describe the client or the moment. Any other header may change the answer.
_INCIDENTAL_HEADER = re.compile(
    r"""accept-(encoding|charset) | content-(length|type|md5) | cache-control | pragma | expect
    | connection | keep-alive | transfer-encoding | te | host | from | referer | origin | dnt
    | (proxy|sec|x-stainless|amz-sdk|x-datadog|x-b3|x-ms-client)-.* | x-amz-content-sha256
    | baggage | priority | upgrade-insecure-requests | x-requested-with
    | .*( agent | version | api-client | trace(parent|state|-?id)? | (request|correlation)-?id
        | idempotency-key | \bdate | timestamp | nonce )""",
    re.VERBOSE,
)
# CDNs and load balancers give these to every visitor, often in the middle of a redirect.
_ROUTING_COOKIE = re.compile(r"__cf_bm|__cflb|_cfuvid|AWS[AE]LB\w*|ARRAffinity\w*|BIGipServer.*")
# A signature differs each time, and the name within it says who signed.
_SIGNER = re.compile(r'(?:Credential=|\busername="|oauth_consumer_key=")[^/"]+')
# What a reader who has no key gives to a client that insists on one.
_PLACEHOLDER = re.compile(
    rf"|none|null|x+|{MASK}|dummy|unused|offline|placeholder|(your|no|dummy|fake).*(key|token).*",
    re.IGNORECASE,
)
_BOUNDARY = re.compile(r'boundary="?([^";]+)')
_FORM = re.compile(rb"[\w.%+\[\]-]+=[^&\s]*(&[\w.%+\[\]-]+=[^&\s]*)*")
_SHORTEST_UNGUESSABLE = 20
_SAFE_IN_QUERY = "/:@,;!$'()*"

Pairs = list[tuple[str, str]]


class Identity:
    """One request, sorted into what it asks and its credentials. It lasts for that request."""

    def __init__(self, sent: Outgoing, known: Collection[str]) -> None:
        self._known = known
        self._keys: list[str] = []  # who asks
        self._hidden: Pairs = []  # what is asked, but is stored only within a digest
        self.secrets: set[str] = set()  # not to be stored, should the reply repeat them
        self.has_credentials = False
        self.has_api_key = False  # its key goes with every request, so it needs no session
        self.has_password = False
        self._origin = f"{sent.url.scheme}://{sent.address}"
        self._segments = [self._segment(one) for one in (sent.url.path or "/").split("/")]
        self._query = self._parameters(sent.url.query)
        if sent.url.username or sent.url.password:
            self._key("password", unquote(sent.url.password or sent.url.username or ""))
        options = {"method": sent.method} | self._headers(sent.headers)
        if sent.body and (body := self._body(sent.body, sent.headers.get("content-type", ""))):
            options["body"] = hashlib.sha256(body).hexdigest()
        if self._hidden:
            options["variant"] = hashlib.sha256(ascii(sorted(self._hidden)).encode()).hexdigest()
        keys = ascii(sorted(self._keys))
        credential = _fingerprint(keys, sent.host) if self._keys else None
        self.request = CapturedRequest(self._url(self._segments, self._query), options, credential)

    def keyed_spellings(self, *, any_segment: bool) -> Iterator[CapturedRequest]:
        """Yield what this request was recorded as, if a part of its address then held a key."""
        urls = [
            self._url([*self._segments[:at], MASK, *self._segments[at + 1 :]], self._query)
            for at, segment in enumerate(self._segments)
            if at and (any_segment or _PLACEHOLDER.fullmatch(segment))
        ]
        kept = [
            (name, value)
            for name, value in self._query
            if not (_PLACEHOLDER.fullmatch(value) and (value or is_ambiguous_name(name)))
        ]
        for url in [*urls, self._url(self._segments, kept)]:
            if url != self.request.text:
                yield CapturedRequest(url, self.request.options, self.request.fingerprint)

    def _url(self, segments: list[str], query: Pairs) -> str:
        return self._origin + "/".join(segments) + (f"?{_written(query)}" if query else "")

    def _segment(self, segment: str) -> str:
        plain = unquote(segment)
        if found := [one for one in (*self._known, *dummies.issued_tokens()) if one in plain]:
            self._key("", max(found, key=len))
            return MASK
        return MASK if segment.startswith(f"{MASK}-key-") else segment

    def _parameters(self, query: str) -> Pairs:
        pairs = parse_query(query)
        names = {name for name, _ in pairs}
        kept = []
        for name, value in pairs:
            if dummy := dummies.of_signature(name, value):
                self.secrets.add(value)
                kept.append((name, dummy))
            elif name.lower() == "email" and "tool" not in names:
                self._keys.append(value)  # a contact address, or else the one being looked up
            elif name.lower() not in ("mailto", "email") and not self._is_key(name, value):
                kept.append((name, self._shown(name, value)))
        return sorted(kept, key=lambda pair: pair[0])

    def _shown(self, name: str, value: str) -> str:
        value = self._without_known(value)
        if classify(name, value) == "opaque":
            self._hide(name, value)
            return MASK
        if (masked := mask(value)) != value:  # an address within the address, itself signed
            self.has_credentials = True
            self._hidden.append((name, value))
            self.secrets |= secrets_in(value)
        return masked

    def _headers(self, headers: dict[str, str]) -> dict[str, str]:
        options = {}
        for name, value in headers.items():
            if name == "cookie":
                self._cookies(value)
            elif name in ("range", "accept"):
                if value != "*/*":
                    options[name] = self._without_known(value)
            elif name == "proxy-authorization":
                self.secrets.update(_secrets_of(value))
            elif _is_incidental(name) or self._is_key(name, value):
                continue
            elif classify_header(name, value) == "opaque":
                self._hide(name, value)
            elif not _PLACEHOLDER.fullmatch(value):
                self._hidden.append((name, self._without_known(value)))
        return options

    def _cookies(self, header: str) -> None:
        for cookie in filter(None, map(str.strip, header.split(";"))):
            name, _, value = cookie.partition("=")
            if _ROUTING_COOKIE.fullmatch(name):
                continue
            self.has_credentials = True
            dummy = dummies.of_cookie(name, value)
            is_session = dummies.is_session_cookie(name)
            if is_session or (dummy == value and looks_like_secret(value)):
                self.secrets.add(value)
            if dummy == MASK:
                continue
            if is_session or dummy != value or value.startswith(MASK) or looks_like_secret(value):
                self._keys.append(dummy)
            else:
                self._hidden.append((f"cookie {name}", value))

    def _body(self, body: bytes, content_type: str) -> bytes:
        if body.lstrip()[:1] in (b"{", b"["):
            with contextlib.suppress(ValueError, RecursionError):
                # A float would make two long numbers equal.
                tree = json.loads(body, parse_float=lambda text: {"\0number": text})
                return json.dumps(self._fields(tree), sort_keys=True).encode()
        if boundary := _BOUNDARY.search(content_type):
            return self._parts(body, boundary[1].encode("latin-1", "replace"))
        if "x-www-form-urlencoded" in content_type and _FORM.fullmatch(body):
            return _written(self._form(parse_query(body.decode("latin-1")))).encode()
        return self._without_known(body.decode("latin-1")).encode("latin-1")

    def _form(self, fields: Pairs) -> Pairs:
        is_contact = {"mailto", "email"} if "tool" in dict(fields) else {"mailto"}
        kept = [
            (name, self._without_known(value))
            for name, value in fields
            if name not in is_contact and not self._is_key(name, value)
        ]
        return sorted(kept, key=lambda pair: pair[0])

    def _parts(self, body: bytes, boundary: bytes) -> bytes:
        kept = []
        for part in body.split(b"--" + boundary):
            head, _, value = part.decode("latin-1").partition("\r\n\r\n")
            field = re.search(r'\bname="([^"]*)"\s*$', head, re.MULTILINE)
            if not (field and self._is_key(field[1], value.removesuffix("\r\n"))):
                kept.append(self._without_known(part.decode("latin-1")))
        return "--boundary".join(kept).encode("latin-1")

    def _fields(self, tree: Any) -> Any:
        if isinstance(tree, dict):
            return {
                name: self._fields(value)
                for name, value in tree.items()
                if not (isinstance(value, str | None) and self._is_key(name, value or ""))
            }
        if isinstance(tree, list):
            return [self._fields(one) for one in tree]
        return self._without_known(tree) if isinstance(tree, str) else tree

    def _is_key(self, name: str, value: str) -> bool:
        """Say whether this is wholly a credential, and if so note it."""
        last_word = value.rpartition(" ")[2] if value.count(" ") < 2 else value
        is_key = (
            is_key_name(name)
            or name in ("assertion", "client_assertion")
            or last_word in self._known
            or dummies.without_tokens(last_word).startswith(f"{MASK}-key-")
        )
        if is_key and value and value != MASK:
            self._key(name, value)
        return is_key

    def _key(self, name: str, value: str) -> None:
        self.has_credentials = True
        if "passw" in name.lower() or value.lower().startswith(("basic ", "digest ")):
            self.has_password = True
        else:
            self.has_api_key = True
        self.secrets.update(_secrets_of(value))
        if "assertion" not in name:  # which is signed afresh each time
            signer = _SIGNER.search(value)
            self._keys.append(signer[0] if signer else dummies.without_tokens(value))

    def _hide(self, name: str, value: str) -> None:
        """Note a value that may be a key, a cursor or an id."""
        self.has_credentials = True
        # The digest is quick to compute, and so would give a short value away to guessing.
        is_long = len(value) >= _SHORTEST_UNGUESSABLE
        self._hidden.append((name, value if is_long else _fingerprint(value, name)))
        self.secrets.add(value)

    def _without_known(self, text: str) -> str:
        for secret in self._known:
            if secret in text:
                self._key("", secret)
                text = text.replace(secret, MASK)
        return text


def subject_of(url: str, known: Collection[str] = ()) -> str:
    """Return the address under which requests for this URL are recorded."""
    return Identity(Outgoing("", "GET", url, ()), known).request.text


def parse_query(query: str) -> Pairs:
    """Decode as Latin-1, which keeps every byte whatever the site's own encoding."""
    fields = (field.partition("=") for field in query.split("&") if field)
    return [(_unquoted(name), _unquoted(value)) for name, _, value in fields]


def _unquoted(text: str) -> str:
    return unquote_plus(text if text.isascii() else text.encode().decode("latin-1"), "latin-1")


def _written(pairs: Pairs) -> str:
    return "&".join(f"{_quoted(name)}={_quoted(value)}" for name, value in pairs)


def _quoted(text: str) -> str:
    return quote(text, _SAFE_IN_QUERY, "latin-1")


def _secrets_of(credential: str) -> set[str]:
    scheme, _, token = credential.rpartition(" ")
    found = {token}
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            user, _, password = base64.b64decode(token).decode().partition(":")
            found.add(password or user)
    return found


@lru_cache(maxsize=1024)
def _is_incidental(header: str) -> bool:
    return bool(_INCIDENTAL_HEADER.fullmatch(header))


_fingerprint = lru_cache(maxsize=256)(fingerprint)
