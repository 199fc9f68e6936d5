"""Making the snapshot of a captured reply."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from webmagic.broker.compressed_file import file_holds_secret
from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.net.content_decoding import decoded_so_far, read_ahead
from webmagic.request.dummies import LARGEST_SIGN_IN_BYTES, HeaderLines
from webmagic.request.identity import Identity
from webmagic.request.operations.capture import (
    HEADER_NAME,
    CaptureRequest,
    CaptureSnapshot,
    by_name,
)
from webmagic.request.redaction import (
    KEPT_ECHO_NOTICE,
    SIGNED_LINK_NOTICE,
    ReplyRedactor,
    is_text,
    signature_in,
)
from webmagic.storage.objects import WritableObjects
from webmagic.text.hashes import chunks_of


class StoredReply:
    """One reply, from when its head arrives. `sent` and `identity` are of its request."""

    def __init__(self, sent: Outgoing, identity: Identity, head: ReplyHead) -> None:
        self._sent = sent
        self._is_anonymous = not identity.has_credentials
        self._head = head
        self._redactor = ReplyRedactor(identity, head.status)
        self._lines = self._redactor.issue([x for x in head.headers if HEADER_NAME.match(x[0])])
        headers = by_name(head.headers)
        self._encoding = headers.get("content-encoding", "")
        self._content_type = headers.get("content-type")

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
        redactor, status, notices = self._redactor, self._head.status, []
        start = read_ahead(self._decoded(body), LARGEST_SIGN_IN_BYTES * redactor.is_sign_in + 1)[0]
        redactor.grant([], start)
        lines = [(name, _printable(value)) for name, value in redactor.headers(self._lines)]
        was_asked = bool(self._encoding) and self._sent.accepts(self._encoding)
        is_textual = is_text(status, self._content_type, start)
        search = redactor.for_text() if is_textual else redactor.for_binary()
        if is_textual and search and search.is_in(self._decoded(body)):
            chunks = search.clean_stream(self._decoded(body))
            if "gzip" in self._encoding.lower():  # which its reader may undo by hand
                chunks = gzipped(chunks)
            else:
                lines = with_header(lines, "content-encoding", None)
            body_hash = objects.put_stream(chunks)
            with objects.open(body_hash) as stored:
                size = stored.seek(0, 2)
            lines = with_header(lines, "content-length", None if partial else str(size))
        else:
            body.seek(0)
            body_hash = objects.put_stream(chunks_of(body))
            if search and not is_textual and file_holds_secret(body, search):
                notices.append(KEPT_ECHO_NOTICE)
        content = self._decoded(body) if is_textual and not redactor.is_sign_in else ()
        if signature_in(lines, content, self._content_type, anonymous=self._is_anonymous):
            notices.append(SIGNED_LINK_NOTICE)
        return CaptureSnapshot(
            format=2,
            request=request,
            provider=self._sent.library,
            http_status=status,
            reason=_printable(redactor.for_text().clean_text(self._head.reason)),
            stored_headers=lines,
            size=size,
            truncated=partial,
            anonymous=self._is_anonymous,
            body_hash=body_hash,
            asked_for_encoding=was_asked,
            masked=redactor.masked,
            notices=[*redactor.notices, *notices],
        )

    def _decoded(self, body: BinaryIO) -> Iterator[bytes]:
        body.seek(0)
        return decoded_so_far(chunks_of(body), self._encoding)


def with_header(lines: HeaderLines, name: str, value: str | None) -> HeaderLines:
    """Change a header's value where it has one. None takes it out."""
    changed = ((spelt, value if spelt.lower() == name else old) for spelt, old in lines)
    return [(spelt, new) for spelt, new in changed if new is not None]


def gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def _printable(value: str) -> str:
    return re.sub(r"[^\t -~\x80-\xff]+", " ", value)
