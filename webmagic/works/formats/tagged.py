"""The formats with a tag on each line: RIS, PubMed's, Web of Science's and EndNote's.

rispy reads each record. They are cut apart and checked here first, because it passes over one
whose first or last line is missing without a word.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

from rispy import RisParser

from webmagic.model import Name
from webmagic.works.identifiers import doi_of
from webmagic.works.record import Record, split_list, unreadable
from webmagic.works.work_types import work_type_of

_CUT_SHORT = "has no end, so the file may have been cut short"
_PARTS_OF_BOOKS = ("chapter", "paper-conference", "entry-encyclopedia")


class _EveryTag(dict[str, str]):
    """As rispy's mapping and its list of repeating tags, this keeps every line under its tag."""

    def __missing__(self, tag: str) -> str:
        return tag

    def __contains__(self, tag: object) -> bool:
        return True


class _Parser(RisParser):  # type: ignore[misc]
    """Reads one record, whose tagged lines match `line`."""

    START_TAG, END_TAG = "\0start", "\0end"

    def __init__(self, line: str) -> None:
        super().__init__(mapping=_EveryTag(), list_tags=_EveryTag(), delimiter_tags_mapping={})
        self._line = re.compile(line)

    def parse_line(self, line: str) -> tuple[str | None, str]:
        if found := self._line.match(line):
            return found[1], line[found.end() :].strip()
        return (line, "") if line in (self.START_TAG, self.END_TAG) else (None, line.strip())

    # rispy 0.9, which ASReview requires, asks these three instead.
    def is_tag(self, line: str) -> bool:
        return self.parse_line(line)[0] is not None

    def get_tag(self, line: str) -> str | None:
        return self.parse_line(line)[0]

    def get_content(self, line: str) -> str:
        return self.parse_line(line)[1]


_parser = cache(_Parser)


class _Tags:
    """One record's lines, by tag. Methods take the first of several tags that has a value."""

    def __init__(self, record: str, line: str) -> None:
        lines = [_Parser.START_TAG, *record.split("\n"), _Parser.END_TAG]
        self._lines: dict[str, Any] = _parser(line).parse_lines(iter(lines))[0]

    def lines(self, *tags: str) -> list[str]:
        for tag in tags:
            if found := [line for line in self._lines.get(tag, ()) if line]:
                return found
        return []

    def every(self, *tags: str) -> list[str]:
        return list(chain.from_iterable(map(self.lines, tags)))

    def first(self, *tags: str) -> str:
        return next(iter(self.lines(*tags)), "")

    def text(self, *tags: str) -> str:
        return " ".join(self.lines(*tags))


def _cut(text: str, at: str) -> Iterator[tuple[str, str, bool]]:
    """Cut the text at a pattern, and yield each piece's place, its text and whether it is last."""
    pieces = re.split(at, text, flags=re.MULTILINE)
    line = 1
    for number, piece in enumerate(pieces, 1):
        blank = len(piece) - len(piece.lstrip("\n"))
        yield f"the one from line {line + blank}", piece, number == len(pieces)
        line += piece.count("\n")


def _ended_records(text: str, end: str, start: str, content: str) -> Iterator[tuple[str, str]]:
    """Yield the records of a format that closes each, without what stands between them."""
    starts_in, content_in = (re.compile(f"^{one}", re.MULTILINE) for one in (start, content))
    for place, piece, is_last in _cut(text, f"^{end}"):
        starts, said = list(starts_in.finditer(piece)), content_in.search(piece)
        if not (starts or said):
            continue
        if is_last or len(starts) > 1:
            title = re.search(r"^\s*T[I1]\W+(.*)", piece, re.MULTILINE)
            raise unreadable(place, _CUT_SHORT, title[1] if title else piece)
        begins_well = starts and not (said and said.start() < starts[0].start())
        yield place, piece[starts[0].start() :] if begins_well else piece


def ris(text: str) -> Iterator[Record]:
    # The standard has two spaces before the dash. In a file that keeps to it, "OR - odds" is text.
    gaps = set(re.findall(r"^[ \t]*(?:TY|TI|T1)([ \t]+)-", text, re.MULTILINE))
    dash = "  -" if gaps == {"  "} else r"[ \t]+-"
    line = rf"[ \t]*([A-Z][A-Z0-9]|DOI|PMID){dash}"
    end = r"[ \t]*ER(?:[ \t]+-(?! ?[a-zA-Z]{3})|[ \t]*$)"
    marks = end, f"[ \t]*TY{dash}", f"[ \t]*(?:T[I1]|A[U1]){dash}"
    for place, record in _ended_records(text, *marks):
        yield _from_ris(place, _Tags(record, line))


