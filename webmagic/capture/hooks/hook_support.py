"""What every hook needs. A hook is given its library's module, and so never imports it."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, NamedTuple

from webmagic.capture import escapes
from webmagic.capture.messages import Outgoing
from webmagic.capture.recordable import Refusal
from webmagic.capture.recorder import Recorder
from webmagic.capture.replies.tap import Tap

READ_BYTES = 64 * 1024

recorder: Recorder | None = None


class Patch(NamedTuple):
    """A method is patched on its class, which covers sessions that were made earlier."""

    owner: type
    method: str
    wrap: Callable[[Any], Any]  # given the original, returns what takes its place


class Unsupported(Exception):
    """Raised by a library's `patches`, with the reason."""


def current_recorder() -> Recorder | None:
    """Return None within a request that a hook has already seen, as when urllib3 retries."""
    return None if escapes.in_hook.get() else recorder


@contextlib.contextmanager
def sending(sent: Outgoing, tap: Tap | None) -> Iterator[None]:
    # Hooks that stay only to exchange dummies must not hide a request from an open archive.
    is_capturing = recorder and not recorder.is_closed
    try:
        with escapes.seen_by_hook(sent.host) if is_capturing else contextlib.nullcontext():
            yield
    except BaseException:
        if tap:
            tap.drop(Refusal("it got no reply", may_be_retried=True))
        raise


def attach_body(recorder: Recorder, sent: Outgoing, body: Any, encoding: str) -> Any:
    """Give `sent` a body as http.client takes it, and return what to send in its place."""
    if isinstance(body, str):
        sent.body = body.encode(encoding, "replace")
    elif isinstance(body, bytes | bytearray | memoryview | None):
        sent.body = bytes(body or b"")
    elif recorder.wants_body(sent):
        pieces = [body.read()] if hasattr(body, "read") else body
        body = sent.body = b"".join(
            piece.encode(encoding) if isinstance(piece, str) else piece for piece in pieces
        )
    else:
        sent.body = None
    return body


async def as_async(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk
