"""RIS: read as databases export it, and written for EndNote, Zotero and screening tools."""

from __future__ import annotations

import re
from collections.abc import Iterator

from webmagic.works.entry import CHECKSUM, Entry
from webmagic.works.formats.tagged import Tags, ended_records
from webmagic.works.identifiers import doi_of
from webmagic.works.record import RIS_TYPES, ExportedWork, work_type_of
from webmagic.works.work import Name

FORMER_ENTRY = re.compile(
    r"(?:(?:TY|ID|AU|TI|T2|PY|DA|VL|IS|SP|EP|DO|UR|Y2)  - .*\n)+"
    r"N1  - .*(?:[0-9a-f]{64}|snapshot)\nER  -"
)

_PARTS_OF_BOOKS = ("chapter", "paper-conference", "entry-encyclopedia")


def read(text: str) -> Iterator[ExportedWork]:
    # The standard has two spaces before the dash. In a file that keeps to it, "OR - odds" is text.
    gaps = set(re.findall(r"^[ \t]*(?:TY|TI|T1)([ \t]+)-", text, re.MULTILINE))
    dash = "  -" if gaps == {"  "} else r"[ \t]+-"
    line = rf"[ \t]*([A-Z][A-Z0-9]|DOI|PMID){dash}"
    end = r"[ \t]*ER(?:[ \t]+-(?! ?[a-zA-Z]{3})|[ \t]*$)"
    marks = end, f"[ \t]*TY{dash}", f"[ \t]*(?:T[I1]|A[U1]){dash}"
    for place, record in ended_records(text, *marks):
        yield _record(place, Tags(record, line))


def _record(place: str, tags: Tags) -> ExportedWork:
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
    return ExportedWork(
        place=place,
        kinds=[*kinds, *tags.every("PT")],
        title=tags.text("TI", "T1", "CT", "TT", "ST") or (tags.text("BT") if is_whole else ""),
        authors=_one_each(tags.every("AU") or tags.every("A1")),
        # For an article, Ovid fills A2 with the authors that it cites.
        editors=_one_each(
            tags.lines("ED", "A2", *["A3"] * is_whole) if is_part or is_whole else []
        ),
        written_year=tags.first("PY", "Y1", "YR"),
        date=tags.first("DA", "Y1"),
        venue="" if is_whole else container or (tags.first("C3") if is_part else ""),
        series=tags.text("T3") or (tags.text("T2") if is_whole else ""),
        volume=tags.first("VL", "VO"),
        issue=tags.first("IS", "IP", "CP"),
        pages=tags.first("SP", "PS"),  # the second is Zoological Record's
        last_page=tags.first("EP"),
        article_number=tags.first("C7"),
        doi=next(filter(doi_of, dois), ""),
        pmid=_pmid(tags, notes),
        urls=links,
        abstract=tags.text("AB", "N2"),
        keywords=[word for line in tags.every("KW") for word in line.split(";")],
        publisher=tags.first("PB", "PU"),
        isbn=tags.text("SN"),
        genre=tags.first("M3"),
        version=tags.first("ET"),
        times_cited=cited[1] if cited else "",
        note=notes,
        retracted=any(word.lower() == "retracted publication" for word in tags.every("KW")),
    )


def _one_each(lines: list[str]) -> list[str]:
    return [name for line in lines for name in line.split("; ")]


def _pmid(tags: Tags, notes: str) -> str:
    """RIS has no tag for it. A bare number elsewhere is a PMID only if the database says so."""
    labelled = " ".join([*tags.every("AN", "C3", "U2", "C2", "C5"), notes])
    if found := re.search(r"\b(?:PMID|PUBMED|MEDLINE|NLM):? ?(\d{1,9})\b", labelled, re.IGNORECASE):
        return found[1]
    database = " ".join(tags.every("DB", "DP")).lower()
    links = " ".join(tags.every("UR", "L2"))
    if "scopus" in database:
        return tags.first("C2")
    if "dimensions" in database or "dimensions.ai" in links:
        return tags.first("U1")
    if "embase.com" in links:
        return tags.first("PM", "C5", "U2")
    if re.search(r"pubmed|\bnlm\b|ovid medline", database) and "proquest" not in links:
        return tags.first("PM", "PMID", "AN", "ID" if "ovid" in database else "AN")
    return tags.first("PM", "PMID")


def join(entries: list[str]) -> str:
    return "\r\n".join(entries)


def split(text: str) -> list[str]:
    return re.split(r"^(?=TY  -)|(?<=^ER  -)", text, flags=re.MULTILINE)


def _name(name: Name) -> str:
    # A final comma keeps readers from taking an organisation's last word for a family name.
    return f"{name}," if " " in name.family and not name.given else str(name)


def write(key: str, work: Entry) -> str:
    first_page, *last_page = re.split(r"[-–]+", work.pages or "", maxsplit=1)
    fields = [
        ("TY", RIS_TYPES.get(work.work_type, "GEN")),
        ("ID", key),
        *(("AU", _name(name)) for name in work.authors),
        # For a whole book, Zotero takes A2 for the editor of its series.
        *(("ED" if work.work_type == "book" else "A2", _name(name)) for name in work.editors),
        ("TI", work.title),
        ("T2", work.venue),
        # Zotero takes T2 for the conference's name, and reads the proceedings from C3.
        ("C3", work.work_type == "paper-conference" and work.venue),
        ("T3", work.series),
        ("PB", work.publisher),
        ("M3", work.genre),
        ("ET", work.version),
        ("PY", work.year),
        ("DA", (work.published or "").replace("-", "/")),
        ("VL", work.volume),
        ("IS", work.issue),
        ("SP", first_page),
        ("EP", "".join(last_page)),
        ("SN", work.isbn),
        ("AN", work.pmid),  # RIS has no tag for it, and EndNote names the database beside it
        ("DB", work.pmid and "PubMed"),
        ("DO", work.doi),
        ("UR", work.url),
        ("Y2", work.evidence.accessed.replace("-", "/")),
        ("AB", work.abstract),
        *(("KW", word) for word in work.keywords),
        ("N1", work.note),
        *(("N1", note) for note in work.user_notes),
        ("U5", CHECKSUM),
    ]
    # No value holds a line break, so none can start a tag of its own.
    return "".join(f"{tag}  - {value}\r\n" for tag, value in fields if value) + "ER  - \r\n"
