"""BibTeX and biblatex, read through bibtexparser, which is slow to import and so waits until then.

What is written suits classic bibtex, biblatex and pandoc alike, and its text never runs.
"""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

from webmagic.works.entry import CHECKSUM, Entry
from webmagic.works.formats.latex import from_latex, given_name_to_latex, to_latex
from webmagic.works.names import particle_of
from webmagic.works.record import ExportedWork, split_list, unreadable
from webmagic.works.work import Name

if TYPE_CHECKING:
    from bibtexparser import model

# It would print its own account of each fault that is raised here.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

_STRAY_FIELD = re.compile(r'(?:^|,)[ \t]*[a-zA-Z_-]+\s*=\s*[{"]|^[ \t]*@\w+', re.MULTILINE)
_COMMENTED_OUT = re.compile(r"^[ \t]*%[ \t%]*(?:@|[\w-]+ *=).*", re.MULTILINE)
_NEXT_FIELD = re.compile(r'(?<!\\)[}"]\s+[\w-]+\s*=\s*[{"\d]')
_TOKEN = re.compile(r'\\.|[{}"#]', re.DOTALL)
_ENTRY = re.compile(r"^[ \t]*@(?!comment|preamble)\w+\s*\{.*(?:\n(?![ \t]*@).*)*", re.I | re.M)
_REMARK_OR_TOKEN = re.compile(r'\\.|[{}"]|(?<=[\s,}"])%')
_GENRES = {"phdthesis": "PhD thesis", "mastersthesis": "Master's thesis"}
_GENRES["mathesis"] = _GENRES["mastersthesis"]
_INHERITED = ("booktitle", "editor", "publisher", "year", "date", "series", "volume", "isbn")

FORMER_ENTRY = re.compile(
    r"@\w+\{.*,\n(?:  (?:author|title|journal|booktitle|series|institution|howpublished|year|date"
    r"|volume|number|pages|doi|eprint|archiveprefix|url|urldate|options|key) = \{.*\},\n)*"
    r"  note = \{.*(?:[0-9a-f]{64}|snapshot)\},\n\}"
)

# The entry type, and the field that holds the venue.
_TYPES = {
    "article-journal": ("article", "journal"),
    "paper-conference": ("inproceedings", "booktitle"),
    "chapter": ("incollection", "booktitle"),
    "book": ("book", "series"),
    "report": ("techreport", "institution"),
    "thesis": ("phdthesis", "school"),
    # Classic styles warn of these two, and then set them as they do "misc".
    "software": ("software", "howpublished"),
    "dataset": ("dataset", "howpublished"),
}
_PAIRED = re.compile(r"[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+")


def read(text: str) -> Iterator[ExportedWork]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    text = _COMMENTED_OUT.sub("", text)  # which bibtexparser would read
    text = _ENTRY.sub(lambda entry: _without_remarks(entry[0]), text)
    strings: dict[str, str] = {}
    entries: list[tuple[str, model.Entry, dict[str, str]]] = []
    for block in parse_string(text, parse_stack=[]).blocks:
        place = f"the one at line {(block.start_line or 0) + 1}"
        readable = _readable(block, place)
        if isinstance(readable, model.String):
            strings[readable.key.lower()] = _value(readable.value, strings)
        elif isinstance(readable, model.Entry):
            entries.append((place, readable, _fields(readable, strings, place)))
    by_key = {entry.key.lower(): fields for _, entry, fields in entries}
    for place, entry, fields in entries:
        if "crossref" in fields and (parent := by_key.get(fields["crossref"].lower())):
            parent = {"booktitle": parent.get("title", "")} | parent
            fields = {name: parent[name] for name in _INHERITED if name in parent} | fields
        yield _record(f"{place} (“{entry.key[:60]}”)", entry.entry_type.lower(), fields)


def _without_remarks(entry: str) -> str:
    """Drop a % remark between fields, which would become part of the next one's name."""
    if "%" not in entry:
        return entry
    lines, depth, quoted = entry.split("\n"), 0, False
    for number, line in enumerate(lines):
        for token in _REMARK_OR_TOKEN.finditer(f" {line}"):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            quoted ^= token[0] == '"' and depth == 1
            if token[0] == "%" and depth == 1 and not quoted:
                lines[number] = line[: token.start() - 1]
                break
    return "\n".join(lines)


def _readable(block: model.Block, place: str) -> model.Block:
    from bibtexparser.model import ImplicitComment, ParsingFailedBlock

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


def _fields(entry: model.Entry, strings: dict[str, str], place: str) -> dict[str, str]:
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


