"""Compressed bodies: as files from which pandas can tell the compression, and what is in them."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import BinaryIO, cast

from webmagic.net.content_decoding import decoded
from webmagic.request.redactor import Redactor
from webmagic.text.hashes import chunks_of

_MAX_SEARCHED_BYTES = 500_000_000  # of one file's contents, which may expand without end

_SIGNATURES = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh[1-9]1AY&SY",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".zip": rb"PK\x03\x04",
}


def with_compression_named(file: BinaryIO, *names: str) -> BinaryIO:
    """Return the same bytes. `names` are its addresses, its media type and its file name."""
    suffix = _suffix_of(file)
    said = " ".join(names).lower()
    # A workbook is a zip too, and its reader expects it as it is.
    if not suffix or (suffix == ".zip" and not re.search(r"[./](?:x-)?zip\b", said)):
        return file
    is_tar = suffix in (".gz", ".bz2", ".xz") and re.search(r"\.(?:tar\.|tgz\b)", said)
    return cast(BinaryIO, _CompressedFile(file, ".tar" + suffix if is_tar else suffix))


def file_holds_secret(file: BinaryIO, redactor: Redactor) -> bool:
    """Search a file's bytes and, if it is compressed, as a workbook is, its contents."""
    for _ in redactor.clean_stream(chunks_of(file)):
        pass
    searched = 0
    for chunk in redactor.clean_stream(_contents(file)):
        if (searched := searched + len(chunk)) > _MAX_SEARCHED_BYTES:
            break
    return bool(redactor.found)


def _contents(file: BinaryIO) -> Iterator[bytes]:
    import bz2
    import lzma
    import zipfile

    suffix = _suffix_of(file)
    # A damaged or encrypted file is read as far as it goes. Each library has its own errors.
    with contextlib.suppress(Exception):
        if suffix in (".gz", ".zst"):
            yield from decoded(chunks_of(file), "gzip" if suffix == ".gz" else "zstd")
        elif suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                for entry in archive.infolist():
                    with archive.open(entry) as member:
                        yield from chunks_of(cast(BinaryIO, member))
        elif suffix:
            with bz2.open(file) if suffix == ".bz2" else lzma.open(file) as expanded:
                yield from chunks_of(cast(BinaryIO, expanded))


def _suffix_of(file: BinaryIO) -> str | None:
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


class _CompressedFile(io.BufferedIOBase):
    """pandas infers compression from a path's suffix alone, so this file is path-like too.

    Other libraries open that path in place of the file, so it leads to a copy of the checked
    bytes, which is made when first asked for and removed on closing.
    """

    mode = "rb"

    def __init__(self, file: BinaryIO, suffix: str) -> None:
        self._file = file
        self._suffix = suffix
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __fspath__(self) -> str:
        name = "body" + self._suffix
        if not self._folder:
            folder = tempfile.TemporaryDirectory(prefix="webmagic-", ignore_cleanup_errors=True)
            place = self._file.tell()
            self._file.seek(0)
            with open(os.path.join(folder.name, name), "wb") as copy:
                shutil.copyfileobj(self._file, copy)
            self._file.seek(place)
            self._folder = folder
        return os.path.join(self._folder.name, name)

    def read(self, size: int | None = -1) -> bytes:
        return self._file.read(-1 if size is None else size)

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        if self._folder:
            self._folder.cleanup()
        super().close()