def _from_ris(place: str, tags: _Tags) -> Record:
    said = tags.first("TY")
    # Scopus and Embase call every paper JOUR, and say more in M3.
    kinds = [*tags.every("M3"), said] if said in ("JOUR", "SER", "GEN") else [said]
    kind = work_type_of(kinds)
    is_part, is_whole = kind in _PARTS_OF_BOOKS, kind in ("book", "report")
    container = tags.text("T2", "BT") or tags.first("JF", "JO", "JA", "J2", "J1")
    if kind == "article-journal":
        container = tags.first("JF") or container
    links = [
        url for line in tags.every("UR", "LK", "L2") for url in re.split(r";? +|;(?=http)", line)
    ]
    # EBSCO keeps the DOI in L3, and old versions of EndNote in M3.
    dois = [*tags.every("DO", "DOI", "DI", "L3"), *(x for x in tags.every("M3") if "10." in x[:24])]
    notes = " ".join(tags.every("N1"))
    cited = re.search(r"(?:Cited By ?|Core Collection): *(\d+)", notes, re.IGNORECASE)
    return Record(
        place=place,
        kinds=[*kinds, *tags.every("PT")],
        title=tags.text("TI", "T1", "CT", "TT", "ST") or (tags.text("BT") if is_whole else ""),
        authors=_one_each(tags.every("AU") or tags.every("A1")),
        # For an article, Ovid fills A2 with the authors that it cites.
        editors=_one_each(
            tags.lines("ED", "A2", *["A3"] * is_whole) if is_part or is_whole else []
        ),
        year=tags.first("PY", "Y1", "YR"),
        date=tags.first("DA", "Y1"),
        venue="" if is_whole else container or (tags.first("C3") if is_part else ""),
        series=tags.text("T3") or (tags.text("T2") if is_whole else ""),
        volume=tags.first("VL", "VO"),
        issue=tags.first("IS", "IP", "CP"),
        pages=tags.first("SP"),
        last_page=tags.first("EP"),
        article_number=tags.first("C7"),
        doi=next(filter(doi_of, dois), ""),
        pmid=_pmid_in_ris(tags, notes),
        urls=links,
        abstract=tags.text("AB", "N2"),
        keywords=[word for line in tags.every("KW") for word in line.split(";")],
        publisher=tags.first("PB", "PU"),
        isbn=tags.text("SN"),
        genre=tags.first("M3"),
        version=tags.first("ET"),
        cited_by=cited[1] if cited else "",
        note=notes,
        retracted=any(word.lower() == "retracted publication" for word in tags.every("KW")),
    )


def _one_each(lines: list[str]) -> list[str]:
    return [name for line in lines for name in line.split("; ")]


def _pmid_in_ris(tags: _Tags, notes: str) -> str:
    """RIS has no tag for it. A bare number elsewhere is a PMID only if the database says so."""
    labelled = " ".join([*tags.every("AN", "C3", "U2", "C2", "C5"), notes])
    if found := re.search(r"\b(?:PMID|PUBMED|MEDLINE|NLM):? ?(\d{1,9})\b", labelled, re.IGNORECASE):
        return found[1]
    database = " ".join(tags.every("DB", "DP")).lower()
    links = " ".join(tags.every("UR", "L2"))
    if "scopus" in database:
        return tags.first("C2")
    if "embase.com" in links:
        return tags.first("PM", "C5", "U2")
    if re.search(r"pubmed|\bnlm\b|ovid medline", database) and "proquest" not in links:
        return tags.first("PM", "PMID", "AN", "ID" if "ovid" in database else "AN")
    return tags.first("PM", "PMID")


