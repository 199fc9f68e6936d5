"""Content decoding in bounded steps, which httpx's own decoders do not take."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator

from webmagic.errors import Code, WebError

_STEP = 256 * 1024
_MAX_LAYERS = 3
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_GZIP_MAGIC = b"\x1f\x8b"


def decoded(chunks: Iterable[bytes], content_encoding: str) -> Iterable[bytes]:
    # Like browsers, pass over labels that are no compression, such as "identity" or "utf-8".
    codings = content_encoding.lower().replace(",", " ").split()
    layers = sum(coding in ("gzip", "x-gzip", "deflate") for coding in codings)
    if layers > _MAX_LAYERS or {"br", "zstd", "compress"}.intersection(codings):
        raise WebError(Code.UPSTREAM, f"sent an encoding that we did not ask for ({codings[-1]})")
    for _ in range(layers):
        chunks = _inflated(chunks)
    return chunks


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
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
                raise WebError(Code.UPSTREAM, "sent a damaged compressed body") from None
            yield piece
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if not data and len(piece) < _STEP:
                break
    if started and not inflater.eof:
        raise WebError(Code.UPSTREAM, "the compressed body was cut short")
