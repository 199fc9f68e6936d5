"""One request for a URL, and what the rule for credentials makes of each of its parts."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from webmagic.errors import WebError
from webmagic.model import canonical_json
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.typed.api_arguments import PostBody
from webmagic.text.credentials import (
    MASK,
    Kind,
    classify,
    classify_header,
    fingerprint,
    is_searchable,
    looks_like_secret,
)
from webmagic.text.urls import mask, mask_as_format_1, parameters, secrets_in, without_parameters

API_OPTIONS = ("headers", "json", "data")  # as stored; `params` become part of the URL


class Message:
    """The headers and body that every URL of one call is sent with.

    A *place* says where a key stands: "header:NAME" or "body:NAME" here, and "query:NAME" or
    "path:SEGMENT'S NUMBER" in the address.
    """

    def __init__(
        self, headers: Mapping[str, str], body: PostBody | None, known: Collection[str] = ()
    ) -> None:
        self.headers = headers
        self.body = body
        self.known = known
        self._kinds: set[tuple[str, Kind]] = set()
        self.secrets: list[tuple[str, str]] = []  # each with its place
        shown = {}
        for name, value in headers.items():
            is_secret = self._note(f"header:{name}", value, classify_header(name, value, known))
            shown[name] = MASK if is_secret else value
        self.options: dict[str, Any] = {"headers": shown} if shown else {}
        if body:
            for name, value in body.fields():
                self._note(f"body:{name}", value, classify(name, value, known))
            if body.tree is None:
                self.secrets += [("body:", secret) for secret in known if secret in self.text]
        self.key_places = _key_places(self._kinds)
        if body:
            self.options[body.option] = _without(body, self.key_places).digest
        self.secret_text = ascii(sorted(self.secrets)) if self.secrets else ""
        self._variants: dict[object, Message] = {}

    def _note(self, place: str, value: str, kind: Kind) -> bool:
        self._kinds.add((place, kind))
        if is_secret := kind != "data" and bool(value):
            self.secrets.append((place, value))
        return is_secret

    @cached_property
    def text(self) -> str:
        """Every value that it sends, decoded, to be searched for secrets."""
        values = list(self.headers.values())
        if body := self.body:
            is_raw = body.tree is None
            values += (
                [body.content.decode(errors="replace")]
                if is_raw
                else [value for _, value in body.fields()]
            )
        return "\n".join(values)

    def variant(self, known: frozenset[str], dropped: frozenset[str] = frozenset()) -> Message:
        """Return it as judged with other known secrets, less what stands in these places."""
        if (known, dropped) not in self._variants:
            headers = {
                name: value
                for name, value in self.headers.items()
                if f"header:{name}" not in dropped
            }
            body = self.body and _without(self.body, dropped)
            self._variants[known, dropped] = Message(headers, body, known)
        return self._variants[known, dropped]


class UrlRequest(UserRequest):
    """A `UserRequest` whose text is an address, with the headers and body that go to it."""

    def __init__(
        self,
        operation: Operation,
        url: str,
        provider: str | None,
        options: Mapping[str, Any],
        message: Message,
        *,
        host: str = "",
        error: WebError | None = None,
    ) -> None:
        redacted = mask(url, message.known)
        shown = {**options, **message.options} if message.options else options
        super().__init__(operation, url, provider, shown, redacted=redacted, host=host, error=error)
        self.message = message
        self._plain_options = options
        self._keyless: dict[frozenset[str], UrlRequest] = {}  # kept, as a fingerprint is slow

    def _with(self, url: str, message: Message) -> UrlRequest:
        error = self.error
        if error and message.known:
            error = WebError(error.code, mask(error.cause, message.known), error.fix)
        return UrlRequest(
            *(self.operation, url, self.provider, self._plain_options, message),
            host=self.host,
            error=error,
        )

    @property
    def secret_text(self) -> str:
        return self.text + self.message.secret_text

    @property
    def is_post(self) -> bool:
        return self.message.body is not None

    def knowing(self, known: frozenset[str]) -> UserRequest:
        texts = (self.text, unquote(self.text), self.message.text) if known else ()
        used = frozenset(secret for secret in known for text in texts if secret in text)
        return self._with(self.text, self.message.variant(used)) if used else self

    def aliases(self) -> list[UserRequest]:
        found: list[UserRequest] = [self]
        if self.message.known:
            found.append(self._with(self.text, self.message.variant(frozenset())))
        earlier = mask_as_format_1(self.text)
        if not self.message.options and (self.key_places or earlier != found[-1].redacted):
            named = (self.operation, self.text, self.provider, self.options)
            found.append(UserRequest(*named, redacted=earlier, error=self.error))
        return found

    def credential(self) -> str | None:
        if self.error or not (self.message.secrets or self.key_places):
            return super().credential()
        known = (secret for secret in self.message.known if secret in unquote(self.text))
        secrets = sorted(
            {*secrets_in(self.text), *known, *(one for _, one in self.message.secrets)} - {MASK}
        )
        if not secrets:
            return None
        # The slow part is of the secrets alone, so a thousand addresses with one key pay it once.
        slow = fingerprint(ascii(secrets), self.host)
        return hashlib.sha256(ascii([slow, self.secret_text]).encode()).hexdigest()[:24]

    def secrets(self) -> set[str]:
        """Return the values that must not be stored, should the reply repeat them."""
        found = secrets_in(self.text)
        decoded = unquote(self.text)
        for place, value in self.message.secrets:
            found.add(value)
            if place.startswith("header:"):  # "Bearer TOKEN", or "name=VALUE; name=VALUE"
                words = [word.rstrip(";,") for word in value.split()]
                found.update(words[1:], filter(looks_like_secret, map(_after_name, words)))
                found.update(_basic_secrets(value))
        said = decoded + " ".join(found)
        found.update(secret for secret in self.message.known if secret in said)
        return set(filter(is_searchable, found))

    @cached_property
    def key_places(self) -> list[str]:
        known = self.message.known
        named = parameters(self.text)
        places = _key_places([(f"query:{name}", classify(name, one, known)) for name, one in named])
        for number, segment in enumerate(_path_and_rest(self.text)[0] if known else ()):
            if number > 2 and unquote(segment) in known:
                places.add(f"path:{number - 2}")
        return sorted(places | self.message.key_places)

    def keyless(self, places: Collection[str] = ()) -> UrlRequest:
        if not (dropped := frozenset([*self.key_places, *places])):
            return self
        if dropped not in self._keyless:
            url = without_parameters(self.text, lambda name, _: f"query:{name}" in dropped)
            segments, rest = _path_and_rest(url)
            kept = (MASK if f"path:{at - 2}" in dropped else x for at, x in enumerate(segments))
            message = self.message.variant(frozenset(), dropped)
            self._keyless[dropped] = self._with("/".join(kept) + rest, message)
        return self._keyless[dropped]

    @property
    def identity(self) -> str | None:
        if self.error:
            return None
        parts = [self.redacted, self.message.options, self.credential()]
        return hashlib.sha256(canonical_json(parts)).hexdigest()[:24]


def _without(body: PostBody, places: Collection[str]) -> PostBody:
    names = {place.removeprefix("body:") for place in places if place.startswith("body:")}
    return body.without(names.__contains__) if names else body


def _key_places(kinds: Collection[tuple[str, Kind]]) -> set[str]:
    """A name that holds other values beside a key stays in the identity."""
    keys = {place for place, kind in kinds if kind == "key"}
    return keys - {place for place, kind in kinds if kind != "key"}


def _path_and_rest(url: str) -> tuple[list[str], str]:
    """Split at slashes, up to the query. The path's segments are the fourth onwards."""
    start = url.partition("#")[0].partition("?")[0]
    return start.split("/"), url[len(start) :]


def _basic_secrets(header: str) -> list[str]:
    """Return the password of Basic authentication, and its user name if that is a key."""
    scheme, _, encoded = header.partition(" ")
    if scheme.lower() != "basic":
        return []
    try:
        user, _, password = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return []
    return [password, user] if looks_like_secret(user) else [password]


def _after_name(word: str) -> str:
    return word.partition("=")[2]
