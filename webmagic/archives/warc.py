"""An archive as WARC 1.1 records. Nothing of this machine or this moment goes in.

A replay tool shows whatever stands at an address as that site's page. So only the site's own
answer to a GET goes there, and all else goes under a `urn:`, with a label that says what it is.
"""

from __future__ import annotations

import gzip
import hashlib
import io
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Mapping, Sequence
from http.client import responses
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urldefrag

from w3lib.url import safe_url_string

from webmagic import __version__
from webmagic.request.operations.add import SuppliedSnapshot
from webmagic.request.operations.capture import HEADER_NAME, CaptureSnapshot
from webmagic.request.operations.fetch import RENDERED_TYPE, FetchSnapshot
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording
from webmagic.text.hashes import PREFIX, chunks_of, hash_of
from webmagic.text.urls import is_web_url

Page = FetchSnapshot | CaptureSnapshot

_UNKNOWN_TYPE = "application/octet-stream"
_FRAMING = ("content-length", "transfer-encoding")
_FROM_THE_SITE = ("direct", "browser")
_NOTICE = (
    "Exported from a webmagic archive, not recorded from the wire. Each response's status line and "
    "headers are rebuilt from the few that were kept, and credentials are masked. Webmagic-Content "
    "says what each record is. Records under urn:webmagic: are not a site's answer at its address."
)
_SOFTWARE = "software: webmagic"  # how the first record's block begins

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")
_COMPRESSION = 6  # zlib's own default; gzip's 9 is much slower for little gain


def is_page(recording: Recording) -> bool:
    return issubclass(recording.operation.snapshot_type, Page)


def write_warc(
    file: BinaryIO, archive: Archive, recordings: Sequence[Recording], stamps: Mapping[str, bytes]
) -> None:
    """Write each snapshot once, oldest first, and then the stamps' files."""
    unique: dict[str, Recording] = {}
    for one in sorted(recordings, key=lambda one: (one.recorded_at, one.name)):
        unique.setdefault(one.hash, one)
    date = max(one.recorded_at for one in unique.values())
    info = [("format", "WARC File Format 1.1"), ("description", _NOTICE)]
    block = f"{_SOFTWARE} {__version__}\r\n".encode() + _header_lines(info)
    identity = hash_of(" ".join([*(one.name for one in unique.values()), *sorted(stamps)]).encode())
    fields = _fields("warcinfo", identity, date, None, "application/warc-fields")
    _write_record(file, fields, io.BytesIO(block))
    for one in unique.values():
        if one.hash in one.withheld:
            _write_withheld(file, one)
        else:
            snapshot = archive.snapshot(one)
            assert isinstance(snapshot, Page)
            _PageWriter(file, archive, snapshot).write()
    for name, content in sorted(stamps.items()):
        media_type = "application/timestamp-reply" if name.endswith(".tsr") else "text/plain"
        fields = _fields("resource", f"{identity}/{name}", date, f"urn:webmagic:{name}", media_type)
        _write_record(file, fields | {"Webmagic-Content": "stamp"}, io.BytesIO(content))


def _fields(kind: str, name: str, date: str, uri: str | None, media_type: str) -> dict[str, object]:
    return {
        "WARC-Type": kind,
        "WARC-Record-ID": _record_id(name),
        "WARC-Date": date,
        "WARC-Target-URI": uri,
        "Content-Type": media_type,
    }


def _write_withheld(file: BinaryIO, recording: Recording) -> None:
    uri = f"urn:webmagic:{recording.hash}:withheld"
    fields = _fields("metadata", recording.name, recording.recorded_at, uri, "application/json")
    fields |= {
        "Webmagic-Content": "withheld",
        "Webmagic-Hash": recording.hash,
        "Webmagic-Request": recording.subject,
        "Webmagic-Provider": recording.provider or None,
    }
    _write_record(file, fields, io.BytesIO(recording.encode()))


