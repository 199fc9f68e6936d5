"""One record as an export spells it, and the `Hit` that it stands for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from urllib.parse import quote

from msgspec.structs import astuple, replace

from webmagic.text import one_line
from webmagic.text.dates import find_date, find_year
from webmagic.text.marked_up import from_publisher
from webmagic.text.urls import is_web_url
from webmagic.works.identifiers import canonical_url, doi_of, pmid_of
from webmagic.works.names import parse_name
from webmagic.works.work import Hit, Name, Work

# A database's own page for a record is not the work, and most need a subscription.
DATABASE_PAGE = re.compile(
    r"scopus\.com|embase\.com|ovid\.com|ebsco(?:host)?\.com|proquest\.com|webof(?:science|knowledge)"
    r"|cochranelibrary\.com/central|scholar\.google|app\.dimensions\.ai|proxy|openurl"
    r"|openalex\.org/W|[?&](?:url_ver|sid)=",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"\[?(?:no (?:abstract|title|author name|authors?) (?:is )?(?:available|listed)|anonymous"
    r"|no[- ]+(?:pagination[- ]+)?specified|n\.pag(?:-n\.pag)?|n/a(?:-n/a)?|et al|others)\.?\]?",
    re.IGNORECASE,
)
# Scopus adds its own number, and some databases a role, an address or a year of birth.
_AFTER_A_NAME = re.compile(
    r" ?\((?:\d+|[Ee]ds?\.?|Editor|Author|ORCID[^()]*|\S+@\S+)\)|, \d{4}-\d*\.?$"
)

# A line's first word is the CSL type, and its second the one that RIS writes.
# Web of Science's types are single letters.
_SPELLINGS = """
article-journal: jour, jfull, ejour, inpr, abst, j, journal article, journalarticle,
    review, letter, editorial, note, erratum, short survey, data paper, article in press,
    ieee journals, ieee early access articles, electronic article
article-magazine: mgzn, magazine article, magazinearticle, ieee magazines
article-newspaper: news, newspaper article, newspaperarticle
article: unpd, unpb, preprint, unpublished, unpublished work
paper-conference: cpaper, conf, c, inproceedings, conference, conference paper, conferencepaper,
    proceedings paper, conference proceeding, conference proceedings, ieee conferences
chapter: chap, echap, incollection, inbook, book chapter, book section, booksection
book: book, ebook, edbook, b, proceedings, collection, mvbook, booklet, edited book, electronic book
thesis: thes, phdthesis, mastersthesis, dissertation, dissertation/thesis
report: rprt, govdoc, techreport, government document
dataset: data, data set
software: comp, computer program, computerprogram
webpage: elec, web, online, electronic, www, web page
post-weblog: blog, blogpost
entry-encyclopedia: encyc, inreference, encyclopedia, encyclopediaarticle
patent: pat, p
standard: stand, ieee standards
manuscript: manscpt
"""
_WORDS = {
    kind: words.split(",")
    for kind, words in re.findall(r"(\S+): (.*)", _SPELLINGS.replace("\n ", " "))
}
_TYPES = {word.strip(): kind for kind, words in _WORDS.items() for word in (kind, *words)}
_TYPES["article"] = "article-journal"  # only CSL means a preprint by that
RIS_TYPES = {kind: words[0].upper() for kind, words in _WORDS.items()}


def work_type_of(kinds: Iterable[str]) -> str | None:
    words = (word.strip().lower() for kind in kinds for word in kind.split(";"))
    return next((_TYPES[word] for word in words if word in _TYPES), None)


class ExportError(Exception):
    """Why a file cannot be read. The cause follows the file's name in a sentence."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.cause, self.fix = cause, fix


def unreadable(place: str, fault: str, text: str = "") -> ExportError:
    shown = f" (“{one_line(text[:400], 70)}”)" if text.strip() else ""
    cause = f"has a record that cannot be read: {place}{shown} {fault}"
    return ExportError(cause, "Nothing was added. Correct that record, or export the file again.")


class ExportedWork(Work, frozen=True, kw_only=True):
    """A work's fields as the file spells them, and the text from which the others are found."""

    place: str  # for errors, such as "record 3, at line 40,"
    kinds: Sequence[str] = ()  # its type in the file's words, the most telling first
    written_year: str = ""
    date: str = ""
    last_page: str = ""
    article_number: str = ""
    urls: Sequence[str] = ()
    times_cited: str = ""
    note: str = ""


