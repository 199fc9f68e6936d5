"""Content decoding in bounded steps, which httpx's own decoders do not take."""

from __future__ import annotations

import contextlib
import itertools
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator

from webmagic.errors import Code, WebError

ACCEPT_ENCODING = "gzip, deflate, br, zstd"

_STEP = 256 * 1024
_MAX_LAYERS = 3
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_RAW_DEFLATE = -zlib.MAX_WBITS
_GZIP_MAGIC = b"\x1f\x8b"


def decoded(chunks: Iterable[bytes], content_encoding: str) -> Iterable[bytes]:
    codings = content_encoding.lower().replace(",", " ").split()
    # Like browsers, pass over labels that are no compression, such as "identity" or "utf-8".
    layers = [_DECODERS[coding] for coding in codings if coding in _DECODERS]
    if len(layers) > _MAX_LAYERS or {"compress", "x-compress", "dcb", "dcz"}.intersection(codings):
        raise WebError(Code.UPSTREAM, f"sent an encoding that we did not ask for ({codings[-1]})")
    for decode in reversed(layers):
        chunks = decode(chunks)
    return chunks


def decoded_so_far(chunks: Iterable[bytes], content_encoding: str) -> Iterator[bytes]:
    """For a body that may have been read in part, and so end in the middle of its compression."""
    with contextlib.suppress(WebError):
        yield from decoded(chunks, content_encoding)


def read_ahead(chunks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """Return at least the first `size` bytes, if there are that many, and the whole stream."""
    start, rest = bytearray(), iter(chunks)
    for chunk in rest:
        start += chunk
        if len(start) >= size:
            break
    return bytes(start), itertools.chain([bytes(start)], rest)


def _gzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    start, chunks = read_ahead(chunks, 2)
    # The Wayback Machine keeps this label on some bodies that it has already decoded.
    is_compressed = _GZIP_MAGIC.startswith(start[:2]) or (start[:1] == b"x" and _is_zlib(start))
    yield from _inflated(chunks, _GZIP_OR_ZLIB) if is_compressed else chunks


def _deflate(chunks: Iterable[bytes]) -> Iterator[bytes]:
    start, chunks = read_ahead(chunks, 2)
    # The standard wants zlib's wrapper, which some servers leave out (RFC 9110, 8.4.1.2).
    is_wrapped = start.startswith(_GZIP_MAGIC) or _is_zlib(start)
    yield from _inflated(chunks, _GZIP_OR_ZLIB if is_wrapped else _RAW_DEFLATE)


def _is_zlib(start: bytes) -> bool:
    return len(start) >= 2 and start[0] & 0x8F == 8 and int.from_bytes(start[:2]) % 31 == 0


def _inflated(chunks: Iterable[bytes], wrapper: int) -> Iterator[bytes]:
    inflater = zlib.decompressobj(wrapper)
    started = False
    for data in chunks:
        started = started or bool(data)
        while True:
            if inflater.eof:
                # A gzip body may hold several members. What else follows one is padding.
                if not data or not _GZIP_MAGIC.startswith(data[:2]):
                    break
                inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                piece = inflater.decompress(data, _STEP)
            except zlib.error:
                raise _damaged() from None
            yield piece
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if not data and len(piece) < _STEP:
                break
    if started and not inflater.eof:
        raise _cut_short()


def _brotli(chunks: Iterable[bytes]) -> Iterator[bytes]:
    import brotli

    decoder = brotli.Decompressor()
    started = False
    try:
        for data in filter(None, chunks):
            started = True
            yield (piece := decoder.process(data, output_buffer_limit=_STEP))
            # It may have taken all the input, and still hold output back.
            while not decoder.is_finished() and (piece or not decoder.can_accept_more_data()):
                yield (piece := decoder.process(b"", output_buffer_limit=_STEP))
    except brotli.error:
        raise _damaged() from None
    if started and not decoder.is_finished():
        raise _cut_short()


def _zstd(chunks: Iterable[bytes]) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    frame = None  # a body may hold several
    try:
        for data in chunks:
            while data or (frame and not frame.needs_input):
                frame = frame or zstd.ZstdDecompressor()
                yield frame.decompress(data, _STEP)
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    except zstd.ZstdError:
        raise _damaged() from None
    if frame:
        raise _cut_short()


def _damaged() -> WebError:
    return WebError(Code.UPSTREAM, "sent a damaged compressed body")


def _cut_short() -> WebError:
    return WebError(Code.UPSTREAM, "the compressed body was cut short")


_DECODERS: dict[str, Callable[[Iterable[bytes]], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
