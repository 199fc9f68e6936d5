"""BibTeX and biblatex, through bibtexparser."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import (
    parse_single_name_into_parts,
    split_multiple_persons_names,
)
from bibtexparser.model import Block, Entry, ImplicitComment, ParsingFailedBlock, String

from webmagic.model import Name
from webmagic.works.formats.bibtex_text import from_latex
from webmagic.works.record import Record, split_list, unreadable

# It would print its own account of each fault that is raised here.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

_STRAY_FIELD = re.compile(r'(?:^|,)[ \t]*[a-zA-Z_-]+\s*=\s*[{"]|^[ \t]*@\w+', re.MULTILINE)
_COMMENTED_OUT = re.compile(r"^[ \t]*%[ \t%]*(?:@|[\w-]+ *=).*", re.MULTILINE)
_NEXT_FIELD = re.compile(r'(?<!\\)[}"]\s+[\w-]+\s*=\s*[{"\d]')
_TOKEN = re.compile(r'\\.|[{}"#]', re.DOTALL)
_GENRES = {"phdthesis": "PhD thesis", "mastersthesis": "Master's thesis"}
_GENRES["mathesis"] = _GENRES["mastersthesis"]
_INHERITED = ("booktitle", "editor", "publisher", "year", "date", "series", "volume", "isbn")


def read(text: str) -> Iterator[Record]:
    text = _COMMENTED_OUT.sub("", text)  # which bibtexparser would read
    strings: dict[str, str] = {}
    entries: list[tuple[str, Entry, dict[str, str]]] = []
    for block in parse_string(text, parse_stack=[]).blocks:
        place = f"the one at line {(block.start_line or 0) + 1}"
        readable = _readable(block, place)
        if isinstance(readable, String):
            strings[readable.key.lower()] = _value(readable.value, strings)
        elif isinstance(readable, Entry):
            entries.append((place, readable, _fields(readable, strings, place)))
    by_key = {entry.key.lower(): fields for _, entry, fields in entries}
    for place, entry, fields in entries:
        if "crossref" in fields and (parent := by_key.get(fields["crossref"].lower())):
            parent = {"booktitle": parent.get("title", "")} | parent
            fields = {name: parent[name] for name in _INHERITED if name in parent} | fields
        yield _record(f"{place} (“{entry.key[:60]}”)", entry.entry_type.lower(), fields)


def _readable(block: Block, place: str) -> Block:
    # A repeated key or field loses nothing, and Scopus writes both.
    while isinstance(block, ParsingFailedBlock):
        if block.ignore_error_block is None:
            fault = "has a brace, comma or quotation mark too many or too few"
            raise unreadable(place, fault, block.raw or "")
        block = block.ignore_error_block
    if isinstance(block, ImplicitComment):
        lines = [line for line in block.comment.split("\n") if not line.lstrip().startswith("%")]
        if _STRAY_FIELD.search("\n".join(lines)):
            fault = "stands outside any entry, for want of an @ or through a brace too many"
            raise unreadable(place, fault, block.comment)
    return block


def _fields(entry: Entry, strings: dict[str, str], place: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for field in entry.fields:
        name, written = field.key.lower(), field.value
        if _NEXT_FIELD.search(written) and len(_operands(written, at_gaps=True)) > 1:
            raise unreadable(place, f"lacks a comma after its {name}", entry.key)
        value = " ".join(_value(written, strings).split())
        if name in ("author", "editor") and fields.get(name) not in (None, "", value):
            fields[name] += f" and {value}"
        elif name == "keywords" and fields.get(name):
            fields[name] += f";{value}"
        elif not fields.get(name):
            fields[name] = value
    return fields


def _value(written: str, strings: dict[str, str]) -> str:
    parts = _operands(written) if "#" in written else [written.strip()]
    return "".join(
        part[1:-1] if part[:1] in ('"', "{") else strings.get(part.lower(), part) for part in parts
    )


def _operands(written: str, *, at_gaps: bool = False) -> list[str]:
    """Split a value at each # outside braces and quotation marks, or wherever those close."""
    parts, start, depth, quoted = [], 0, 0, False
    for token in _TOKEN.finditer(written):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        quoted ^= token[0] == '"' and not depth
        if not (depth or quoted) and token[0] in ('}"' if at_gaps else "#"):
            parts.append(written[start : token.end() if at_gaps else token.start()])
            start = token.end()
    return [part.strip() for part in [*parts, written[start:]] if part.strip()]


