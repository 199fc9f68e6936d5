"""A captured request's identity in the recordings that 0.4.0 made."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from webmagic.model import Request
from webmagic.request.canonical_form import BOUNDARY, Pairs, parse_query, written_query
from webmagic.request.identity import PLACEHOLDER, SIGNER, Rules
from webmagic.request.incidental import ROUTING_COOKIE
from webmagic.text.credentials import (
    DUMMY,
    MASK,
    classify,
    classify_header,
    fingerprint,
    is_ambiguous_name,
    is_key_name,
    looks_like_secret,
)
from webmagic.text.urls import host_of, mask_as_format_2

_INCIDENTAL_HEADER = re.compile(
    r"""accept-(encoding|charset) | content-(length|type|md5) | cache-control | pragma | expect
    | connection | keep-alive | transfer-encoding | te | host | from | referer | origin | dnt
    | (proxy|sec|x-stainless|amz-sdk|x-datadog|x-b3|x-ms-client)-.* | x-amz-content-sha256
    | baggage | priority | upgrade-insecure-requests | x-requested-with
    | .*( agent | version | api-client | trace(parent|state|-?id)? | (request|correlation)-?id
        | idempotency-key | \bdate | timestamp | nonce )""",
    re.VERBOSE,
)
_SESSION_COOKIE = re.compile(r"sess|auth|token|sid\b|login|jwt|[cx]srf|ticket", re.IGNORECASE)
_FORM = re.compile(rb"[\w.%+\[\]-]+=[^&\s]*(&[\w.%+\[\]-]+=[^&\s]*)*")
_SHORTEST_UNGUESSABLE = 20
_TOKEN_DUMMY = f"{MASK}-key-"


class EarlierCapture:
    def __init__(self, request: Request, rules: Rules) -> None:
        self._known, self._issued = rules.known, rules.issued
        self._keys: list[str] = []
        self._hidden: Pairs = []  # what is asked, but is stored only within a digest
        url, self._host = urlsplit(request.url), host_of(request.url)
        self._origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        self._segments = [self._segment(one) for one in (url.path or "/").split("/")]
        self._query = self._parameters(url.query)
        self.url = self._url(self._segments, self._query)
        if url.username or url.password:
            self._key("", unquote(url.password or url.username or ""))
        self.options = {"kind": "capture", "method": request.method}
        for name, value in request.headers.items():
            self._header(name, value)
        content_type = request.headers.get("content-type", "")
        if request.content and (body := self._body(request.content, content_type)):
            self.options["body"] = hashlib.sha256(body).hexdigest()
        if self._hidden:
            hidden = ascii(sorted(self._hidden))
            self.options["variant"] = hashlib.sha256(hidden.encode()).hexdigest()

    @cached_property
    def credential(self) -> str | None:
        return fingerprint(ascii(sorted(self._keys)), self._host) if self._keys else None

    def addresses(self, *, any_segment: bool) -> Iterator[str]:
        """Yield its own, then those that it had if a part of its address then held a key."""
        yield self.url
        for at, segment in enumerate(self._segments):
            if at and (any_segment or PLACEHOLDER.fullmatch(segment)):
                segments = [*self._segments[:at], MASK, *self._segments[at + 1 :]]
                yield self._url(segments, self._query)
        kept = [
            (name, value)
            for name, value in self._query
            if not (PLACEHOLDER.fullmatch(value) and (value or is_ambiguous_name(name)))
        ]
        yield self._url(self._segments, kept)

    def _url(self, segments: list[str], query: Pairs) -> str:
        return self._origin + "/".join(segments) + (f"?{written_query(query)}" if query else "")

    def _segment(self, segment: str) -> str:
        if found := [one for one in self._known if one in unquote(segment)]:
            self._key("", max(found, key=len))
        return MASK if found or DUMMY.match(self._issued.without_tokens(segment)) else segment

    def _parameters(self, query: str) -> Pairs:
        pairs, kept = parse_query(query), []
        for name, value in pairs:
            if value.startswith(f"{MASK}-link-"):
                kept.append((name, value))
            elif name.lower() == "email" and "tool" not in dict(pairs):
                self._keys.append(value)
            elif name.lower() not in ("mailto", "email") and not self._is_key(name, value):
                kept.append((name, self._shown(name, self._without_known(value))))
        return sorted(kept, key=lambda pair: pair[0])

    def _shown(self, name: str, value: str) -> str:
        if classify(name, value) == "opaque":
            self._hide(name, value)
            return MASK
        if (masked := mask_as_format_2(value)[0]) != value:
            self._hidden.append((name, value))
        return masked

    def _header(self, name: str, value: str) -> None:
        if name == "cookie":
            for cookie in filter(None, map(str.strip, value.split(";"))):
                self._cookie(*cookie.partition("=")[::2])
        elif name in ("range", "accept"):
            if value != "*/*":
                self.options[name] = self._without_known(value)
        elif _INCIDENTAL_HEADER.fullmatch(name) or self._is_key(name, value):
            return
        elif classify_header(name, value) == "opaque":
            self._hide(name, value)
        elif not PLACEHOLDER.fullmatch(value):
            self._hidden.append((name, self._without_known(value)))

    def _cookie(self, name: str, value: str) -> None:
        dummy = self._issued.for_cookie(name, value)
        is_issued = value == MASK or dummy == value or dummy in self._issued.dummies
        if ROUTING_COOKIE.fullmatch(name) or (is_issued and not value.startswith(_TOKEN_DUMMY)):
            return
        if _SESSION_COOKIE.search(name) or value.startswith(MASK) or looks_like_secret(value):
            self._keys.append(value)
        else:
            self._hidden.append((f"cookie {name}", value))

    def _body(self, body: bytes, content_type: str) -> bytes:
        if body.lstrip()[:1] in (b"{", b"["):
            with contextlib.suppress(ValueError, RecursionError):
                # A float would make two long numbers equal.
                tree = json.loads(body, parse_float=lambda text: {"\0number": text})
                return json.dumps(self._fields(tree), sort_keys=True).encode()
        if boundary := BOUNDARY.search(content_type):
            return self._parts(body, boundary[1].encode("latin-1", "replace"))
        if "x-www-form-urlencoded" in content_type and _FORM.fullmatch(body):
            return written_query(self._form(parse_query(body.decode("latin-1")))).encode()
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
            or bool(DUMMY.match(self._issued.without_tokens(last_word)))
        )
        if is_key and value and value != MASK:
            self._key(name, value)
        return is_key

    def _key(self, name: str, value: str) -> None:
        if "assertion" not in name:
            signer = SIGNER.search(value)
            self._keys.append(signer[0] if signer else value)

    def _hide(self, name: str, value: str) -> None:
        is_long = len(value) >= _SHORTEST_UNGUESSABLE
        self._hidden.append((name, value if is_long else fingerprint(value, name)))

    def _without_known(self, text: str) -> str:
        for secret in self._known:
            if secret in text:
                self._key("", secret)
                text = text.replace(secret, MASK)
        return text
