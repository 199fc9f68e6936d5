"""CSL-JSON, for pandoc, Quarto and Zotero."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from webmagic.model import Name
from webmagic.pages.metadata.names import particle_of
from webmagic.review.citations.entry import Work

ENTRY = re.compile(rb'"id"\s*:')


def write(works: Mapping[str, Work]) -> str:
    items = [_item(key, work) for key, work in works.items()]
    return json.dumps(items, ensure_ascii=False, indent=2) + "\n"


def _item(key: str, work: Work) -> dict[str, Any]:
    fields = {
        "id": key,
        "type": work.type,
        "author": [_name(name) for name in work.authors],
        "title": work.title,
        "container-title": work.venue,
        "issued": _date(work.published or str(work.year or "")),
        "volume": work.volume,
        "issue": work.issue,
        "page": work.pages,
        "DOI": work.doi,
        "number": work.type == "article" and work.arxiv and f"arXiv:{work.arxiv}",
        "URL": work.url,
        "accessed": _date(work.accessed),
        "note": work.note,
    }
    return {name: value for name, value in fields.items() if value}


def _name(name: Name) -> dict[str, str]:
    if not name.given:
        return {"literal": name.family}
    family = name.family.removeprefix(particle_of(name)).strip()
    parts = name._asdict() | {"family": family, "non-dropping-particle": particle_of(name)}
    return {part: value for part, value in parts.items() if value}


def _date(text: str) -> dict[str, Any] | None:
    return {"date-parts": [[int(part) for part in text.split("-")]]} if text else None