def pubmed(text: str) -> Iterator[Record]:
    text = re.sub(r" *\n {6}", " ", text)  # its lines are wrapped, even within a name
    for place, piece, _ in _cut(text, r"^(?=[ \t]*PMID-)"):
        if not re.search(r"^(?:[ \t]*PMID|TI  |FAU |AU  )-", piece, re.MULTILINE):
            continue
        # An organisation keeps its place among the people, and the comma marks it as one.
        people = "FAU " if "\nFAU -" in piece else "AU  "
        piece = re.sub(r"(?m)^CN  - (.*)", rf"{people}- \1,", piece)
        tags = _Tags(piece, r"[ \t]*(?=[A-Z][A-Z0-9 ]{3}-)([A-Z0-9]+) *-")
        if len(tags.lines("PMID")) != 1 or len(tags.lines("TI")) > 1:
            raise unreadable(
                place, "holds a record with no PMID line", tags.lines("TI", "FAU", "AU", "PMID")[-1]
            )
        if tags.lines("OWN") and not tags.lines("TI", "BTI", "TT"):
            raise unreadable(place, _CUT_SHORT, piece)
        yield _from_pubmed(place, tags)


def _from_pubmed(place: str, tags: _Tags) -> Record:
    book, title = tags.text("BTI"), tags.text("TI")
    ids = tags.every("LID", "AID")
    kinds = tags.every("PT")
    in_book = ["chapter" if title else "book"] if book else []
    return Record(
        place=place,
        kinds=[*in_book, *(kind for kind in kinds if kind == "Preprint"), "JOUR", *kinds],
        title=title or book or tags.text("TT"),
        authors=tags.lines("FAU", "AU"),
        editors=tags.lines("FED", "ED"),
        date=tags.first("DP"),
        venue=tags.first("JT", "TA") or (book if title else ""),
        series=tags.first("CTI"),
        volume=tags.first("VI"),
        issue=tags.first("IP"),
        pages=tags.first("PG"),
        article_number=next((one for one in tags.lines("LID") if re.fullmatch(r"\w+", one)), ""),
        doi=next((one for one in ids if one.endswith("[doi]")), ""),
        pmid=tags.first("PMID"),
        abstract=tags.text("AB", "OAB"),
        keywords=[word.replace("*", "") for word in tags.every("OT", "MH")],
        publisher=tags.first("PB"),
        isbn=tags.first("ISBN"),
        retracted=bool(tags.lines("RIN")),
    )


def web_of_science(text: str) -> Iterator[Record]:
    for place, record in _ended_records(text, "ER *$", "PT ", "(?:TI|AU) "):
        tags = _Tags(record, "([A-Z][A-Z0-9])(?: |$)")
        yield Record(
            place=place,
            kinds=[*re.findall("Book Chapter", tags.text("DT")), *tags.every("PT", "DT")],
            title=tags.text("TI"),
            authors=[*tags.lines("AF", "AU", "BF", "BA"), *map(Name, tags.lines("CA", "GP"))],
            editors=tags.lines("BE", "ED"),
            year=tags.first("PY", "EA"),
            date=tags.first("PD"),
            venue=tags.text("SO"),
            series=tags.text("SE"),
            volume=tags.first("VL"),
            issue=tags.first("IS"),
            pages=tags.first("BP"),
            last_page=tags.first("EP"),
            article_number=tags.first("AR"),
            doi=tags.first("DI"),
            pmid=tags.first("PM"),
            abstract=tags.text("AB"),
            keywords=f"{tags.text('DE')};{tags.text('ID')}".split(";"),
            publisher=tags.text("PU"),
            isbn=tags.first("BN"),
            cited_by=tags.first("TC"),
        )


def endnote(text: str) -> Iterator[Record]:
    for place, piece, _ in _cut(text, "^(?=%0 )"):
        tags = _Tags(piece, r"%(\S)(?: |$)")
        if not tags.lines("0", "T", "A"):
            continue
        if len(re.findall("^%T ", piece, re.MULTILINE)) > 1:
            raise unreadable(place, "holds a record with no %0 line", tags.lines("T")[-1])
        is_pubmeds = re.search("PMID|PubMed|NLM", " ".join(tags.every("M", "W", "~")))
        yield Record(
            place=place,
            kinds=tags.lines("0"),
            title=tags.text("T"),
            authors=tags.lines("A"),
            editors=tags.lines("E"),
            year=tags.first("D"),
            date=tags.first("8"),
            venue=tags.text("J", "B"),
            series=tags.text("S"),
            volume=tags.first("V"),
            issue=tags.first("N"),
            pages=tags.first("P"),
            doi=tags.first("R"),
            pmid=tags.first("M") if is_pubmeds else "",
            urls=tags.lines("U"),
            abstract=tags.text("X"),
            keywords=lines if len(lines := tags.lines("K")) > 1 else split_list(tags.text("K")),
            publisher=tags.first("I"),
            isbn=tags.first("@"),
            genre=tags.first("9"),
        )
