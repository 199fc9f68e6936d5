"""Copying a live reply to disk while its client reads it."""

from __future__ import annotations

import sys
import tempfile
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Protocol, cast

from webmagic.capture.messages import ReplyHead
from webmagic.capture.recordable import TOO_LARGE, Refusal
from webmagic.errors import WebError
from webmagic.request.operations.capture import by_name
from webmagic.storage.atomic_files import make_folder, unwritable

_SMALL_BODY_BYTES = 1024 * 1024
_MARGIN_BYTES = 4 * 1024 * 1024  # more than the pipes between a program and its reader hold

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
    the client does, before the connection goes. One thread has it at a time.
    """

    def __init__(
        self, destination: Destination, method: str, folder: Path, limit: int | None
    ) -> None:
        self.is_done = False  # recorded or dropped
        self.is_abandoned = False  # closed, and waiting for a safe moment to be recorded
        self.is_long_download = False  # neither known to be small, nor a stream of events
        self._destination = destination
        self._method = method
        self._folder = folder
        self._limit = limit
        self._file: BinaryIO | None = None
        self._size = 0
        self._expected: int | None = None
        self._read_at_once = False
        self._is_small = False
        self._rest: Iterator[bytes] = iter(())
        self._ahead: deque[bytes | Exception] = deque()  # what the client is yet to be given
        self._reading = threading.Lock()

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
        # Clients look only at the status of these, and go on to the next request.
        self._read_at_once = head.status >= 300
        is_stream = "event-stream" in headers.get("content-type", "")
        self._is_small = not is_stream and 0 < (self._expected or 0) <= _SMALL_BODY_BYTES
        self.is_long_download = not (is_stream or self._is_small)
        self._destination.begin(head)
        spool = tempfile.SpooledTemporaryFile(_SMALL_BODY_BYTES, dir=str(self._folder))  # noqa: SIM115
        self._file = cast(BinaryIO, spool)
        if self._expected == 0:
            self._finish(partial=False)
        return None

    def read(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Return the same chunks, each copied before the client has it."""
        self._rest = self._copied(chunks)
        while self._wants_more() and self._read_ahead():
            pass
        return self._in_turn()

    def read_rest(self) -> None:
        """Record the whole of a small reply that its client has left, which may read on later."""
        if self._is_small and self._reading.acquire(blocking=False):
            try:
                while self._file and self._read_ahead():
                    pass
            finally:
                self._reading.release()

    def read_margin(self, chunks: Iterator[bytes]) -> None:
        """Copy some more of what `read` was given, once the client has gone."""
        most = min(self._size + _MARGIN_BYTES, self._limit or sys.maxsize)
        for chunk in chunks:
            if self.is_done or self._size + len(chunk) > most:
                return
            self._write(chunk)
        self._end()

    def _read_ahead(self) -> bool:
        try:
            self._ahead.append(next(self._rest))
        except StopIteration:
            return False
        except WebError:
            raise
        except Exception as error:  # the client expects it when it reads, and no sooner
            self._ahead.append(error)
        return True

    def _in_turn(self) -> Iterator[bytes]:
        while True:
            with self._reading:
                if not (self._ahead or self._read_ahead()):
                    return
            if isinstance(piece := self._ahead.popleft(), Exception):
                raise piece
            yield piece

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
            if not self.is_abandoned:  # whose connection has gone
                self.read_rest()
            self._finish(partial=True)

    def drop(self, refusal: Refusal) -> None:
        """Give up recording it. The client goes on reading, if there is anything to read."""
        if self._file:
            self._file.close()
            self._file = None
        if not self.is_done:
            self.is_done = True
            self._destination.refuse(refusal)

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
            self._fail()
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
                self._destination.record(file, self._size, partial=partial)
