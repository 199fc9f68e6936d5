"""WARC 1.1 records as bytes. Nothing of this machine or this moment goes in."""

from __future__ import annotations

import gzip
import hashlib
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from webmagic.text.hashes import PREFIX, chunks_of

SOFTWARE = "software: webmagic"  # how the first record's block begins

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")
_COMPRESSION = 6  # zlib's own default; gzip's 9 is much slower for little gain


def record_id(name: str) -> str:
    return f"<{uuid.uuid5(uuid.NAMESPACE_URL, name).urn}>"


def header_lines(fields: Iterable[tuple[str, object]], encoding: str = "utf-8") -> bytes:
    """A value may come from a stranger's archive, and must not start a line of its own."""
    lines = (f"{name}: {value}" for name, value in fields if value is not None)
    return "".join(_CONTROLS.sub(" ", line) + "\r\n" for line in lines).encode(encoding, "replace")


def write_record(
    file: BinaryIO, fields: Mapping[str, object], payload: BinaryIO, http_head: bytes = b""
) -> None:
    """Append one record as a gzip member of its own, so that a replay tool can seek to it."""
    of_block, of_payload = hashlib.sha256(http_head), hashlib.sha256()
    for chunk in chunks_of(payload):
        of_block.update(chunk)
        of_payload.update(chunk)
    measured = {
        "WARC-Block-Digest": PREFIX + of_block.hexdigest(),
        "WARC-Payload-Digest": PREFIX + of_payload.hexdigest(),
        "Content-Length": len(http_head) + payload.tell(),
    }
    if fields["WARC-Type"] not in ("response", "resource"):
        del measured["WARC-Payload-Digest"]  # the standard gives other types no payload
    payload.seek(0)
    with gzip.GzipFile("", "wb", _COMPRESSION, file, mtime=0) as member:
        member.write(b"WARC/1.1\r\n" + header_lines({**fields, **measured}.items()) + b"\r\n")
        member.write(http_head)
        shutil.copyfileobj(payload, member)
        member.write(b"\r\n\r\n")


def size_of(payload: BinaryIO) -> int:
    size = payload.seek(0, os.SEEK_END)
    payload.seek(0)
    return size


def is_our_warc(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            head, _, block = file.read(1024).partition(b"\r\n\r\n")
    except (OSError, EOFError, zlib.error):
        return False
    return head.startswith(b"WARC/") and block.startswith(SOFTWARE.encode())