def _record(place: str, kind: str, fields: dict[str, str]) -> Record:
    def raw(*names: str) -> str:
        return next((fields[name] for name in names if fields.get(name)), "")

    def text(*names: str) -> str:
        return from_latex(raw(*names))

    def verbatim(*names: str) -> str:
        return re.sub(r"\\url|\\(?=[_%&#~])|[{}]", "", raw(*names))

    archive = raw("archiveprefix", "eprinttype").lower()
    eprint = verbatim("eprint")
    is_arxiv = archive == "arxiv" and eprint
    where = verbatim("howpublished")
    note = text("note")
    cited = re.search(r"(?i)cited by:? (\d+)", note)
    # Scopus calls a chapter or a conference paper an article or a book, and says more in `type`.
    said = [text("document_type", "type")] if raw("source") == "Scopus" or kind == "misc" else []
    keywords = [split_list(text(name)) for name in ("author_keywords", "keywords", "keyword")]
    return Record(
        place=place,
        kinds=[*said, kind, *["preprint"] * bool(is_arxiv)],
        title=": ".join(filter(None, [text("title"), text("subtitle")])),
        authors=_names(raw("author")),
        editors=_names(raw("editor")),
        year=raw("year"),
        date=raw("date") or " ".join(filter(None, [raw("month"), raw("day")])),
        venue=text("journal", "journaltitle", "booktitle", "eventtitle")
        or ("" if "://" in where else text("howpublished")),
        series=text("series"),
        volume=text("volume"),
        issue=text("number", "issue"),
        pages=text("pages"),
        article_number=text("art_number", "article-number", "articleno", "eid"),
        doi=verbatim("doi"),
        pmid=raw("pmid", "pubmed_id", "pubmed-id") or (eprint if archive == "pubmed" else ""),
        urls=[*verbatim("url").split(), where, f"https://arxiv.org/abs/{eprint}" * bool(is_arxiv)],
        abstract=text("abstract"),
        keywords=[word for words in keywords for word in words],
        publisher=text("school", "institution", "publisher", "organization"),
        isbn=raw("isbn"),
        genre=_GENRES.get(raw("type")) or text("type") or _GENRES.get(kind, ""),
        version=text("version"),
        cited_by=cited[1] if cited else raw("times-cited"),
        note=note,
    )


def _names(written: str) -> list[Name | str]:
    if not re.search(r"[{\\~]", written):
        return list(map(_plain_name, re.split("(?i) and ", written)))
    return list(map(_name, split_multiple_persons_names(written)))


def _plain_name(written: str) -> Name | str:
    family, *rest = (part.strip() for part in written.split(","))
    # BibTeX puts the suffix in the middle. Scopus puts it last.
    if len(rest) == 2 and re.fullmatch(r"[JS]r\.?|II+|IV|\d\w\w", rest[0]):
        return Name(family, rest[1], rest[0])
    return written


def _name(written: str) -> Name | str:
    """Keep what braces hold together, such as an organisation or a family name of two words."""
    parts = parse_single_name_into_parts(written, strict=False)
    family, given, suffix = (
        from_latex(" ".join(words)) for words in ([*parts.von, *parts.last], parts.first, parts.jr)
    )
    is_one_word = len([*parts.first, *parts.von, *parts.last]) == 1
    if is_one_word or any(re.match(r"\{(?!\\).* ", word) for word in parts.last):
        return Name(family, given, suffix)
    return _plain_name(from_latex(written))