def hit_of(record: ExportedWork) -> Hit | None:
    """Return the record as a search would have listed it, or None if it names no work.

    A field with no rule here is kept.
    """
    urls = [url for url in map(str.strip, record.urls) if is_web_url(url)]
    addresses = [canonical_url(url) for url in urls if re.search(r"doi\.org|pubmed|/med/", url)]
    doi = doi_of(record.doi or "") or _first(doi_of("", address) for address in addresses)
    pmid = pmid_of(record.pmid or "") or _first(pmid_of("", address) for address in addresses)
    title, abstract, authors = _text(record.title), _text(record.abstract), _names(record.authors)
    if not (title or authors or doi or pmid or urls or record.venue):
        return None
    kind = work_type_of(record.kinds)
    year = find_year(record.written_year) or find_year(record.date)
    said = " ".join(record.kinds).lower()
    cited = re.fullmatch("[0-9]{1,9}", record.times_cited)
    return replace(
        Hit(*astuple(record)[: len(Work.__struct_fields__)]),
        url=_address(urls, doi, pmid),
        title=title,
        snippet=abstract,
        published=_day(record.date, year) or _day(record.written_year, year),
        authors=authors,
        doi=doi,
        year=year,
        venue=_text(record.venue),
        abstract=abstract,
        cited_by=int(cited[0]) if cited else None,
        retracted=record.retracted or "retracted" in said or "RETRACTED." in record.note or None,
        work_type=kind,
        pages=_pages(record),
        pmid=pmid,
        editors=_names(record.editors),
        keywords=[word.strip(" *") for word in record.keywords],
        publisher=_text(record.publisher),
        series=_text(record.series),
        isbn=_isbn(record.isbn or "") if kind != "article-journal" else None,
        genre=record.genre if kind in ("thesis", "report") else None,
        version=record.version if kind in ("software", "dataset") else None,
        withdrawn="withdrawn publication" in said or "WITHDRAWN." in record.note,
    )


def split_list(text: str) -> list[str]:
    """Split keywords at semicolons, or at commas if there are none."""
    return text.split(";" if ";" in text else ",")


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _text(text: str | None) -> str | None:
    text = text or ""
    plain = from_publisher(text) if "<" in text or "&" in text else text.strip()
    return None if not plain or _PLACEHOLDER.fullmatch(plain) else plain


def _names(written: Sequence[Name | str]) -> list[Name]:
    names = (one if isinstance(one, Name) else _name(one) for one in written)
    return [name for name in names if name.family and not _PLACEHOLDER.fullmatch(str(name))]


@lru_cache(maxsize=4096)
def _name(written: str) -> Name:
    written = _text(_AFTER_A_NAME.sub("", one_line(written))) or ""
    if written.endswith(",") or ",," in written:
        # That marks an organisation, in which EndNote doubles any other comma.
        return Name(written.rstrip(", ").replace(",,", ","))
    return parse_name(written, catalogued=True)


def _day(text: str, year: int | None) -> str | None:
    # Web of Science writes "SEP 22", with the year elsewhere.
    day = find_date(text if find_year(text) else f"{text} {year}") if text and year else None
    # Databases fill in an unknown day as the 1st.
    return day if day and int(day[:4]) == year and not day.endswith("-01") else None


def _pages(record: ExportedWork) -> str:
    first, last = (record.pages or "").strip(), record.last_page.strip()
    pages = f"{first}-{last}" if first and last not in ("", first, "+") else first
    pages = re.sub(r"\s*[-‐‑–—]+\s*", "-", pages).removesuffix("-+").strip("-")
    return _text(pages) or record.article_number.removeprefix("UNSP ").removeprefix("ARTN ")


def _isbn(text: str) -> str | None:
    """Find it in a field that may hold an ISSN instead."""
    found = re.search(r"\b(?:97[89]-?)?(?:\d-?){9}[\dX]\b", text)
    return found[0] if found else None


def _address(urls: list[str], doi: str, pmid: str) -> str:
    own = [url for url in urls if not DATABASE_PAGE.search(url)]
    return _first(
        [
            *own[:1],
            doi and f"https://doi.org/{quote(doi, safe='/:;()')}",
            pmid and f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/",
            *urls,
        ]
    )
