"""What the keys of a BibTeX or CSL-JSON file stand for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from webmagic.citations.manuscripts.cited_addresses import addresses_in
from webmagic.citations.manuscripts.open_document import read_text
from webmagic.citations.manuscripts.paragraph import Citation
from webmagic.text.hashes import HASH
from webmagic.works.entry import SIGNATURE

_ENTRY = re.compile(r"^\s*@\w+\s*[{(]\s*([^,\s]+)\s*,", re.MULTILINE)
_FIELD = re.compile(r"""\b(doi|url|howpublished)\s*=\s*[{"](.*)""", re.IGNORECASE)
# A reference manager that saves the file again may wrap its lines.
_SIGNED_HASH = re.compile(r"\s+".join([*SIGNATURE.split(), f"({HASH.pattern})"]))


def read_keys(folder: Path, names: list[str], given: Sequence[Path]) -> dict[str, Citation]:
    """Read the files that a manuscript names, or else the BibTeX files beside it."""
    paths = [folder / name.strip() for name in names]
    paths = [one if one.suffix in (".bib", ".json") else Path(f"{one}.bib") for one in paths]
    found: dict[str, Citation] = {}
    for path in [*(paths or sorted(folder.glob("*.bib"))), *given]:
        for one in _entries(path) if path.is_file() else ():
            # BibTeX keeps the first of two, and so do we unless only the second has a hash.
            if one.label not in found or (one.hashes and not found[one.label].hashes):
                found[one.label] = one
    return found


def citation_of(label: str, item: Mapping[str, Any]) -> Citation:
    """`item` has the fields of CSL-JSON. Beside a hash of ours, its URL is the one that we read."""
    hashes = _SIGNED_HASH.findall(str(item.get("note")))
    fields = ("URL", "DOI") if hashes else ("DOI", "URL")
    urls = [url for name in fields for url in addresses_in(str(item.get(name)))]
    return Citation(label, tuple(hashes), tuple(urls[:1]))


def _entries(path: Path) -> Iterator[Citation]:
    text = read_text(path, errors="replace")
    if path.suffix != ".json":
        _, *parts = _ENTRY.split(text)
        for key, entry in zip(parts[::2], parts[1::2], strict=True):
            fields = {
                name.upper(): value.replace("\\", "") for name, value in _FIELD.findall(entry)
            }
            yield citation_of(key, {"URL": fields.get("HOWPUBLISHED"), **fields, "note": entry})
        return
    try:
        yield from [citation_of(str(item["id"]), item) for item in orjson.loads(text)]
    except (ValueError, LookupError, TypeError):
        return  # not CSL-JSON, so each of its keys is reported as unknown
