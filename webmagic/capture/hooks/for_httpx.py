"""httpx and httpx2, at their default transports, which send one hop and decode nothing."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

from webmagic.capture.hooks.hook_support import Patch, as_async, current_recorder, sending
from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.tap import Tap


class _ReplyStream:
    """A reply's body. `source` is closed with it, and then the `live` stream if there is one."""

    def __init__(self, chunks: Any, source: Playback | Tap, live: Any = None) -> None:
        self._chunks = chunks
        self._source = source
        self._live = live

    def __iter__(self) -> Iterator[bytes]:
        yield from self._chunks

    def __aiter__(self) -> AsyncIterator[bytes]:
        chunks: AsyncIterator[bytes] = self._chunks
        return chunks

    def close(self) -> None:
        try:
            self._source.close()
        finally:
            if self._live is not None:
                self._live.close()

    def __del__(self) -> None:
        self._source.close()

    async def aclose(self) -> None:
        try:
            self._source.close()
        finally:
            if self._live is not None:
                await self._live.aclose()


def patches(httpx: Any) -> list[Patch]:
    stream = type("Stream", (_ReplyStream, httpx.SyncByteStream, httpx.AsyncByteStream), {})
    return [
        Patch(httpx.HTTPTransport, "handle_request", functools.partial(_wrap, httpx, stream)),
        Patch(
            httpx.AsyncHTTPTransport,
            "handle_async_request",
            functools.partial(_wrap_async, httpx, stream),
        ),
    ]


def _wrap(httpx: Any, stream: type[_ReplyStream], original: Any) -> Any:
    @functools.wraps(original)
    def handle_request(self: Any, request: Any) -> Any:
        if not (recorder := current_recorder()):
            return original(self, request)
        sent = _outgoing(httpx, request)
        if sent.body is None and recorder.wants_body(sent):
            sent.body = request.read()
        step = recorder.begin(sent)
        if isinstance(step, Playback):
            return _response(httpx, step.head, stream(step.chunks(), step))
        with sending(sent, step):
            live = original(self, _to_send(httpx, request, sent))
        if step:
            step.start(_head(live))
            live.stream = stream(step.read(iter(live.stream)), step, live.stream)
        return live

    return handle_request


def _wrap_async(httpx: Any, stream: type[_ReplyStream], original: Any) -> Any:
    @functools.wraps(original)
    async def handle_async_request(self: Any, request: Any) -> Any:
        if not (recorder := current_recorder()):
            return await original(self, request)
        sent = _outgoing(httpx, request)
        if sent.body is None and recorder.wants_body(sent):
            sent.body = await request.aread()
        step = recorder.begin(sent)
        if isinstance(step, Playback):
            return _response(httpx, step.head, stream(as_async(step.chunks()), step))
        with sending(sent, step):
            live = await original(self, _to_send(httpx, request, sent))
        if step:
            step.start(_head(live))
            live.stream = stream(await step.read_async(aiter(live.stream)), step, live.stream)
        return live

    return handle_async_request


def _outgoing(httpx: Any, request: Any) -> Outgoing:
    # A client turns an address's user and password into a header, and leaves them in place too.
    url = request.url
    whole = f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}"
    sent = Outgoing(httpx.__name__, request.method, whole, request.headers.raw)
    is_in_memory = isinstance(request.stream, httpx.ByteStream)
    sent.body = request.read() if is_in_memory else None
    return sent


def _to_send(httpx: Any, request: Any, sent: Outgoing) -> Any:
    if not (real := sent.redeemed):
        return request
    stream = httpx.ByteStream(real.content) if real.content else request.stream
    headers = httpx.Headers(real.headers, encoding="latin-1")
    return httpx.Request(
        real.method, real.url, headers=headers, stream=stream, extensions=request.extensions
    )


def _head(live: Any) -> ReplyHead:
    return ReplyHead.of(live.status_code, live.reason_phrase, live.headers.raw)


def _response(httpx: Any, head: ReplyHead, stream: _ReplyStream) -> Any:
    headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in head.headers]
    extensions = {"http_version": b"HTTP/1.1", "reason_phrase": head.reason.encode("latin-1")}
    return httpx.Response(head.status, headers=headers, stream=stream, extensions=extensions)
