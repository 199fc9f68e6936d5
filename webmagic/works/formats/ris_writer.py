"""RIS, for EndNote, Zotero and screening tools."""

from __future__ import annotations

import re

from webmagic.model import Name
from webmagic.works.entry import CHECKSUM, Work

FORMER_ENTRY = re.compile(
    r"(?:(?:TY|ID|AU|TI|T2|PY|DA|VL|IS|SP|EP|DO|UR|Y2)  - .*\n)+"
    r"N1  - .*(?:[0-9a-f]{64}|snapshot)\nER  -"
)

_TYPES = {
    "article-journal": "JOUR",
    "article": "UNPB",
    "paper-conference": "CPAPER",
    "chapter": "CHAP",
    "book": "BOOK",
    "thesis": "THES",
    "report": "RPRT",
    "dataset": "DATA",
    "software": "COMP",
    "patent": "PAT",
    "article-magazine": "MGZN",
    "article-newspaper": "NEWS",
    "post-weblog": "BLOG",
    "manuscript": "MANSCPT",
    "standard": "STAND",
    "entry-encyclopedia": "ENCYC",
    "webpage": "ELEC",
}


def join(entries: list[str]) -> str:
    return "\r\n".join(entries)


def split(text: str) -> list[str]:
    return re.split(r"^(?=TY  -)|(?<=^ER  -)", text, flags=re.MULTILINE)


def _name(name: Name) -> str:
    # A final comma keeps readers from taking an organisation's last word for a family name.
    return f"{name}," if " " in name.family and not name.given else str(name)


def entry(key: str, work: Work) -> str:
    first_page, *last_page = re.split(r"[-–]+", work.pages, maxsplit=1)
    fields = [
        ("TY", _TYPES.get(work.type, "GEN")),
        ("ID", key),
        *(("AU", _name(name)) for name in work.authors),
        # For a whole book, Zotero takes A2 for the editor of its series.
        *(("ED" if work.type == "book" else "A2", _name(name)) for name in work.editors),
        ("TI", work.title),
        ("T2", work.venue),
        ("T3", work.series),
        ("PB", work.publisher),
        ("M3", work.genre),
        ("ET", work.version),
        ("PY", work.year),
        ("DA", work.published.replace("-", "/")),
        ("VL", work.volume),
        ("IS", work.issue),
        ("SP", first_page),
        ("EP", "".join(last_page)),
        ("SN", work.isbn),
        ("AN", work.pmid),  # RIS has no tag for it, and EndNote names the database beside it
        ("DB", work.pmid and "PubMed"),
        ("DO", work.doi),
        ("UR", work.url),
        ("Y2", work.accessed.replace("-", "/")),
        ("AB", work.abstract),
        *(("KW", word) for word in work.keywords),
        ("N1", work.note),
        *(("N1", note) for note in work.user_notes),
        ("U5", CHECKSUM),
    ]
    # No value holds a line break, so none can start a tag of its own.
    return "".join(f"{tag}  - {value}\r\n" for tag, value in fields if value) + "ER  - \r\n"
