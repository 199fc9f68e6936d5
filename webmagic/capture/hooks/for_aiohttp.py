"""aiohttp, and so fsspec, through a middleware that is added to every request."""

from __future__ import annotations

import functools
import sys
import zlib
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any

from webmagic.capture.hooks.hook_support import (
    Patch,
    Unsupported,
    as_async,
    current_recorder,
    sending,
)
from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.tap import Tap
from webmagic.request.operations.capture import by_name

_STEP = 256 * 1024
_ENCODINGS = ("gzip", "deflate")

_wants_wire_bytes = ContextVar("wants_wire_bytes", default=False)


def patches(aiohttp: Any) -> list[Patch]:
    if not hasattr(aiohttp.payload.Payload, "as_bytes"):
        raise Unsupported("capture needs version 3.12.2 or later")
    if not hasattr(aiohttp.StreamReader, "_wait"):
        raise Unsupported("this version is not supported")
    reader = type("StreamReader", (_PullingReader, aiohttp.StreamReader), {})
    return [
        Patch(aiohttp.ClientSession, "_request", functools.partial(_wrap, aiohttp, reader)),
        Patch(aiohttp.client_proto.ResponseHandler, "set_response_params", _wrap_parser_setup),
    ]


def _wrap_parser_setup(original: Any) -> Any:
    @functools.wraps(original)
    def set_response_params(self: Any, **options: Any) -> Any:
        if _wants_wire_bytes.get():
            options["auto_decompress"] = False
        return original(self, **options)

    return set_response_params


def _wrap(aiohttp: Any, reader: Any, original: Any) -> Any:
    @functools.wraps(original)
    async def _request(self: Any, *arguments: Any, **options: Any) -> Any:
        if current_recorder():
            own, decodes = options.get("middlewares"), options.get("auto_decompress")
            decodes = self.auto_decompress if decodes is None else decodes
            ours = _Middleware(aiohttp, reader, decodes)
            options["middlewares"] = (*(self._middlewares or () if own is None else own), ours)
        return await original(self, *arguments, **options)

    return _request


class _Middleware:
    """The innermost one of a call, which sees each of its hops."""

    def __init__(self, aiohttp: Any, reader: Any, decodes: bool) -> None:
        self._aiohttp = aiohttp
        self._reader = reader
        self._decodes = decodes

    async def __call__(self, request: Any, handler: Any) -> Any:
        if not (recorder := current_recorder()):
            return await handler(request)
        sent = Outgoing("aiohttp", request.method, str(request.url), request.headers.items())
        if isinstance(request.body, self._aiohttp.payload.Payload):
            sent.body = await request.body.as_bytes() if recorder.wants_body(sent) else None
        if self._decodes:  # only these can be decoded here, a piece at a time
            sent.headers["accept-encoding"] = ", ".join(filter(sent.accepts, _ENCODINGS))
        step = recorder.begin(sent)
        if isinstance(step, Playback):
            response = await self._replayed(request, step.head)
            return self._reading(response, step.head, as_async(step.chunks()), step)
        if real := sent.redeemed:
            request.url = type(request.url)(real.url, encoded=True)
            if real.content:
                await request.update_body(real.content)
            request.headers.update(
                {n: v for n, v in real.headers.items() if n != "accept-encoding"}
            )
        if step and "Accept-Encoding" in request.headers:
            request.headers["Accept-Encoding"] = sent.headers["accept-encoding"] or "identity"
        token = _wants_wire_bytes.set(bool(step))
        try:
            with sending(sent, step):
                response = await handler(request)
        finally:
            _wants_wire_bytes.reset(token)
        if not step:
            return response
        head = ReplyHead.of(response.status, response.reason, response.raw_headers)
        try:
            step.start(head)
            chunks = await step.read_async(_chunks_of(response.content))
        except BaseException:
            response.close()
            raise
        return self._reading(response, head, chunks, step)

    async def _replayed(self, request: Any, head: ReplyHead) -> Any:
        """Have aiohttp make its own response, over a connection that leads nowhere."""
        loop, nowhere = sys.modules["asyncio"].get_running_loop(), _Nowhere()
        protocol = self._aiohttp.client_proto.ResponseHandler(loop)
        protocol.transport = nowhere
        protocol.set_response_params(skip_payload=True, auto_decompress=False)
        connection = self._aiohttp.connector.Connection(
            nowhere, request.connection_key, protocol, loop
        )
        response = await request.send(connection)
        protocol.data_received(head.encode())
        return await response.start(connection)

    def _reading(
        self, response: Any, head: ReplyHead, chunks: AsyncIterator[bytes], source: Playback | Tap
    ) -> Any:
        encoding = by_name(head.headers).get("content-encoding", "").lower()
        if self._decodes and encoding in _ENCODINGS:
            chunks = _inflated(chunks, self._aiohttp.ClientPayloadError)
        loop = sys.modules["asyncio"].get_running_loop()
        response.content = self._reader(_Nowhere(), _STEP, loop=loop)
        response.content.pull_from(chunks, source)
        return response


class _PullingReader:
    """Mixed into aiohttp's StreamReader, to take a chunk whenever that would wait for one."""

    def pull_from(self, chunks: AsyncIterator[bytes], source: Playback | Tap) -> None:
        self._chunks = chunks
        self._source = source
        self._pulling: Any = None

    async def _wait(self: Any, caller: str) -> None:
        asyncio = sys.modules["asyncio"]
        # In a task of its own, since a reader that timed out may wait again for the same chunk.
        self._pulling = self._pulling or asyncio.ensure_future(_next_chunk(self._chunks))
        chunk = await asyncio.shield(self._pulling)
        self._pulling = None
        if chunk:
            self.feed_data(chunk)
        else:
            self.feed_eof()

    def set_exception(self, *arguments: Any) -> None:
        """A response calls this when it is released or closed."""
        super().set_exception(*arguments)  # type: ignore[misc]
        self._source.close()
        if self._pulling:
            self._pulling.cancel()

    def __del__(self) -> None:
        self._source.close()


class _Nowhere:
    """Stands for a transport, a connector and a protocol, none of which has anything to do."""

    connected = True
    _reading_paused = False

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments, **options: None


async def _next_chunk(chunks: AsyncIterator[bytes]) -> bytes:
    async for chunk in chunks:
        if chunk:
            return chunk
    return b""


async def _chunks_of(content: Any) -> AsyncIterator[bytes]:
    while chunk := await content.readany():
        yield chunk


async def _inflated(chunks: AsyncIterator[bytes], error: type[Exception]) -> AsyncIterator[bytes]:
    inflater = None
    try:
        async for data in chunks:
            while data:
                if inflater is None or inflater.eof:  # a gzip body may hold several members
                    is_wrapped = data[0] == 0x1F or data[0] & 0xF == 8
                    inflater = zlib.decompressobj(32 + 15 if is_wrapped else -15)
                yield inflater.decompress(data, _STEP)
                data = inflater.unused_data.lstrip(b"\0") or inflater.unconsumed_tail
        if inflater:
            yield inflater.flush()
    except zlib.error as damage:
        raise error(f"Cannot decode the reply: {damage}") from None
