"""A recorded reply as its client is to see it, read from disk a piece at a time."""

from __future__ import annotations

import io
from collections.abc import Callable, Generator, Iterable

from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.capture.replies.stored_reply import gzipped, with_header
from webmagic.errors import WebError
from webmagic.net.content_decoding import decoded, read_ahead
from webmagic.request import dummies
from webmagic.request.identity import Identity
from webmagic.request.incidental import ROUTING_COOKIE
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.request.redaction import restorable
from webmagic.request.redactor import Redactor
from webmagic.storage.objects import Objects
from webmagic.text.credentials import dummy_for
from webmagic.text.hashes import chunks_of

_SMALL_BODY_BYTES = 64 * 1024
_NOTHING_TO_RESTORE = Redactor()


class Playback:
    """One replayed reply. Its body has been checked against its hash before this exists."""

    def __init__(
        self,
        snapshot: CaptureSnapshot,
        objects: Objects,
        sent: Outgoing,
        identity: Identity,
        past_the_end: Callable[[], WebError],
        *,
        offline: bool,
    ) -> None:
        assert snapshot.body_hash
        is_small = snapshot.size <= _SMALL_BODY_BYTES
        stored = objects.read(snapshot.body_hash, _SMALL_BODY_BYTES) if is_small else None
        self._file = objects.open(snapshot.body_hash) if stored is None else io.BytesIO(stored)
        self._is_partial = snapshot.truncated
        self._past_the_end = past_the_end
        lines = snapshot.header_lines + _earlier_cookies(snapshot, offline)
        self._encoding = snapshot.headers.get("content-encoding", "")
        self._decodes = snapshot.asked_for_encoding and not sent.accepts(self._encoding)
        if self._decodes and self._encoding:
            lines = with_header(
                with_header(lines, "content-encoding", None), "content-length", None
            )
        self._restorer = _NOTHING_TO_RESTORE
        self.lacks_masked = False  # a value that the request no longer has stays a dummy
        if snapshot.masked:
            lines = self._restoring(snapshot.masked, identity, lines, sent.method)
        self.head = ReplyHead(snapshot.http_status, snapshot.reason, lines)
        # All that `chunks` would yield, where that is at hand.
        self.body = None if self._is_partial or self._decodes or self._restorer else stored
        self._note_dummies(identity)

    def chunks(self, wants_more: Callable[[], bool] = lambda: True) -> Generator[bytes]:
        tail = b""
        with self._file:
            for chunk in self._content():
                tail = tail[-32:] + chunk[-32:]
                yield chunk
        # Clients of language models stop at this event, and the stream has no more to say.
        if self._is_partial and not tail.rstrip().endswith(b"data: [DONE]"):
            raise self._past_the_end() if wants_more() else ConnectionAbortedError()

    def close(self) -> None:
        self._file.close()

    def __del__(self) -> None:
        if hasattr(self, "_file"):  # it has none if the body was damaged
            self.close()

    def _content(self) -> Iterable[bytes]:
        self._file.seek(0)
        chunks: Iterable[bytes] = chunks_of(self._file)
        if self._decodes:
            return self._restorer.clean_stream(self._decoded(chunks))
        if self._restorer and "gzip" in self._encoding.lower():
            return gzipped(self._restorer.clean_stream(self._decoded(chunks)))
        return self._restorer.clean_stream(chunks)

    def _decoded(self, chunks: Iterable[bytes]) -> Iterable[bytes]:
        try:
            yield from decoded(chunks, self._encoding)
        except WebError:
            if not self._is_partial:  # which ends in the middle of its compression
                raise

    def _restoring(
        self, masked: list[str], identity: Identity, lines: dummies.HeaderLines, method: str
    ) -> dummies.HeaderLines:
        """Put back what the reply repeated of the request's masked values."""
        values = restorable(identity) | restorable(identity.under(known=(), ignored=()))
        by_dummy = {dummy: value for value, dummy in values.items()}
        self.lacks_masked = any(one.encode() not in by_dummy for one in masked)
        restorer = Redactor((), by_dummy)
        lines = [(n, restorer.clean(v.encode("latin-1")).decode("latin-1")) for n, v in lines]
        in_body = Redactor((), by_dummy)
        if method == "HEAD" or not in_body.is_in(self._plain_body()):
            return lines
        self._restorer = restorer
        return with_header(lines, "content-length", str(sum(map(len, self._content()))))

    def _note_dummies(self, identity: Identity) -> None:
        lines, body = self.head.headers, b""
        if identity.is_sign_in:
            body = read_ahead(self._plain_body(), dummies.LARGEST_SIGN_IN_BYTES)[0]
        elif not (lines := [one for one in lines if one[0].lower() == "set-cookie"]):
            return
        reply = dummies.Reply(self.head.status, lines, body)
        dummies.note_replayed(identity.request, identity.is_sign_in, reply, identity.rules.issued)

    def _plain_body(self) -> Iterable[bytes]:
        self._file.seek(0)
        return self._decoded(chunks_of(self._file))


def _earlier_cookies(snapshot: CaptureSnapshot, offline: bool) -> dummies.HeaderLines:
    """0.4.0 gave many cookies one dummy. Online, each needs its own, to be exchanged by."""
    return [
        ("Set-Cookie", f"{name}={dummy if offline else dummy_for(snapshot.hash + name)}; Path=/")
        for name, dummy in (snapshot.cookies or {}).items()
        if offline or not ROUTING_COOKIE.fullmatch(name)
    ]
