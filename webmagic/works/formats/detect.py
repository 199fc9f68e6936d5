"""Tell an export's format from its content, since databases give their files any suffix."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from webmagic.text import count, first_few
from webmagic.text.markdown import without_fences
from webmagic.works.formats.csv_export import title_heading
from webmagic.works.formats.supported import CSV, EXPORT_AGAIN, FORMATS, Format
from webmagic.works.record import ExportError, hit_of
from webmagic.works.work import Hit

PARSER_VERSION = 2


class Export(NamedTuple):
    format: str
    hits: list[Hit]
    blanks: int  # records that name no work, and are left out
    notices: list[str]


def read_export(text: str) -> Export:
    """Return every record that names a work, or raise `ExportError`."""
    text = _tidied(text)
    found = _format_of(text)
    hits, blanks, rounded = [], [], 0
    for record in found.read(text):
        if hit := hit_of(record):
            hits.append(hit)
            rounded += "E+" in (record.pmid or "") and not hit.pmid
        else:
            blanks.append(record.place)
    if blanks and not hits:
        raise ExportError("has no record with a title, author, address or identifier", EXPORT_AGAIN)
    notices = []
    if blanks:
        notices.append(f"Left out {count(len(blanks), 'blank record')}: {first_few(blanks, 3)}.")
    if rounded:
        notices.append(f"Left out {count(rounded, 'PMID')} that a spreadsheet has rounded.")
    return Export(found.name, hits, len(blanks), notices)


def _tidied(text: str) -> str:
    """Undo what joining files, copying from a page and word processors do to an export."""
    text = text.replace("\ufeff", "").replace("\xa0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "```" in text[:100]:
        text = without_fences(text)
    if " –" in text or " —" in text:
        text = re.sub(r"(?m)^([A-Z][A-Z0-9 ]{3})[–—]", r"\1-", text)
    # ERIC writes PubMed's format, and begins each record with its own name in place of a PMID.
    text = text.replace("OWN - ERIC\n", "PMID- 0\n")
    return unicodedata.normalize("NFC", text)


def _format_of(text: str) -> Format:
    for one in FORMATS:
        if one.opening and re.match(one.opening, text):
            return one
    if re.match(r"\s*<[?!a-zA-Z]", text):
        raise ExportError("is XML or a web page, not an export that can be read", EXPORT_AGAIN)
    lines = f"\n{text}"  # a pattern that begins with a line feed is found much faster than with ^
    found = sorted(
        (first.start(), one)
        for one in FORMATS
        if one.mark and (first := re.search(f"\n{one.mark}", lines, re.MULTILINE))
    )
    # A table's cell may quote a record of another format.
    if title_heading(text[: found[0][0] if found else None]):
        return CSV
    if not found:
        raise ExportError("holds no records in a format that can be read", EXPORT_AGAIN)
    first_format = found[0][1]
    for start, other in found[1:]:
        if re.search(r"(?:\n\s*\n|\nE[RF]\b.*\n|\}\n)\Z", text[max(0, start - 20) : start]):
            line = text.count("\n", 0, start) + 1
            cause = f"begins as {first_format.name}, and turns to {other.name} at line {line}"
            raise ExportError(cause, "Keep each export in a file of its own.")
    return first_format
