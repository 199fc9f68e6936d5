"""The hash behind each citation key, in the bibliographies that `cite` wrote."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from webmagic.works.entry import SIGNATURE

_ENTRY = re.compile(r"^\s*@\w+\s*[{(]\s*([^,\s]+)\s*,", re.MULTILINE)
# A reference manager that saves the file again may wrap its lines.
_HASH = re.compile(r"\s+".join([*SIGNATURE.split(), "(sha256:[0-9a-f]{64})"]))


def hashes_by_key(
    folder: Path, names: Iterable[str], given: Iterable[Path]
) -> dict[str, list[str]]:
    """Read the files that a manuscript names, or else the BibTeX files beside it."""
    paths = [folder / name.strip() for name in names]
    paths = [one if one.suffix in (".bib", ".json") else Path(f"{one}.bib") for one in paths]
    found: dict[str, list[str]] = {}
    for path in [*(paths or sorted(folder.glob("*.bib"))), *given]:
        for key, entry in _entries(path) if path.is_file() else ():
            if hashes := _HASH.findall(entry):
                found.setdefault(key, hashes)  # as BibTeX keeps the first of two
    return found


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if path.suffix != ".json":
        _, *parts = _ENTRY.split(text)
        yield from zip(parts[::2], parts[1::2], strict=True)
        return
    try:
        yield from [(str(item["id"]), str(item.get("note"))) for item in orjson.loads(text)]
    except (ValueError, LookupError, TypeError):
        return  # not CSL-JSON, so each of its keys is reported as unknown
