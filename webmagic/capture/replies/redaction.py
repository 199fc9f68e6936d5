"""What may be stored of a captured reply: its data, and none of its secrets."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any, BinaryIO
from urllib.parse import urlencode

from webmagic.broker.sending.redact import Redactor
from webmagic.capture import dummies
from webmagic.capture.identity import Identity, parse_query
from webmagic.capture.messages import Outgoing, ReplyHead, by_name
from webmagic.errors import WebError
from webmagic.model import canonical_json
from webmagic.net.content_decoding import decoded
from webmagic.request.operations.capture import HEADER_NAME, CaptureRequest, CaptureSnapshot
from webmagic.storage.objects import WritableObjects
from webmagic.text.credentials import MASK, STORED_REPLY_HEADERS, classify, looks_like_secret
from webmagic.text.hashes import chunks_of

SCRUBBED = f"The reply repeated a secret, which is stored as {MASK}, so its replay differs."

# A client needs these to read a body, or to page through an API, as it did the first time.
_CLIENT_HEADER = re.compile(
    r"""content-(type|length|encoding|range) | accept-ranges | retry-after | x-wp-totalpages
    | (?!.*(rate|auth|session)).*\b(total|count|pages?|pagination|cursor|next|offset)\b.*""",
    re.VERBOSE,
)
_TOKEN_FIELD = re.compile(r"(access|refresh|id|auth|session|bearer)[-_]?token", re.IGNORECASE)
_MAYBE_TOKEN_FIELD = re.compile(r"token|jwt|access|refresh|api[-_]?key", re.IGNORECASE)
_PASSING_FIELD = re.compile(r"expir|issued|created|time|date|jti|session|nonce", re.IGNORECASE)
_SIGN_IN_PATH = re.compile(r"log[-_]?in|sign[-_]?in|auth|session|token", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&#])[^&#=]+=[^&#]*")
_USER_INFO = re.compile(r"(?<=://)[^/?#]*@")
_LARGEST_TOKEN_REPLY = 64 * 1024
_LARGEST_ACKNOWLEDGEMENT = 1024


class StoredReply:
    """Makes the snapshot of one reply. `sent` and `identity` are of the request that it answers."""

    def __init__(
        self,
        sent: Outgoing,
        identity: Identity,
        head: ReplyHead,
        known: Collection[str],
        *,
        is_allowed: bool,
    ) -> None:
        self._sent = sent
        self._identity = identity
        self._head = head
        self._is_allowed = is_allowed
        self._secrets = {*known, *identity.secrets, *dummies.issued_tokens()}
        self._headers = by_name(head.headers)
        self._encoding = self._headers.get("content-encoding", "")
        self._is_sign_in_path = bool(_SIGN_IN_PATH.search(sent.url.path))
        request = identity.request
        self._dummy = dummies.for_sign_in(
            canonical_json([request.as_recorded(), request.fingerprint])
        )
        # The client may act on these two before it has read the body.
        self._cookies = self._issue_cookies()
        if location := self._headers.get("location"):
            location = _USER_INFO.sub("", location)
            self._headers["location"] = _PARAMETER.sub(self._issue_signature, location)

    def store(
        self,
        objects: WritableObjects,
        body: BinaryIO,
        size: int,
        request: CaptureRequest,
        *,
        partial: bool,
    ) -> CaptureSnapshot:
        """Store the body, and return the snapshot, which is yet to be stored."""
        content, sign_in = None, None
        if size <= _LARGEST_TOKEN_REPLY and self._head.status < 300:
            content, sign_in = self._without_tokens(body)
        secrets = {one for one in self._secrets if not one.startswith(MASK)}
        in_body, in_headers = Redactor(secrets), Redactor(secrets)
        headers = {
            name: _printable(in_headers.clean(value.encode("latin-1", "replace")).decode("latin-1"))
            for name, value in self._headers.items()
            if name in STORED_REPLY_HEADERS or _is_for_clients(name)
        }
        was_asked = self._sent.accepts(self._encoding) if self._encoding else False
        if content is not None or (secrets and holds_secret(self._decoded(body), in_body)):
            chunks = in_body.clean_stream(self._decoded(body) if content is None else [content])
            headers.pop("content-encoding", None)
            if "gzip" in self._encoding.lower() and not was_asked:  # a .csv.gz, to its reader
                chunks, headers["content-encoding"] = _gzipped(chunks), "gzip"
            counter = _Counted(chunks)
            body_hash, size = objects.put_stream(counter), counter.size
            if headers.pop("content-length", None) and not partial:
                headers["content-length"] = str(size)
        else:
            body.seek(0)
            body_hash = objects.put_stream(chunks_of(body))
        if not sign_in and self._opens_session(size):
            sign_in = hashlib.sha256(f"{body_hash} {headers.get('location')}".encode()).hexdigest()
        return CaptureSnapshot(
            request=request,
            provider=self._sent.library,
            http_status=self._head.status,
            reason=_printable(in_headers.clean_text(self._head.reason)),
            headers=headers,
            size=size,
            truncated=partial,
            anonymous=not self._identity.has_credentials,
            body_hash=body_hash,
            asked_for_encoding=was_asked,
            cookies=self._cookies,
            sign_in=sign_in,
            notices=[SCRUBBED] if in_body.found else [],
        )

    def _decoded(self, body: BinaryIO) -> Iterator[bytes]:
        return decoded_body(body, self._encoding)

    def _issue_cookies(self) -> dict[str, str]:
        cookies = {}
        identity = self._identity
        is_sign_in = identity.has_password or self._is_sign_in_path
        for header, text in self._head.headers:
            if header.lower() == "set-cookie":
                name, _, value = (one.strip() for one in text.partition(";")[0].partition("="))
                is_session = dummies.is_session_cookie(name) or is_sign_in
                if dummies.is_session_cookie(name) or (is_sign_in and looks_like_secret(value)):
                    self._secrets.add(value)
                dummy = self._dummy if is_session and not identity.has_api_key else MASK
                dummies.issue_cookie(name, value, dummy)
                if self._is_allowed and value and HEADER_NAME.match(name):
                    cookies[name] = dummy
        return cookies

    def _opens_session(self, size: int) -> bool:
        """Many sites set a session cookie with every file, which must still replay online."""
        is_data = size > _LARGEST_ACKNOWLEDGEMENT and not (
            self._is_sign_in_path or (self._identity.has_password and self._sent.method == "POST")
        )
        return self._dummy in self._cookies.values() and self._head.status < 400 and not is_data

    def _issue_signature(self, parameter: re.Match[str]) -> str:
        ((name, value),) = parse_query(parameter[0])
        if classify(name, value) == "data" or value in self._identity.secrets:
            return parameter[0]  # the client's own secrets are redacted with the other headers'
        self._secrets.add(value)
        return f"{parameter[0].partition('=')[0]}={dummies.issue_signature(name, value)}"

    def _without_tokens(self, body: BinaryIO) -> tuple[bytes | None, str | None]:
        """If the reply grants tokens, return it with dummies, and a digest of the rest of it."""
        content = b""
        for chunk in self._decoded(body):
            if len(content := content + chunk) > _LARGEST_TOKEN_REPLY:
                return None, None
        may_grant = self._is_sign_in_path or self._identity.has_password
        if not (may_grant or b"oken" in content):
            return None, None
        fields = list(_fields_of(content))
        tokens = {
            value
            for name, value in fields
            if isinstance(value, str)
            and value
            and (
                _TOKEN_FIELD.fullmatch(name)
                or (may_grant and _MAYBE_TOKEN_FIELD.fullmatch(name) and looks_like_secret(value))
            )
        }
        if not tokens:
            return None, None
        for token in sorted(tokens, key=len, reverse=True):
            self._secrets.add(token)
            if len(token) >= 8:
                dummies.issue_token(token, self._dummy)
            for spelling, template in (
                (json.dumps(token), '"{}"'),
                (json.dumps(token).replace("/", "\\/"), '"{}"'),
                (urlencode({"": token}), "={}"),
            ):
                content = content.replace(spelling.encode(), template.format(self._dummy).encode())
        lasting = [
            (name, value) for name, value in _fields_of(content) if not _PASSING_FIELD.search(name)
        ]
        return content, hashlib.sha256(ascii(lasting).encode()).hexdigest()


def _fields_of(content: bytes) -> Iterable[tuple[str, Any]]:
    """Return the fields of a form, or of a JSON object and the objects within it."""
    try:
        tree = json.loads(content)
    except (ValueError, RecursionError):
        return parse_query(content.decode("latin-1")) if len(content.split()) == 1 else ()
    fields, waiting = [], [tree] if isinstance(tree, dict) else []
    while waiting:
        for name, value in waiting.pop().items():
            if isinstance(value, dict):
                waiting.append(value)
            else:
                fields.append((name, value))
    return fields


def _is_for_clients(header: str) -> bool:
    return bool(_CLIENT_HEADER.fullmatch(header) and HEADER_NAME.match(header))


def _printable(value: str) -> str:
    return re.sub(r"[^ -~\x80-\xff]+", " ", value)


def decoded_body(body: BinaryIO, content_encoding: str) -> Iterator[bytes]:
    body.seek(0)
    # A body that was read in part ends in the middle of its compression.
    with contextlib.suppress(WebError):
        yield from decoded(chunks_of(body), content_encoding)


def holds_secret(chunks: Iterable[bytes], redactor: Redactor) -> bool:
    return any(redactor.found for _ in redactor.clean_stream(chunks)) or redactor.found


def _gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


class _Counted:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = chunks
        self.size = 0

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            self.size += len(chunk)
            yield chunk
