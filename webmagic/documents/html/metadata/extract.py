"""Work out a page's title, authors, date and venue: from its head first, then from its byline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import Any

from webmagic.documents.html.converted import title_in
from webmagic.documents.html.dom.head import Head
from webmagic.documents.html.dom.parse import Parsed
from webmagic.documents.html.metadata.authors import names_in_tags, split_names
from webmagic.documents.html.metadata.byline import Byline
from webmagic.documents.page import Page
from webmagic.text import one_line
from webmagic.text.dates import find_date, find_year
from webmagic.works.identifiers import find_doi
from webmagic.works.work import Work

_SCHOLARLY_DATES = (
    "citation_publication_date", "citation_date", "citation_online_date", "prism.publicationdate",
    "bepress_citation_date", "eprints.date",
)  # fmt: skip
_DATES = (
    "article.published_time", "og.article.published_time", "og.published_time", "dc.date.issued",
    "dcterms.issued", "article.published", "datepublished", "parsely-pub-date", "sailthru.date",
    "pubdate", "publishdate", "publish-date", "publish_date", "published_time", "published_at",
    "publication_date", "publisheddate", "dc.date", "dcterms.date", "dc.date.created",
    "dcterms.created", "date", "datecreated",
)  # fmt: skip
_SCHOLARLY_AUTHORS = (
    "citation_author", "citation_authors", "bepress_citation_author", "eprints.creators_name",
    "dc.creator", "dcterms.creator", "dc.creator.personalname",
)  # fmt: skip
_AUTHORS = ("author", "article.author", "parsely-author", "sailthru.author", "byl")
_DOIS = (
    "citation_doi",
    "prism.doi",
    "bepress_citation_doi",
    "dc.identifier.doi",
    "dc.identifier",
    "doi",
)
_VENUES = (
    "citation_journal_title", "citation_conference_title", "citation_inbook_title",
    "citation_book_title", "citation_conference", "prism.publicationname",
    "bepress_citation_journal_title", "bepress_citation_conference_title", "eprints.publication",
    "eprints.book_title", "eprints.event_title",
)  # fmt: skip
_WORK = re.compile(r"Article|Posting|Report|Question|Recipe|Review'|Dataset|Thesis|Book|HowTo|Blog")
_ANY_PUBLISHED = re.compile(r"pub(?:lish(?:ed)?|lication)?[-_.]?(?:date|time)|date[-_.]?publi")
_MARKUP = re.compile(r"&lt;(/?(?:i|b|em|italic|su[bp]))&gt;")  # which publishers leave in a tag
_SEPARATOR = re.compile(r" (?:[|–—·•»/-]|::) | ?[｜|] ?")
_SEPARATOR_OR_COLON = re.compile(f"{_SEPARATOR.pattern}|: ")
# The first tag that a page has tells its kind.
_KIND_TAGS = {
    "conference_title": "paper-conference",
    "inbook_title": "chapter",
    "journal_title": "article-journal",
    "conference": "paper-conference",
    "dissertation_institution": "thesis",
    "dissertation_name": "thesis",
    "technical_report_institution": "report",
    "technical_report_number": "report",
    "book_title": "chapter",
    "isbn": "book",
}
_EPRINTS_KINDS = {
    "article": "article-journal",
    "book": "book",
    "book_section": "chapter",
    "conference_item": "paper-conference",
    "monograph": "report",
    "thesis": "thesis",
}
_TAG = re.compile(r"</?(?:\w+:)?(?:p|i|b|em|strong|h\d|title|sec|br|div|span|su[bp])\b[^<>]*>")
_MAX_ABSTRACT_CHARS = 20_000


def read_metadata(parsed: Parsed, chosen: list[int], url: str) -> Page:
    head = parsed.head
    works = [item for item in head.items if _WORK.search(repr(item.get("@type")))]
    # Several works with different headlines are a listing's entries, and none is the page.
    if len({_text(work.get("headline")) for work in works} - {""}) > 2:
        works = [work for work in works if _text(work.get("headline"))[:30] in head.title]
    works += [item for item in head.items if "Page" in str(item.get("@type"))]
    site = (
        head.first("og.site_name") or _field(works, "publisher") or head.first("application-name")
    )

    host = url.partition("//")[2].partition("/")[0]
    byline = Byline(parsed.doc, chosen, f"{head.title} {head.first('og.title')}")
    doi = _doi(head, works)
    published, year = _date(head, works, byline, url)
    venue = head.first(*_VENUES) or _periodical(works)
    publication = _publication(head)
    if publication and publication.work_type in ("book", "thesis", "report"):
        venue = ""
    elif doi and not venue:
        venue = head.first("dc.publisher")
    return Page(
        title=byline.as_printed(_title(head, works, byline, site, host)) or None,
        authors=_authors(head, works, byline, doi, f"{site} {host}"),
        published=published,
        year=year,
        doi=doi,
        venue=venue or None,
        site=site or None,
        language=head.language,
        publication=publication,
    )


def _text(value: Any) -> str:
    """JSON-LD gives a value as a string, a list of them, or an object with a name."""
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name") or value.get("@value") or value.get("value")
    return one_line(unescape(value[:1000])) if isinstance(value, str) else ""


def _field(works: list[dict[str, Any]], name: str) -> str:
    return next(filter(None, (_text(work.get(name)) for work in works)), "")


def _title(head: Head, works: list[dict[str, Any]], byline: Byline, site: str, host: str) -> str:
    if scholarly := head.first("citation_title", "bepress_citation_title"):
        return title_in(_MARKUP.sub(r"<\1>", escape(scholarly))) if "<" in scholarly else scholarly
    declared = [
        title
        for title in (head.first("og.title", "twitter.title"), _field(works, "headline"),
                      head.first("dc.title"), head.title)
        if title and _folded(title) != _folded(site)
    ]  # fmt: skip
    own = [title for title in declared if title != head.title]
    if byline.title and _is_masthead(byline, own, head.title, site + host):
        site += byline.title
    elif byline.title and _folded(byline.title) != _folded(site):
        return byline.title
    title = declared[0] if declared else head.title or head.first("og.title") or byline.title
    pieces = _SEPARATOR.split(title)
    if len(pieces) == 1 and byline.title and title.startswith(f"{byline.title}: "):
        pieces = title.split(": ", 1)
    names = _folded(site + host)
    for piece, rest in (
        (pieces[-1], title[: -len(pieces[-1])]),
        (pieces[0], title[len(pieces[0]) :]),
    ):
        if len(pieces) > 1 and (name := _folded(piece)) and name in names:
            return rest.strip(" |–—·•»/-:｜") or title
    return title


def _is_masthead(byline: Byline, declared: list[str], window_title: str, site: str) -> bool:
    """Whether the headline that was found is the site's name, which many blogs set in <h1>."""
    name = _folded(byline.title)
    if name in map(_folded, declared):
        return False
    for whole in (*declared, window_title):
        others = _beside(byline.title, whole)
        # Which half of "A | B" is the site, the page has to show. Its name is seldom the longer.
        is_likely = others in declared or len(others) > len(byline.title)
        if others and (byline.is_marked_as_site() or (is_likely and byline.is_followed_by(others))):
            return _folded(others) not in _folded(site)
    if not declared or name in (own := _folded(declared[0])) or own in name:
        return False
    if own in _folded(site) or byline.is_preceded_by(declared[0]):
        return False
    is_beside = _folded(_beside(byline.title, window_title)) == own and len(own) > len(name)
    is_window_title = name == _folded(window_title)
    return is_beside or (is_window_title and byline.is_followed_by(declared[0]))


