"""What a JATS article says of itself."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from webmagic.documents.html.dom.plain_text import small
from webmagic.documents.page import Page
from webmagic.text import one_line
from webmagic.text.dates import day_from_parts, find_year, iso_day
from webmagic.works.identifiers import find_doi
from webmagic.works.work import Work

# Marks, struck words and members' lists within a title or a name, and second forms of a formula.
_ASIDES = ("xref", "fn", "strike", "contrib-group", "tex-math", "annotation")
_GROUPS = ("collab", "collab-name")  # alone, or in a wrapper with other languages or members
_SCRIPTS = {"msup": ("sup",), "msub": ("sub",), "msubsup": ("sub", "sup")}  # MathML's
_NOT_PUBLICATION = ("pmc-release", "nihms-submitted", "retracted", "corrected", "ecorrected")
_OF_THE_ISSUE = ("collection", "ppub", "print")


def text_of(element: Element | None) -> str:
    return "" if element is None else one_line("".join(_runs(element)))


def _runs(element: Element) -> Iterator[str]:
    yield element.text or ""
    scripts = dict(enumerate(_SCRIPTS.get(element.tag, ()), 1))
    for place, child in enumerate(element):
        if (style := scripts.get(place, child.tag)) in ("sup", "sub"):
            yield small(style, "".join(_runs(child)))
        elif child.tag not in _ASIDES:
            yield from _runs(child)
        yield (" " if child.tag == "break" else "") + (child.tail or "")


def read_metadata(article: Element) -> Page:
    meta = next(article.iterfind("front/article-meta"), article)
    titles = (text_of(meta.find(f"title-group/{tag}")) for tag in ("article-title", "subtitle"))
    published, year = _date(meta)
    return Page(
        title=": ".join(filter(None, titles)) or None,
        authors=tuple(filter(None, map(_name, _authors(meta)))),
        published=published,
        year=year,
        doi=find_doi(text_of(meta.find("article-id[@pub-id-type='doi']"))),
        venue=text_of(article.find("front/journal-meta//journal-title")) or None,
        language=one_line(article.get("lang", ""), 35) or None,
        format="jats",
        publication=_publication(article, meta),
    )


def _publication(article: Element, meta: Element) -> Work:
    ends = dict.fromkeys(filter(None, (text_of(meta.find(tag)) for tag in ("fpage", "lpage"))))
    summary = next((one for one in meta.findall("abstract") if not one.get("abstract-type")), None)
    parts = () if summary is None else (one for one in summary.iter() if one.tag in ("title", "p"))
    return Work(
        volume=text_of(meta.find("volume")),
        issue=text_of(meta.find("issue")),
        pages="-".join(ends) or text_of(meta.find("elocation-id")),
        pmid=text_of(meta.find("article-id[@pub-id-type='pmid']")),
        publisher=text_of(article.find("front/journal-meta/publisher/publisher-name")),
        abstract=" ".join(map(text_of, parts)).removeprefix("Abstract "),
        keywords=tuple(map(text_of, meta.iterfind("kwd-group/kwd"))),
    ).without_blanks()


def _authors(meta: Element) -> Iterator[Element]:
    for group in meta.findall("contrib-group"):
        usual = "editor" if "editor" in group.get("content-type", "") else "author"
        for contributor in group.findall("contrib"):
            if contributor.get("contrib-type", usual).lower() == "author":
                yield contributor


def _name(contributor: Element) -> str:
    if (group := next((one for one in contributor.iter() if one.tag in _GROUPS), None)) is not None:
        return text_of(group)
    name = next((one for one in contributor.iter() if one.tag in ("name", "string-name")), None)
    if name is None or name.find("surname") is None:
        return text_of(name)
    parts = (text_of(name.find(tag)) for tag in ("surname", "given-names", "suffix"))
    return ", ".join(filter(None, parts))


def _date(meta: Element) -> tuple[str | None, int | None]:
    """Return the day of publication, and the year: the issue's, if that has its own."""
    dates = []
    for date in meta.findall("pub-date"):
        kinds = {date.get(name) for name in ("pub-type", "date-type", "publication-format")}
        parts = [text_of(date.find(tag)) for tag in ("year", "month", "day")]
        if kinds.isdisjoint(_NOT_PUBLICATION) and (year := find_year(parts[0])):
            is_whole = all(map(str.isdecimal, parts))
            day = day_from_parts(*parts) if is_whole else iso_day(date.get("iso-8601-date"))
            dates.append((kinds.isdisjoint(_OF_THE_ISSUE), year, day))
    if not dates:
        return None, None
    cited_year = min(date[:2] for date in dates)[1]
    days = [day for _, year, day in dates if day and year == cited_year]
    return min(days, default=None), cited_year
