"""Pictures of a PDF's pages, since the text that was read from one can differ from the print."""

from __future__ import annotations

import struct
import threading
import zlib
from collections.abc import Collection
from contextlib import closing, suppress
from functools import partial
from typing import Any

from webmagic.broker.runtime import process_pool
from webmagic.broker.session import Session
from webmagic.request.snapshot import Snapshot

_LONG_SIDE = 1400  # pixels, at which a journal's small print can still be read


def pictures_of(session: Session, snapshot: Snapshot, pages: Collection[int]) -> dict[int, bytes]:
    """Return a PNG for each page that can be drawn. Like all work on a PDF, it runs in a worker."""
    pool = process_pool.process_pool()
    limits = pool.limits(session.home.settings_files.load())
    with session.body_of(snapshot).file as file:
        task = partial(_draw, file.read(), pages)
    try:
        return pool.run(task, limits, threading.Event())
    except (
        process_pool.CannotStart,
        process_pool.OutOfTime,
        process_pool.OutOfMemory,
        process_pool.WorkerCrashed,
    ):
        return {}


def _draw(body: bytes, pages: Collection[int]) -> dict[int, bytes]:
    import pypdfium2 as pdfium

    pictures = {}
    with suppress(pdfium.PdfiumError), closing(pdfium.PdfDocument(body)) as pdf:
        pdf.init_forms()  # or what was typed into a form would be left out
        for number in pages:
            page = pdf[number - 1]
            bitmap = page.render(scale=_LONG_SIDE / max(page.get_size()), grayscale=True)
            pictures[number] = _png(bitmap.to_numpy().reshape(bitmap.height, bitmap.width))
    return pictures


def _png(grey: Any) -> bytes:
    """Sixteen greys are enough for print, and halve the file."""
    height, width = grey.shape[0], grey.shape[1] // 2 * 2
    pairs = grey[:, 0:width:2] & 0xF0 | grey[:, 1:width:2] >> 4
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 4, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pairs)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks
    )
