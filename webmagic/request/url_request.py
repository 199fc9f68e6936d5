"""One request for a URL, with the headers and body that go to it."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from webmagic.errors import WebError
from webmagic.model import Request
from webmagic.request.identity import PLAIN_HEADERS, Identity, Rules
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.redactor import echoable_secrets
from webmagic.request.typed.api_arguments import PostBody
from webmagic.text.credentials import MASK, is_searchable
from webmagic.text.urls import mask

API_OPTIONS = ("headers", "json", "data")  # as stored; `params` become part of the URL


class Message(NamedTuple):
    """The headers and body that every URL of one call is sent with."""

    headers: Mapping[str, str]
    body: PostBody | None


class UrlRequest(UserRequest):
    """A `UserRequest` whose text is an address."""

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
        rules: Rules | None = None,
    ) -> None:
        self.text, self.message, self.rules = url, message, rules or Rules()
        self.error = error
        self._plain_options = options
        headers, body = message
        self.is_api_call = bool(headers or body)
        if headers:
            parts = self.identity.parts if self.identity else {}
            plain = {name: parts.get(f"header:{name}", MASK) for name in PLAIN_HEADERS}
            options = {**options, "headers": {name: plain.get(name, MASK) for name in headers}}
        if body:
            digest = self.identity and self.identity.parts.get("body")
            options = {**options, body.option: f"sha256:{digest or hashlib.sha256().hexdigest()}"}
        redacted = mask(url, self.rules.known)
        super().__init__(
            operation, url, provider, options, redacted=redacted, host=host, error=error
        )

    @cached_property
    def identity(self) -> Identity | None:
        if self.error:
            return None
        headers, body = self.message
        if body is None:
            return Identity(Request("GET", self.text, headers=headers), self.rules)
        headers = {"content-type": body.content_type, **headers}
        return Identity(
            Request("POST", self.text, headers=headers, content=body.content), self.rules
        )

    @property
    def secret_text(self) -> str:
        headers, body = self.message
        if not self.is_api_call:
            return self.text
        return ascii([self.text, headers, body and hashlib.sha256(body.content).hexdigest()])

    def under(self, rules: Rules) -> UserRequest:
        url, error = rules.issued.without_tokens(self.text), self.error
        if url == self.text and not (rules.known or self.is_api_call):
            self.rules = rules  # which change nothing that has been worked out so far
            return self
        if error:
            error = WebError(error.code, mask(error.cause, rules.known), error.fix)
        return UrlRequest(
            *(self.operation, url, self.provider, self._plain_options, self.message),
            host=self.host,
            error=error,
            rules=rules,
        )

    def secrets(self) -> set[str]:
        """Return what must neither follow a redirect to another site nor be stored."""
        identity = self.identity
        found = {*identity.secrets, *identity.masked} if identity else set()
        return {*filter(is_searchable, found), *echoable_secrets(self.text)}
