"""The formats in which lists of works are read and written.

A new format is a module in this folder and a row in `FORMATS`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from webmagic.works.entry import Entry
from webmagic.works.formats import bibtex, csl, csv_export, ris, tagged
from webmagic.works.record import ExportedWork


class Writer(NamedTuple):
    suffix: str
    write: Callable[[str, Entry], str]  # one entry under its key, with `CHECKSUM` as its last field
    join: Callable[[list[str]], str]
    split: Callable[[str], list[str]]  # a file into its entries, and whatever stands between them
    former_entry: re.Pattern[str] | None = None  # one as 0.3.0 wrote it, with no checksum


class Format(NamedTuple):
    name: str
    read: Callable[[str], Iterator[ExportedWork]]  # for `add_records`
    mark: str = ""  # a pattern for a record's first line, by which `detect` knows the format
    writer: Writer | None = None  # for `cite`
    opening: str = ""  # or a pattern for the start of the file, as JSON and XML need


CSV = Format("CSV", csv_export.read)  # `detect` knows it by its headings
FORMATS = (
    Format(
        "RIS",
        ris.read,
        r"[ \t]*(?:TY|ER)[ \t]+-",
        Writer(".ris", ris.write, ris.join, ris.split, ris.FORMER_ENTRY),
    ),
    Format(
        "BibTeX",
        bibtex.read,
        r"[ \t]*@\w+\s*[{(]",
        Writer(".bib", bibtex.write, bibtex.join, bibtex.split, bibtex.FORMER_ENTRY),
    ),
    Format("PubMed", tagged.read_pubmed, r"[ \t]*PMID- ?\s*\d"),
    Format("Web of Science", tagged.read_web_of_science, r"PT [A-Z] *$"),
    Format("EndNote", tagged.read_endnote, r"%0 \w"),
    CSV,
    Format(
        "CSL-JSON",
        csl.read,
        writer=Writer(".json", csl.write, csl.join, csl.split, csl.FORMER_ENTRY),
        opening=r'\s*(?://.*\s*)*(?:\[\s*[\]{]|\{\s*")',
    ),
)
WRITERS = {one.writer.suffix: one.writer for one in FORMATS if one.writer}

# What errors advise. They name the formats above.
EXPORT_AGAIN = "Export the records as RIS, BibTeX, PubMed, Web of Science text, CSV or CSL-JSON."
USE_A_SUFFIX = "Use .bib, .ris, .json for CSL-JSON, or .xlsx for a screening sheet."
