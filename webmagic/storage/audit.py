"""The audit: one JSON line per request, in one file per process."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from webmagic.atomic_files import make_folder


class Audit:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = self._new_path()
        self._lock = threading.Lock()

    def append(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Raises OSError, which must not cost the caller a result."""
        lines = b"".join(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE) for entry in entries)
        with self._lock:
            try:
                make_folder(self.folder)
                with open(self._path, "ab") as file:
                    file.write(lines)
            except OSError:
                self._path = self._new_path()  # the old file may now end in half a line
                raise

    def sync(self) -> None:
        with contextlib.suppress(OSError), open(self._path, "r+b") as file:
            os.fsync(file.fileno())

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.jsonl"))

    def lines(self, damaged: list[Path]) -> Iterator[tuple[Path, bytes]]:
        """Yield whole lines, noting files that cannot be read. A crash may leave half of one."""
        for path in self.files():
            try:
                with path.open("rb") as file:
                    yield from ((path, line) for line in file if line.endswith(b"\n"))
            except OSError:
                damaged.append(path)

    def mentions(self, digest: str) -> bool:
        """Say whether this store once held it. What an archive replayed never entered it."""
        wanted = digest.encode()
        naming = (line for _, line in self.lines([]) if wanted in line)
        return any(b'"source":"replayed"' not in line for line in naming)

    def _new_path(self) -> Path:
        started = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        return self.folder / f"{started}-{os.urandom(4).hex()}.jsonl"