def _record(place: str, kind: str, fields: dict[str, str]) -> ExportedWork:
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
    return ExportedWork(
        place=place,
        kinds=[*said, kind, *["preprint"] * bool(is_arxiv)],
        title=": ".join(filter(None, [text("title"), text("subtitle")])),
        authors=_names(raw("author")),
        editors=_names(raw("editor")),
        written_year=raw("year"),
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
        times_cited=cited[1] if cited else raw("times-cited"),
        note=note,
    )


def _names(written: str) -> list[Name | str]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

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
    from bibtexparser.middlewares.names import parse_single_name_into_parts

    parts = parse_single_name_into_parts(written, strict=False)
    family, given, suffix = (
        from_latex(" ".join(words)) for words in ([*parts.von, *parts.last], parts.first, parts.jr)
    )
    is_one_word = len([*parts.first, *parts.von, *parts.last]) == 1
    if is_one_word or any(re.match(r"\{(?!\\).* ", word) for word in parts.last):
        return Name(family, given, suffix)
    return _plain_name(from_latex(written))


def join(entries: list[str]) -> str:
    return "\n".join(entries)


def split(text: str) -> list[str]:
    return re.split(r"^(?=@)|(?<=^\})", text, flags=re.MULTILINE)


def write(key: str, work: Entry) -> str:
    kind, venue_field = _TYPES.get(work.work_type, ("misc", "howpublished"))
    is_thesis = work.work_type == "thesis"
    if is_thesis and re.match(r"(?i)master|m\.?(?:a|sc?|phil|eng)\b", work.genre or ""):
        kind = "mastersthesis"
    places = {"series": work.series, "publisher": work.publisher}
    if venue_field in ("school", "institution"):
        places[venue_field] = places.pop("publisher") or work.venue
    else:
        places[venue_field] = work.venue or places.get(venue_field, "")
    fields = {
        "author": " and ".join(map(_written_name, work.authors)),
        "editor": " and ".join(map(_written_name, work.editors)),
        "title": _title(work.title),
        **{name: to_latex(text) for name, text in places.items()},
        # Without a type of its own, every thesis would be printed as a PhD's.
        "type": to_latex(work.genre or ("Thesis" if is_thesis else "")),
        "version": to_latex(work.version),
        "year": str(work.year or ""),
        "date": work.published,
        "volume": to_latex(work.volume),
        "number": to_latex(work.issue),
        "pages": "--".join(map(to_latex, re.split(r"[-–]+", work.pages or ""))),
        "isbn": to_latex(work.isbn),
        "pmid": work.pmid,
        "doi": _verbatim(work.doi or ""),
        "eprint": work.arxiv,
        "archiveprefix": work.arxiv and "arXiv",
        "url": _verbatim(work.url),
        "urldate": work.evidence.accessed,
        # Left to itself, biblatex would drop the "van" of "van Dyke" from a citation.
        "options": "useprefix=true" if any(particle_of(name) for name in work.authors) else "",
        "key": "" if work.authors else key,  # what classic styles sort by, lacking an author
        "note": work.note,
        "abstract": to_latex(work.abstract),
        "keywords": to_latex(work.keyword_list),
        "annote": to_latex("; ".join(work.user_notes)),
        "checksum": CHECKSUM,
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


def _title(title: str) -> str:
    """Brace the words whose case matters, which styles would otherwise change."""
    paired = bool(_PAIRED.fullmatch(title))
    pieces = re.split(r"([^\W_]+(?:['’][^\W_]+)*)", unicodedata.normalize("NFC", title))
    for place, piece in enumerate(pieces):
        # Styles raise first letters as well, which spoils "p53", "β" and a command's name.
        is_symbol = re.match(r"[a-z]+\d|[α-ω]", piece) or pieces[place - 1].endswith("slash{}")
        is_kept = place % 2 and (piece != piece.lower() or is_symbol)
        pieces[place] = f"{{{piece}}}" if is_kept else to_latex(piece, paired)
    return "".join(pieces)


def _written_name(name: Name) -> str:
    if not name.given:
        return f"{{{to_latex(name.family)}}}"
    given = given_name_to_latex(name.given)
    written = ", ".join(filter(None, [to_latex(name.family), to_latex(name.suffix), given]))
    return re.sub(r"(?i)(?<=\s)and(?=\s)", r"{\g<0>}", written)


def _verbatim(address: str) -> str:
    """These fields take no escapes, so whatever TeX could obey is percent-encoded."""
    return quote(address, safe="!#$%&'()*+,/:;<=>?@[]~", errors="replace")
