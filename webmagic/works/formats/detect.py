"""Tell an export's format from its content, since databases give their files any suffix."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NamedTuple

from webmagic.model import Hit
from webmagic.text.markdown import without_fences
from webmagic.works.formats.csv_export import has_heading
from webmagic.works.record import ExportError, Record, hit_of

PARSER_VERSION = 1


class _Format(NamedTuple):
    name: str
    mark: str  # how a record begins
    reader: str  # imported on first use


_FORMATS = (
    _Format("RIS", r"[ \t]*(?:TY|ER)[ \t]+-", "tagged.ris"),
    _Format("PubMed", r"[ \t]*PMID- ?\s*\d", "tagged.pubmed"),
    _Format("Web of Science", r"PT [A-Z] *$", "tagged.web_of_science"),
    _Format("EndNote", r"%0 \w", "tagged.endnote"),
    _Format("BibTeX", r"[ \t]*@\w+\s*[{(]", "bibtex.read"),
)
_EXPORT_AGAIN = "Export the records as RIS, BibTeX, PubMed, Web of Science text, CSV or CSL-JSON."


class Export(NamedTuple):
    format: str
    hits: list[Hit]


def read_export(text: str) -> Export:
    """Return every record, or raise `ExportError`."""
    text = _tidied(text)
    name, reader = _format_of(text)
    module, _, function = reader.partition(".")
    read: Callable[[str], Iterator[Record]] = getattr(
        import_module(f"{__package__}.{module}"), function
    )
    return Export(name, list(map(hit_of, read(text))))


def _tidied(text: str) -> str:
    """Undo what joining files, copying from a page and word processors do to an export."""
    text = text.replace("\ufeff", "").replace("\xa0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "```" in text[:100]:
        text = without_fences(text)
    if " –" in text or " —" in text:
        text = re.sub(r"(?m)^([A-Z][A-Z0-9 ]{3})[–—]", r"\1-", text)
    return unicodedata.normalize("NFC", text)


def _format_of(text: str) -> tuple[str, str]:
    if re.match(r'\s*(?://.*\s*)*(?:\[\s*[\]{]|\{\s*")', text):
        return "CSL-JSON", "csl.read"
    if re.match(r"\s*<[?!a-zA-Z]", text):
        raise ExportError("is XML or a web page, not an export that can be read", _EXPORT_AGAIN)
    lines = f"\n{text}"  # a pattern that begins with a line feed is found much faster than with ^
    found = sorted(
        (first.start(), one)
        for one in _FORMATS
        if (first := re.search(f"\n{one.mark}", lines, re.MULTILINE))
    )
    # A table's cell may quote a record of another format.
    if has_heading(text[: found[0][0] if found else None]):
        return "CSV", "csv_export.read"
    if not found:
        raise ExportError("holds no records in a format that can be read", _EXPORT_AGAIN)
    first_format = found[0][1]
    for start, other in found[1:]:
        if re.search(r"(?:\n\s*\n|\nE[RF]\b.*\n|\}\n)\Z", text[max(0, start - 20) : start]):
            line = text.count("\n", 0, start) + 1
            cause = f"begins as {first_format.name}, and turns to {other.name} at line {line}"
            raise ExportError(cause, "Keep each export in a file of its own.")
    return first_format.name, first_format.reader
