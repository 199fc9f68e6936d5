"""CSL-JSON: read from Zotero, Mendeley and pandoc, and written for pandoc, Quarto and Zotero."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from webmagic.works.entry import CHECKSUM, Entry
from webmagic.works.names import particle_of
from webmagic.works.record import ExportedWork, ExportError, split_list, unreadable
from webmagic.works.work import Name

FORMER_ENTRY = re.compile(
    r'\{\n(?:  "(?:id|type|author|title|container-title|issued|volume|issue|page|DOI|number|URL'
    r'|accessed)": .*\n(?:    .*\n|  [\]}],\n)*)+  "note": ".*(?:[0-9a-f]{64}|snapshot)"\n\}'
)
_SPACE = re.compile(r"\s*")


def read(text: str) -> Iterator[ExportedWork]:
    for number, item in enumerate(_items(text), 1):
        place = f"item {number}"
        if not isinstance(item, dict):
            raise unreadable(place, "is not an object", str(item))
        try:
            yield _record(place, {name.lower(): value for name, value in item.items()})
        except (TypeError, AttributeError, LookupError):
            fault = "has a name or a date in a form that CSL-JSON does not allow"
            raise unreadable(place, fault, str(item.get("title") or item.get("id", ""))) from None


def _items(text: str) -> Iterator[Any]:
    """Yield the items of a list, or of several values in a row, as in joined files."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise ExportError(f"is not valid JSON: {error}", "Export the file again.") from None
        if isinstance(value, dict):
            value = value.get("items", value.get("references", [value]))
        yield from value if isinstance(value, list) else [value]


def _record(place: str, item: dict[str, Any]) -> ExportedWork:
    def text(*names: str) -> str:
        return next(filter(None, (_text(item.get(name)) for name in names)), "")

    if "creators" in item or "itemtype" in item:
        raise ExportError("is Zotero's own JSON, not CSL-JSON", "Export it as CSL JSON.")
    kind, note, keywords = text("type"), text("note"), item.get("keyword") or ""
    # Zotero keeps what it has no field for in the note.
    extra = dict(re.findall(r"\b(PMID|DOI): *(\S+)", note))
    return ExportedWork(
        place=place,
        kinds=["preprint" if kind == "article" else kind],
        title=text("title"),
        authors=_names(item.get("author")),
        editors=_names(item.get("editor")),
        date=_date(item.get("issued")),
        venue=text("container-title", "event-title", "event"),
        series=text("collection-title") if kind != "article-journal" else "",
        volume=text("volume"),
        issue=text("issue"),
        pages=text("page"),
        article_number=text("article-number", *["number"] * (kind == "article-journal")),
        doi=text("doi") or extra.get("DOI", ""),
        pmid=text("pmid") or extra.get("PMID", ""),
        urls=[text("url")],
        abstract=text("abstract"),
        keywords=split_list(keywords) if isinstance(keywords, str) else list(map(_text, keywords)),
        publisher=text("publisher"),
        isbn=text("isbn"),
        genre=text("genre"),
        version=text("version"),
        note=note,
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        return _text(value[0]) if value else ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _names(people: Any) -> list[Name | str]:
    if isinstance(people, str):
        return list(people.split(";"))
    return list(map(_name, [people] if isinstance(people, dict) else people or ()))


def _name(person: Any) -> Name | str:
    if isinstance(person, str):
        return person

    def joined(*parts: str) -> str:
        return " ".join(filter(None, (_text(person.get(part)) for part in parts)))

    family = joined("dropping-particle", "non-dropping-particle", "family")
    if family:
        return Name(re.sub(r"(?<=['’-]) ", "", family), joined("given"), joined("suffix"))
    return Name(joined("literal") or joined("name") or joined("given"))


def _date(issued: Any) -> str:
    if not isinstance(issued, dict):
        return _text(issued)
    parts = (issued.get("date-parts") or [[]])[0]
    written = "-".join(filter(None, map(_text, parts if isinstance(parts, list) else [parts])))
    return written or _text(issued.get("raw") or issued.get("literal"))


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


def write(key: str, work: Entry) -> str:
    fields = {
        "id": key,
        "type": work.work_type,
        "author": [_written_name(name) for name in work.authors],
        "editor": [_written_name(name) for name in work.editors],
        "title": work.title,
        "container-title": work.venue,
        "collection-title": work.series,
        "publisher": work.publisher,
        "genre": work.genre,
        "version": work.version,
        "issued": _written_date(work.published or str(work.year or "")),
        "volume": work.volume,
        "issue": work.issue,
        "page": work.pages,
        "ISBN": work.isbn,
        "PMID": work.pmid,
        "DOI": work.doi,
        "number": work.work_type == "article" and work.arxiv and f"arXiv:{work.arxiv}",
        "URL": work.url,
        "accessed": _written_date(work.evidence.accessed),
        "note": work.note,
        "abstract": work.abstract,
        "keyword": work.keyword_list,
        "annote": "; ".join(work.user_notes),
        "custom": {"checksum": CHECKSUM},
    }
    return _written({name: value for name, value in fields.items() if value})


def _written_name(name: Name) -> dict[str, str]:
    if not name.given:
        return {"literal": name.family}
    family = name.family.removeprefix(particle_of(name)).strip()
    parts = name._asdict() | {"family": family, "non-dropping-particle": particle_of(name)}
    return {part: value for part, value in parts.items() if value}


def _written_date(text: str) -> dict[str, Any] | None:
    return {"date-parts": [[int(part) for part in text.split("-")]]} if text else None
