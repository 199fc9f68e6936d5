"""RIS, for EndNote, Zotero and screening tools."""

from __future__ import annotations

import re
from collections.abc import Mapping

from webmagic.model import Name
from webmagic.review.citations.entry import Work

ENTRY = re.compile(rb"^TY  -", re.MULTILINE)

_TYPES = {
    "article-journal": "JOUR",
    "article": "UNPB",
    "paper-conference": "CPAPER",
    "chapter": "CHAP",
    "book": "BOOK",
    "thesis": "THES",
    "report": "RPRT",
    "dataset": "DATA",
    "standard": "STAND",
    "entry-encyclopedia": "ENCYC",
    "webpage": "ELEC",
}


def write(works: Mapping[str, Work]) -> str:
    return "\r\n".join(_entry(key, work) for key, work in works.items())


def _name(name: Name) -> str:
    # A final comma keeps readers from taking an organisation's last word for a family name.
    return f"{name}," if " " in name.family and not name.given else str(name)


def _entry(key: str, work: Work) -> str:
    first_page, *last_page = re.split(r"[-–]+", work.pages, maxsplit=1)
    fields = [
        ("TY", _TYPES.get(work.type, "GEN")),
        ("ID", key),
        *(("AU", _name(name)) for name in work.authors),
        ("TI", work.title),
        ("T2", work.venue),
        ("PY", work.year),
        ("DA", work.published.replace("-", "/")),
        ("VL", work.volume),
        ("IS", work.issue),
        ("SP", first_page),
        ("EP", "".join(last_page)),
        ("DO", work.doi),
        ("UR", work.url),
        ("Y2", work.accessed.replace("-", "/")),
        ("N1", work.note),
    ]
    # No value holds a line break, so none can start a tag of its own.
    return "".join(f"{tag}  - {value}\r\n" for tag, value in fields if value) + "ER  - \r\n"