def _beside(piece: str, title: str) -> str:
    """Return the rest of a title that begins or ends with `piece` and a separator."""
    for between in _SEPARATOR_OR_COLON.finditer(title):
        before, after = title[: between.start()], title[between.end() :]
        if piece.casefold() in (before.casefold(), after.casefold()):
            return after if piece.casefold() == before.casefold() else before
    return ""


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _authors(
    head: Head, works: list[dict[str, Any]], byline: Byline, doi: str | None, site: str
) -> tuple[str, ...]:
    for name in (*_SCHOLARLY_AUTHORS, *(["dc.contributor"] if doi else [])):
        if names := names_in_tags(head.meta.get(name, ())):
            return names
    declared = [tuple(dict.fromkeys(_people(work.get("author"), head))) for work in works[:5]]
    for name in _AUTHORS:
        found = (person for text in head.meta.get(name, ())[:50] for person in split_names(text))
        declared.append(tuple(dict.fromkeys(found)))
    # Many sites name themselves as the author of all they publish, and the writer in the byline.
    publisher = _folded(site)
    for names in filter(None, declared):
        if len(names) > 1 or _folded(names[0]) not in publisher:
            return names
    return byline.authors() or next(filter(None, declared), ())


def _people(value: Any, head: Head) -> Iterator[str]:
    for person in value[:1000] if isinstance(value, list) else [value]:
        if isinstance(person, dict) and "name" not in person and (key := person.get("@id")):
            person = next((i for i in head.items if i.get("@id") == key and "name" in i), None)
        yield from split_names(_text(person))


