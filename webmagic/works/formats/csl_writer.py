"""CSL-JSON, for pandoc, Quarto and Zotero."""

from __future__ import annotations

import json
import re
from typing import Any

from webmagic.model import Name
from webmagic.works.entry import CHECKSUM, Work
from webmagic.works.names import particle_of

FORMER_ENTRY = re.compile(
    r'\{\n(?:  "(?:id|type|author|title|container-title|issued|volume|issue|page|DOI|number|URL'
    r'|accessed)": .*\n(?:    .*\n|  [\]}],\n)*)+  "note": ".*(?:[0-9a-f]{64}|snapshot)"\n\}'
)


def join(entries: list[str]) -> str:
    items = ",\n".join(entries).replace("\n", "\n  ")
    return f"[\n  {items}\n]\n" if entries else "[]\n"


def split(text: str) -> list[str]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError):
        return [text]
    return list(map(_written, items)) if isinstance(items, list) else [text]


def _written(item: Any) -> str:
    return json.dumps(item, ensure_ascii=False, indent=2)


def entry(key: str, work: Work) -> str:
    fields = {
        "id": key,
        "type": work.type,
        "author": [_name(name) for name in work.authors],
        "editor": [_name(name) for name in work.editors],
        "title": work.title,
        "container-title": work.venue,
        "collection-title": work.series,
        "publisher": work.publisher,
        "genre": work.genre,
        "version": work.version,
        "issued": _date(work.published or str(work.year or "")),
        "volume": work.volume,
        "issue": work.issue,
        "page": work.pages,
        "ISBN": work.isbn,
        "PMID": work.pmid,
        "DOI": work.doi,
        "number": work.type == "article" and work.arxiv and f"arXiv:{work.arxiv}",
        "URL": work.url,
        "accessed": _date(work.accessed),
        "note": work.note,
        "abstract": work.abstract,
        "keyword": work.keyword_list,
        "annote": "; ".join(work.user_notes),
        "custom": {"checksum": CHECKSUM},
    }
    return _written({name: value for name, value in fields.items() if value})


def _name(name: Name) -> dict[str, str]:
    if not name.given:
        return {"literal": name.family}
    family = name.family.removeprefix(particle_of(name)).strip()
    parts = name._asdict() | {"family": family, "non-dropping-particle": particle_of(name)}
    return {part: value for part, value in parts.items() if value}


def _date(text: str) -> dict[str, Any] | None:
    return {"date-parts": [[int(part) for part in text.split("-")]]} if text else None
