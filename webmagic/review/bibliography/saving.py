"""Replacing a bibliography, unless that would lose something of its owner's.

Each entry carries a checksum of its own text, so an edit shows on any machine.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from webmagic.errors import Code, WebError
from webmagic.storage.atomic_files import AtomicFile, read_file
from webmagic.text import one_line
from webmagic.works.entry import CHECKSUM, SIGNATURE, Work


class BibliographyFormat(Protocol):
    """What each format's module provides."""

    FORMER_ENTRY: re.Pattern[str]  # one as 0.3.0 wrote it, with no checksum

    def entry(self, key: str, work: Work) -> str: ...

    def join(self, entries: list[str]) -> str: ...

    def split(self, text: str) -> list[str]:
        """Cut a file into its entries, and whatever stands between them."""


def save(path: Path, works: Mapping[str, Work], form: BibliographyFormat) -> None:
    # In order of key, so that sorting the table does not change the file.
    content = form.join([_sealed(form.entry(key, works[key])) for key in sorted(works)])
    try:
        old = (read_file(path) or b"").decode("utf-8-sig", errors="replace")
        pieces = [piece.strip() for piece in form.split(old.replace("\r\n", "\n")) if piece.strip()]
        if foreign := next((piece for piece in pieces if not _is_ours(piece, form)), None):
            cause = f"{path} holds an entry, an edit or a comment that cite did not write, which "
            cause += f"would be lost. The first is in: {one_line(foreign[:400], 70)}"
            fix = (
                "Name another file, or move your changes into the table (see notes) and delete it."
            )
            raise WebError(Code.INVALID_INPUT, cause, fix)
        if pieces and not works:
            cause = f"The table has no rows, so every entry in {path} would be lost."
            raise WebError(Code.INVALID_INPUT, cause, "Check the screening, or delete that file.")
        target = path.resolve()  # a link to a shared bibliography stays a link
        with AtomicFile(target.parent) as atomic:
            atomic.file.write(content.encode())
            atomic.commit(target)
    except OSError as error:
        cause = f"Cannot write {path}: {error.strerror or error}."
        raise WebError(Code.INVALID_INPUT, cause, "Name a file in a writable folder.") from None


def _sealed(entry: str) -> str:
    """Fill in the checksum, which is the last field."""
    before, label, after = entry.rpartition(CHECKSUM)
    # White space is left out, since git and editors change it unasked.
    digest = hashlib.sha256("".join(entry.split()).encode(errors="replace")).hexdigest()
    return f"{before}{label} {digest[:8]}{after}"


def _is_ours(piece: str, form: BibliographyFormat) -> bool:
    before, label, after = piece.rpartition(CHECKSUM)
    if not label:
        return SIGNATURE in piece and bool(form.FORMER_ENTRY.fullmatch(piece))
    return _sealed(before + label + after[len(" 01234567") :]) == piece
