"""BibTeX that classic bibtex, biblatex and pandoc all read, and in which text never runs."""

from __future__ import annotations

import re
import unicodedata
from urllib.parse import quote

from webmagic.model import Name
from webmagic.works.entry import CHECKSUM, Work
from webmagic.works.names import particle_of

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
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": "$|$",  # pandoc drops \textbar, and the default font has a dash there
        "`": r"\textasciigrave{}",
    }
)
# BibTeX counts braces even after a backslash, so an odd one brings an unseen partner.
_PARTNERED = _ESCAPES | str.maketrans({"{": r"\{\vphantom{\}}", "}": r"\vphantom{\{}\}"})
_PAIRED = re.compile(r"[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+")
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030c\u0327", "`'^~.\"rvc", strict=True)
)
_LETTERS = {"Ø": r"{\O}", "Ł": r"{\L}", "Æ": r"{\AE}"}


def join(entries: list[str]) -> str:
    return "\n".join(entries)


def split(text: str) -> list[str]:
    return re.split(r"^(?=@)|(?<=^\})", text, flags=re.MULTILINE)


def entry(key: str, work: Work) -> str:
    kind, venue_field = _TYPES.get(work.type, ("misc", "howpublished"))
    is_thesis = work.type == "thesis"
    if is_thesis and re.match(r"(?i)master|m\.?(?:a|sc?|phil|eng)\b", work.genre):
        kind = "mastersthesis"
    places = {"series": work.series, "publisher": work.publisher}
    if venue_field in ("school", "institution"):
        places[venue_field] = places.pop("publisher") or work.venue
    else:
        places[venue_field] = work.venue or places.get(venue_field, "")
    fields = {
        "author": " and ".join(map(_name, work.authors)),
        "editor": " and ".join(map(_name, work.editors)),
        "title": _title(work.title),
        **{name: _escape(text) for name, text in places.items()},
        # Without a type of its own, every thesis would be printed as a PhD's.
        "type": _escape(work.genre or ("Thesis" if is_thesis else "")),
        "version": _escape(work.version),
        "year": str(work.year or ""),
        "date": work.published,
        "volume": _escape(work.volume),
        "number": _escape(work.issue),
        "pages": "--".join(map(_escape, re.split(r"[-–]+", work.pages))),
        "isbn": _escape(work.isbn),
        "pmid": work.pmid,
        "doi": _verbatim(work.doi),
        "eprint": work.arxiv,
        "archiveprefix": work.arxiv and "arXiv",
        "url": _verbatim(work.url),
        "urldate": work.accessed,
        # Left to itself, biblatex would drop the "van" of "van Dyke" from a citation.
        "options": "useprefix=true" if any(particle_of(name) for name in work.authors) else "",
        "key": "" if work.authors else key,  # what classic styles sort by, lacking an author
        "note": work.note,
        "abstract": _escape(work.abstract),
        "keywords": _escape(work.keyword_list),
        "annote": _escape("; ".join(work.user_notes)),
        "checksum": CHECKSUM,
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


def _escape(text: str, paired: bool = False) -> str:
    escapes = _ESCAPES if paired else _PARTNERED
    return _LIGATURE.sub("{}", unicodedata.normalize("NFC", text).translate(escapes))


def _title(title: str) -> str:
    """Brace the words whose case matters, which styles would otherwise change."""
    paired = bool(_PAIRED.fullmatch(title))
    pieces = re.split(r"([^\W_]+(?:['’][^\W_]+)*)", unicodedata.normalize("NFC", title))
    for place, piece in enumerate(pieces):
        # Styles raise first letters as well, which spoils "p53", "β" and a command's name.
        is_symbol = re.match(r"[a-z]+\d|[α-ω]", piece) or pieces[place - 1].endswith("slash{}")
        is_kept = place % 2 and (piece != piece.lower() or is_symbol)
        pieces[place] = f"{{{piece}}}" if is_kept else _escape(piece, paired)
    return "".join(pieces)


def _name(name: Name) -> str:
    if not name.given:
        return f"{{{_escape(name.family)}}}"
    # Classic bibtex abbreviates a name to its first byte, which is half of an accented letter.
    given = re.sub(r"(?<![^\s.-])[^\x00-\x7f]", _initial, _escape(name.given))
    written = ", ".join(filter(None, [_escape(name.family), name.suffix, given]))
    return re.sub(r"(?i)(?<=\s)and(?=\s)", r"{\g<0>}", written)


def _initial(found: re.Match[str]) -> str:
    base, *marks = list(unicodedata.normalize("NFD", found[0]))
    if base.isascii() and (accent := _ACCENTS.get("".join(marks))):
        return f"{{\\{accent}{{{base}}}}}"
    return _LETTERS.get(found[0], found[0])


def _verbatim(address: str) -> str:
    """These fields take no escapes, so whatever TeX could obey is percent-encoded."""
    return quote(address, safe="!#$%&'()*+,/:;<=>?@[]~", errors="replace")
