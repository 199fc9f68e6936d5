"""Formats with a tag on each line: PubMed's, Web of Science's, EndNote's, and what RIS shares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from webmagic.works.record import ExportedWork, split_list, unreadable
from webmagic.works.work import Name

_CUT_SHORT = "has no end, so the file may have been cut short"


class Tags:
    """One record's lines, by tag. Methods take the first of several tags that has a value."""

    def __init__(self, record: str, line: str) -> None:
        """`line` matches a line's tag. A line with no tag goes under the one before it."""
        self._lines: dict[str, list[str]] = {}
        tag, tag_in = "", re.compile(line).match
        for text in record.split("\n"):
            if found := tag_in(text):
                tag = found[1]
            if value := text[found.end() if found else 0 :].strip():
                self._lines.setdefault(tag, []).append(value)

    def lines(self, *tags: str) -> list[str]:
        return next((self._lines[tag] for tag in tags if tag in self._lines), [])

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


def ended_records(text: str, end: str, start: str, content: str) -> Iterator[tuple[str, str]]:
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


def read_pubmed(text: str) -> Iterator[ExportedWork]:
    text = re.sub(r" *\n {6}", " ", text)  # its lines are wrapped, even within a name
    for place, piece, _ in _cut(text, r"^(?=[ \t]*PMID-)"):
        if not re.search(r"^(?:[ \t]*PMID|TI  |FAU |AU  )-", piece, re.MULTILINE):
            continue
        # An organisation keeps its place among the people, and the comma marks it as one.
        people = "FAU " if "\nFAU -" in piece else "AU  "
        piece = re.sub(r"(?m)^CN  - (.*)", rf"{people}- \1,", piece)
        tags = Tags(piece, r"[ \t]*(?=[A-Z][A-Z0-9 ]{3}-)([A-Z0-9]+) *-")
        if len(tags.lines("PMID")) != 1 or len(tags.lines("TI")) > 1:
            raise unreadable(
                place, "holds a record with no PMID line", tags.lines("TI", "FAU", "AU", "PMID")[-1]
            )
        if tags.lines("OWN") and not tags.lines("TI", "BTI", "TT"):
            raise unreadable(place, _CUT_SHORT, piece)
        yield _from_pubmed(place, tags)


def _from_pubmed(place: str, tags: Tags) -> ExportedWork:
    book, title = tags.text("BTI"), tags.text("TI")
    ids = tags.every("LID", "AID")
    kinds = tags.every("PT")
    in_book = ["chapter" if title else "book"] if book else []
    in_journal = ["JOUR"] if tags.lines("JT", "TA") else []
    return ExportedWork(
        place=place,
        kinds=[*in_book, *(kind for kind in kinds if kind == "Preprint"), *in_journal, *kinds],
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
        urls=[one for one in tags.every("AID", "LID") if " " not in one],  # ERIC's are links
        abstract=tags.text("AB", "OAB"),
        keywords=[word.replace("*", "") for word in tags.every("OT", "MH")],
        publisher=tags.first("PB"),
        isbn=tags.first("ISBN"),
        retracted=bool(tags.lines("RIN")),
    )


def read_web_of_science(text: str) -> Iterator[ExportedWork]:
    for place, record in ended_records(text, "ER *$", "PT ", "(?:TI|AU) "):
        tags = Tags(record, "([A-Z][A-Z0-9])(?: |$)")
        yield ExportedWork(
            place=place,
            kinds=[*re.findall("Book Chapter", tags.text("DT")), *tags.every("PT", "DT")],
            title=tags.text("TI"),
            authors=[*tags.lines("AF", "AU", "BF", "BA"), *map(Name, tags.lines("CA", "GP"))],
            editors=tags.lines("BE", "ED"),
            written_year=tags.first("PY", "EA"),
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
            times_cited=tags.first("TC"),
        )


def read_endnote(text: str) -> Iterator[ExportedWork]:
    for place, piece, _ in _cut(text, "^(?=%0 )"):
        tags = Tags(piece, r"%(\S)(?: |$)")
        if not tags.lines("0", "T", "A"):
            continue
        if len(re.findall("^%T ", piece, re.MULTILINE)) > 1:
            raise unreadable(place, "holds a record with no %0 line", tags.lines("T")[-1])
        is_pubmeds = re.search("PMID|PubMed|NLM", " ".join(tags.every("M", "W", "~")))
        yield ExportedWork(
            place=place,
            kinds=tags.lines("0"),
            title=tags.text("T"),
            authors=tags.lines("A"),
            editors=tags.lines("E"),
            written_year=tags.first("D"),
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
