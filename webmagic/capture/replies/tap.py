"""Copying a live reply to disk while its client reads it."""

from __future__ import annotations

import itertools
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Protocol, cast

from webmagic.capture.messages import ReplyHead, by_name
from webmagic.capture.recordable import TOO_LARGE, Refusal
from webmagic.errors import WebError
from webmagic.storage.atomic_files import make_folder, unwritable

_SMALL_BODY_BYTES = 1024 * 1024

_is_collecting = False


def note_collection(phase: str, info: Any) -> None:
    """For `gc.callbacks`. A collection may close a reply while this thread holds our locks."""
    global _is_collecting
    _is_collecting = phase == "start"


class Destination(Protocol):
    def begin(self, head: ReplyHead) -> None: ...
    def record(self, body: BinaryIO, size: int, *, partial: bool) -> None: ...
    def refuse(self, refusal: Refusal) -> None: ...


class Tap:
    """One reply on its way to its client, from when it is asked for until it is recorded.

    A hook calls `start`, passes the body through `read` or `read_async`, and calls `close` when
    the client does. One thread has it at a time.
    """

    def __init__(
        self,
        destination: Destination,
        method: str,
        folder: Path,
        limit: int | None,
    ) -> None:
        self.is_done = False  # recorded or dropped
        self.is_abandoned = False  # closed, and waiting for a safe moment to be recorded
        self.destination = destination
        self._method = method
        self._folder = folder
        self._limit = limit
        self._file: BinaryIO | None = None
        self._size = 0
        self._expected: int | None = None
        self._read_at_once = False

    def start(self, head: ReplyHead) -> None:
        headers = by_name(head.headers)
        length = "" if "transfer-encoding" in headers else headers.get("content-length", "")
        self._expected = int(length) if length.isdecimal() else None
        if self._method == "HEAD" or head.status in (204, 304):
            self._expected = 0
        if not 200 <= head.status <= 999:
            return self.drop(Refusal(f"its status is {head.status}"))
        if self._limit and (self._expected or 0) > self._limit:
            return self.drop(TOO_LARGE)
        # Clients often look only at the status of these, and then neither read nor close them.
        is_small = self._expected is not None and self._expected <= _SMALL_BODY_BYTES
        is_stream = "event-stream" in headers.get("content-type", "")
        self._read_at_once = head.status >= 300 or (is_small and not is_stream)
        self.destination.begin(head)
        spool = tempfile.SpooledTemporaryFile(_SMALL_BODY_BYTES, dir=str(self._folder))  # noqa: SIM115
        self._file = cast(BinaryIO, spool)
        if self._expected == 0:
            self._finish(partial=False)
        return None

    def read(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Return the same chunks, each copied before the client has it."""
        copied, ahead = self._copied(chunks), []
        try:
            while self._wants_more() and (chunk := next(copied, None)) is not None:
                ahead.append(chunk)
        except WebError:
            raise
        except Exception as error:  # the client expects it when it reads, and no sooner
            return itertools.chain(ahead, _raising(error))
        return itertools.chain(ahead, copied)

    async def read_async(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        copied, ahead, failure = self._copied_async(chunks), [], None
        try:
            while self._wants_more() and (chunk := await anext(copied, None)) is not None:
                ahead.append(chunk)
        except WebError:
            raise
        except Exception as error:
            failure = error

        async def in_turn() -> AsyncIterator[bytes]:
            for chunk in ahead:
                yield chunk
            if failure:
                raise failure
            async for chunk in copied:
                yield chunk

        return in_turn()

    def close(self) -> None:
        """Record as much as the client wanted, unless it was stopped from outside."""
        error = sys.exception()
        if error and not isinstance(error, Exception | GeneratorExit):
            self.drop(Refusal("it was interrupted"))
        elif _is_collecting:
            self.is_abandoned = True
        else:
            self._finish(partial=True)

    def drop(self, refusal: Refusal) -> None:
        """Give up recording it. The client goes on reading, if there is anything to read."""
        if self._file:
            self._file.close()
            self._file = None
        if not self.is_done:
            self.is_done = True
            self.destination.refuse(refusal)

    def _wants_more(self) -> bool:
        return self._read_at_once and self._size <= _SMALL_BODY_BYTES

    def _copied(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            for chunk in chunks:
                self._write(chunk)
                yield chunk
        except GeneratorExit:
            raise
        except BaseException:
            self._fail()
            raise
        self._end()

    async def _copied_async(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        while True:
            # Not around the yield, where a loop that shuts down would throw its cancellation.
            try:
                if (chunk := await anext(chunks, None)) is None:
                    break
                self._write(chunk)
            except BaseException:
                self._fail()
                raise
            yield chunk
        self._end()

    def _write(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if not self._file:
            return
        if self._limit and self._size > self._limit:
            self.drop(TOO_LARGE)
            return
        try:
            if self._size > _SMALL_BODY_BYTES >= self._size - len(chunk):
                make_folder(self._folder)
            self._file.write(chunk)
        except OSError as error:
            raise unwritable(self._folder, error) from None
        if self._size == self._expected:  # a client that knows the length may not read on
            self._finish(partial=False)

    def _end(self) -> None:
        if self._expected is None:
            self._finish(partial=False)
        else:
            self._fail()

    def _fail(self) -> None:
        self.drop(Refusal("its reply was cut short", may_be_retried=True))

    def _finish(self, *, partial: bool) -> None:
        file, self._file = self._file, None
        if file:
            self.is_done = True
            with file:
                self.destination.record(file, self._size, partial=partial)


def _raising(error: Exception) -> Iterator[bytes]:
    yield b""
    raise error