class _PageWriter:
    """Writes the records of one snapshot."""

    def __init__(self, file: BinaryIO, archive: Archive, snapshot: Page) -> None:
        self._file = file
        self._objects = archive.objects
        self._snapshot = snapshot

    def write(self) -> None:
        snapshot = self._snapshot
        if snapshot.body_hash:
            with self._objects.open(snapshot.body_hash) as body:
                self._write_body(body)
        if isinstance(snapshot, FetchSnapshot) and snapshot.rendered_hash:
            with self._objects.open(snapshot.rendered_hash) as document:
                self._write("resource", "rendered", RENDERED_TYPE, document)
        with self._objects.open(snapshot.hash) as stored:
            self._write("metadata", "snapshot", "application/json", stored)

    def _write_body(self, body: BinaryIO) -> None:
        snapshot = self._snapshot
        asked = _replayable(snapshot.subject)
        served = _replayable(getattr(snapshot, "final_url", None) or snapshot.subject)
        label, headers = _label_of(snapshot), _headers_of(snapshot)
        if label != "served" or not (served and snapshot.http_status):
            # The type that a hosted reader gives is the page's, and not that of its own reply.
            is_typed = label != "reader-reply" and "content-encoding" not in headers
            media_type = headers.get("content-type") if is_typed else None
            self._write("resource", label, media_type or _UNKNOWN_TYPE, body)
            return
        # A work's full text is found by looking it up, and its address never led there.
        if asked and asked != served and not getattr(snapshot.request, "full_text", False):
            # The hops were not kept, and without this the cited address would not replay.
            self._write_response("redirect", asked, 302, {"location": served}, io.BytesIO())
        self._write_response(label, served, snapshot.http_status, headers, body)

    def _write_response(
        self, label: str, url: str, status: int, headers: Mapping[str, str], body: BinaryIO
    ) -> None:
        kept = [
            (name.title(), value)
            for name, value in sorted(headers.items())
            if HEADER_NAME.match(name) and name.lower() not in _FRAMING
        ]
        encoding = "latin-1" if isinstance(self._snapshot, CaptureSnapshot) else "utf-8"
        head = f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}\r\n".encode()
        head += _header_lines([*kept, ("Content-Length", _size_of(body))], encoding) + b"\r\n"
        self._write("response", label, "application/http; msgtype=response", body, url, head)

    def _write(
        self,
        kind: str,
        label: str,
        media_type: str,
        payload: BinaryIO,
        url: str | None = None,
        http_head: bytes = b"",
    ) -> None:
        snapshot = self._snapshot
        name = f"urn:webmagic:{snapshot.hash}:{label}"
        fields = _fields(kind, name, snapshot.retrieved_at, url or name, media_type)
        if label != "snapshot":
            fields["WARC-Concurrent-To"] = _record_id(f"urn:webmagic:{snapshot.hash}:snapshot")
        if label != "snapshot" and isinstance(snapshot, CaptureSnapshot) and snapshot.truncated:
            fields["WARC-Truncated"] = "unspecified"
        fields |= {
            "Webmagic-Content": label,
            "Webmagic-Hash": snapshot.hash,
            "Webmagic-Request": snapshot.subject,
            "Webmagic-Provider": snapshot.provider,
            "Webmagic-Notice": snapshot.notice,
        }
        _write_record(self._file, fields, payload, http_head)


def _label_of(snapshot: Page) -> str:
    """Say what the body is."""
    if isinstance(snapshot, SuppliedSnapshot):
        return "supplied"
    if isinstance(snapshot, CaptureSnapshot):
        method, is_cut = snapshot.method, snapshot.truncated
    elif not snapshot.original:
        return "reader-reply"
    elif snapshot.provider not in _FROM_THE_SITE:
        return "archived-copy"
    else:
        method, is_cut = "POST" if snapshot.request.is_post else "GET", False
    if method != "GET":
        return f"{method.lower()}-reply"
    return "partial" if is_cut or snapshot.http_status in (206, 304) else "served"


def _headers_of(snapshot: Page) -> dict[str, str]:
    """A fetched body is stored decoded, and a captured one still in its Content-Encoding."""
    headers = dict(snapshot.headers or {})
    if isinstance(snapshot, FetchSnapshot):
        headers.pop("content-encoding", None)
        if snapshot.content_type_header:
            headers["content-type"] = snapshot.content_type_header
    return headers


def _replayable(url: str) -> str | None:
    """Return the address as a browser would ask for it."""
    try:
        return safe_url_string(urldefrag(url).url) if is_web_url(url) else None
    except ValueError:
        return None


def _record_id(name: str) -> str:
    return f"<{uuid.uuid5(uuid.NAMESPACE_URL, name).urn}>"


def _header_lines(fields: Iterable[tuple[str, object]], encoding: str = "utf-8") -> bytes:
    """A value may come from a stranger's archive, and must not start a line of its own."""
    lines = (f"{name}: {value}" for name, value in fields if value is not None)
    return "".join(_CONTROLS.sub(" ", line) + "\r\n" for line in lines).encode(encoding, "replace")


def _write_record(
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
        member.write(b"WARC/1.1\r\n" + _header_lines({**fields, **measured}.items()) + b"\r\n")
        member.write(http_head)
        shutil.copyfileobj(payload, member)
        member.write(b"\r\n\r\n")


def _size_of(payload: BinaryIO) -> int:
    size = payload.seek(0, os.SEEK_END)
    payload.seek(0)
    return size


def is_our_warc(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            head, _, block = file.read(1024).partition(b"\r\n\r\n")
    except (OSError, EOFError, zlib.error):
        return False
    return head.startswith(b"WARC/") and block.startswith(_SOFTWARE.encode())
