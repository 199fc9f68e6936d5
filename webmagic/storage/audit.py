"""The audit: one JSON line per request, in one file per process. Only this module reads it."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from webmagic.errors import Attempt
from webmagic.storage.atomic_files import open_or_create


class AuditEntry(msgspec.Struct):
    """One request. The field names are the stored format."""

    kind: str
    provider: str | None
    source: str  # "live", "cached" or "replayed"
    fallback: bool
    error: str | None
    invocation: str
    time: str
    request: str
    hash: str | None
    attempts: list[Attempt]

    @property
    def reply_hashes(self) -> list[str]:
        return [attempt.reply_hash for attempt in self.attempts if attempt.reply_hash]


_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder(AuditEntry)


class Audit:
    """A store's audit folder, and this process's file in it. Any thread may append."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = self._new_path()
        self._lock = threading.Lock()

    def append(self, entries: Iterable[AuditEntry]) -> None:
        """Raises OSError, which must not cost the caller a result."""
        lines = _ENCODER.encode_lines(entries)
        with self._lock:
            try:
                # Every hit and replay comes here, and `open` makes twice the system calls.
                descriptor = open_or_create(self._path, os.O_WRONLY | os.O_APPEND)
                try:
                    while lines:
                        lines = lines[os.write(descriptor, lines) :]
                finally:
                    os.close(descriptor)
            except OSError:
                self._path = self._new_path()  # the old file may now end in half a line
                raise

    def sync(self) -> None:
        with contextlib.suppress(OSError), open(self._path, "r+b") as file:
            os.fsync(file.fileno())

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.jsonl"))

    def entries(self, on_corrupt: Callable[[Path], None] = lambda _: None) -> Iterator[AuditEntry]:
        """Yield every entry, and report each line or file that cannot be read."""
        for path in self.files():
            try:
                for _, _, entry in _lines(path):
                    if entry:
                        yield entry
                    else:
                        on_corrupt(path)
            except OSError:
                on_corrupt(path)

    def mentions(self, prefix: str) -> bool:
        """Say whether this store once held it. What an archive replayed never entered it."""
        return any(
            digest.startswith(prefix)
            for entry in self.entries()
            if entry.source != "replayed"
            for digest in (entry.hash or "", *entry.reply_hashes)
        )

    def _new_path(self) -> Path:
        started = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        return self.folder / f"{started}-{os.urandom(4).hex()}.jsonl"


def blanked_lines(path: Path, is_unwanted: Callable[[AuditEntry], bool]) -> dict[int, bytes]:
    """Return, by offset, the unwanted lines without their requests and at their old lengths."""
    lines = {}
    for offset, line, entry in _lines(path):
        if entry and is_unwanted(entry):
            attempts = [
                attempt._replace(detail="", endpoint="", reply_hash=None)
                for attempt in entry.attempts
            ]
            blank = msgspec.structs.replace(entry, request="", hash=None, attempts=attempts)
            if len(encoded := _ENCODER.encode(blank)) >= len(line):
                # A line from before attempts had their later fields may have no room for them.
                encoded = _ENCODER.encode(msgspec.structs.replace(blank, attempts=[]))
            if len(encoded) < len(line):
                lines[offset] = encoded.ljust(len(line) - 1) + b"\n"
    return lines


def overwrite_lines(path: Path, lines: dict[int, bytes]) -> None:
    # In place, since a running kernel may be appending to this very file.
    with path.open("r+b") as file:
        for offset, line in lines.items():
            file.seek(offset)
            file.write(line)


def _lines(path: Path) -> Iterator[tuple[int, bytes, AuditEntry | None]]:
    """Yield each whole line with its offset and its entry. A crash may leave half of the last."""
    offset = 0
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                try:
                    entry = _DECODER.decode(line)
                except (msgspec.DecodeError, ValueError):
                    entry = None
                yield offset, line, entry
            offset += len(line)