def _date(
    head: Head, works: list[dict[str, Any]], byline: Byline, url: str
) -> tuple[str | None, int | None]:
    scholarly = [text for name in _SCHOLARLY_DATES if (text := head.first(name))]
    # A cover date gives the year alone: its day is nearly always a made-up 1st.
    of_the_issue = head.first("citation_cover_date", *_SCHOLARLY_DATES[:2], "citation_year")
    year = find_year(of_the_issue or "".join(scholarly[:1]))
    for text in _declared_dates(head, works, scholarly):
        # An issue dated "2017" keeps its year, even if the paper went online in 2016.
        if (day := find_date(text)) and year in (None, int(day[:4])):
            return day, int(day[:4])
        year = year or find_year(text)
    day = None if scholarly else _date_in(url) or byline.date()
    if day and year in (None, int(day[:4])):
        return day, int(day[:4])
    return None, year


def _declared_dates(head: Head, works: list[dict[str, Any]], scholarly: list[str]) -> Iterator[str]:
    yield from scholarly
    for work in works:
        yield _text(work.get("datePublished"))
    for name in _DATES:
        if name in head.meta:
            yield head.first(name)
    for name in head.meta:
        if _ANY_PUBLISHED.search(name):
            yield head.first(name)
    for work in works:
        yield _text(work.get("dateCreated"))


def _date_in(url: str) -> str | None:
    found = re.search(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-]", url.partition("?")[0])
    return find_date(found[1]) if found else None


def _doi(head: Head, works: list[dict[str, Any]]) -> str | None:
    declared = [text for name in _DOIS for text in head.meta.get(name, ())]
    # arXiv registers a DOI of this form for every paper, and puts it in no tag.
    declared += [f"10.48550/arXiv.{key}" for key in head.meta.get("citation_arxiv_id", ())]
    declared += [_text(work.get(key)) for work in works[:1] for key in ("identifier", "sameAs")]
    return next(filter(None, (find_doi(one_line(text, 300)) for text in declared)), None)


def _periodical(works: list[dict[str, Any]]) -> str:
    part = works[0].get("isPartOf") if works else None
    while isinstance(part, dict) and "Periodical" not in str(part.get("@type")):
        part = part.get("isPartOf")
    return _text(part) if isinstance(part, dict) else ""


def _publication(head: Head) -> Work | None:
    """Read the kind of work, its volume, pages and publisher from a scholarly page's tags.

    They are Highwire's `citation_`, which Google Scholar asks for, PRISM's, bepress's and EPrints'.
    """
    if not any(
        name.startswith(("citation_", "bepress_", "prism.", "eprints.")) for name in head.meta
    ):
        return None

    def tag(name: str, *others: str) -> str:
        return head.first(f"citation_{name}", f"bepress_citation_{name}", *others)

    kind = next((kind for name, kind in _KIND_TAGS.items() if tag(name)), "")
    if kind == "chapter" and not tag("inbook_title") and tag("book_title") == tag("title"):
        kind = "book"
    ends = tag("firstpage", "prism.startingpage"), tag("lastpage", "prism.endingpage")
    pages = "-".join(dict.fromkeys(ends)).strip("-") if ends[0] else ""
    institution = tag("dissertation_institution") or tag("technical_report_institution")
    keywords = (*head.meta.get("citation_keywords", ()), *head.meta.get("citation_keyword", ()))
    abstract = next(iter(head.meta.get("citation_abstract", ())), "")[:_MAX_ABSTRACT_CHARS]
    found = Work(
        work_type=kind or _EPRINTS_KINDS.get(head.first("eprints.type"), ""),
        volume=tag("volume", "prism.volume", "eprints.volume"),
        issue=tag("issue", "prism.number", "eprints.number") or tag("technical_report_number"),
        pages=pages or tag("pages", "eprints.pagerange") or tag("article_number"),
        pmid=tag("pmid"),
        publisher=institution or tag("publisher", "eprints.institution", "eprints.publisher"),
        series=tag("series_title"),
        isbn=tag("isbn"),
        genre=tag("dissertation_name"),
        abstract=one_line(_TAG.sub(" ", abstract)),
        editors=names_in_tags(head.meta.get("citation_editor", ())),
        keywords=tuple(filter(None, (one_line(x) for line in keywords for x in line.split(";")))),
    ).without_blanks()
    return None if found == Work() else found
