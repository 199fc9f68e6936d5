"""A recorded reply as its client is to see it, read from disk a piece at a time."""

from __future__ import annotations

import io
from collections.abc import Callable, Generator
from typing import BinaryIO

from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.errors import WebError
from webmagic.net.content_decoding import decoded
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.storage.objects import Objects
from webmagic.text.hashes import chunks_of

_SMALL_BODY_BYTES = 64 * 1024


class Playback:
    """One replayed reply. Its body has been checked against its hash before this exists."""

    def __init__(
        self,
        snapshot: CaptureSnapshot,
        objects: Objects,
        sent: Outgoing,
        with_cookies: bool,
        past_the_end: Callable[[], WebError],
    ) -> None:
        assert snapshot.body_hash
        self._file: BinaryIO
        if snapshot.size <= _SMALL_BODY_BYTES:
            self._file = io.BytesIO(objects.read(snapshot.body_hash, _SMALL_BODY_BYTES))
        else:
            self._file = objects.open(snapshot.body_hash)
        self._is_partial = snapshot.truncated
        self._past_the_end = past_the_end
        headers = dict(snapshot.headers)
        self._encoding = ""
        if snapshot.asked_for_encoding and not sent.accepts(headers.get("content-encoding", "")):
            self._encoding = headers.pop("content-encoding", "")
            if self._encoding:
                headers.pop("content-length", None)
        lines = [(name.title(), value) for name, value in headers.items()]
        if with_cookies:
            lines += [
                ("Set-Cookie", f"{n}={dummy}; Path=/") for n, dummy in snapshot.cookies.items()
            ]
        self.head = ReplyHead(snapshot.http_status, snapshot.reason, lines)

    def chunks(self) -> Generator[bytes]:
        yield from decoded(self._stored(), self._encoding)

    def close(self) -> None:
        self._file.close()

    def __del__(self) -> None:
        if hasattr(self, "_file"):  # it has none if the body was damaged
            self.close()

    def _stored(self) -> Generator[bytes]:
        tail = b""
        with self._file:
            for chunk in chunks_of(self._file):
                tail = tail[-32:] + chunk[-32:]
                yield chunk
        # Clients of language models stop at this event, and the stream has no more to say.
        if self._is_partial and not tail.rstrip().endswith(b"data: [DONE]"):
            raise self._past_the_end()
