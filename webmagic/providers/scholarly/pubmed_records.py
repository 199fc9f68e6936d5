"""Read the XML in which PubMed sends its articles, chapters and books."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from webmagic.providers.scholarly.catalogue import bare_doi, parse_xml
from webmagic.text import one_line
from webmagic.text.dates import day_from_parts, find_date, find_year
from webmagic.works.work import Hit, Name

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_RETRACTED = "D016441"  # the notice of a retraction is D016440
_PREPRINT = "D000076942"
_MATHML = "{http://www.w3.org/1998/Math/MathML}"


def hits_in(body: bytes) -> list[Hit]:
    root = parse_xml(body)
    if root.tag != "PubmedArticleSet":
        raise ValueError(f"expected PubmedArticleSet, got {root.tag}")
    readers = {"PubmedArticle": _article, "PubmedBookArticle": _book}
    return [readers[record.tag](record) for record in root if record.tag in readers]


def _article(record: Element) -> Hit:
    citation = _needed(record, "MedlineCitation")
    article = _needed(citation, "Article")
    issue = _needed(article, "Journal/JournalIssue")
    ids = record.find("PubmedData/ArticleIdList")  # each reference has such a list too
    kinds = {kind.get("UI") for kind in article.iterfind("PublicationTypeList/PublicationType")}
    notes = {note.get("RefType") for note in citation.iterfind("*/CommentsCorrections")}
    days = [_day(article.find("ArticleDate")), _day(issue.find("PubDate"))]
    title = _title(_text(article, "ArticleTitle")) or _text(article, "VernacularTitle")
    pmcid = _text(ids, "ArticleId[@IdType='pmc']")
    is_withdrawn = re.match(r"WITHDRAWN\b", title or "")
    return replace(
        _common(citation, article),
        title=title,
        published=min(filter(None, days), default=None),
        year=find_year(_text(issue, "PubDate/Year") or _text(issue, "PubDate/MedlineDate") or ""),
        doi=bare_doi(_text(ids, "ArticleId[@IdType='doi']") or _location(article, "doi")),
        venue=_text(article, "Journal/Title"),
        open_access_url=pmcid and f"https://pmc.ncbi.nlm.nih.gov/articles/{pmcid}/",
        retracted=_RETRACTED in kinds or "RetractionIn" in notes,
        withdrawn=bool(is_withdrawn),
        work_type="article" if _PREPRINT in kinds else "article-journal",
        volume=_text(issue, "Volume"),
        issue=_text(issue, "Issue"),
        pages=_pages(article) or _article_number(article),
    )


def _book(record: Element) -> Hit:
    document = _needed(record, "BookDocument")
    book = _needed(document, "Book")
    chapter, book_title = _title(_text(document, "ArticleTitle")), _text(book, "BookTitle")
    # A chapter of a book that is kept up to date has a date of its own.
    date = document.find("ContributionDate") if chapter else None
    date = book.find("PubDate") if date is None else date
    doi = _text(document, "ArticleIdList/ArticleId[@IdType='doi']")
    hit = _common(document, document)
    return replace(
        hit,
        title=chapter or book_title,
        authors=hit.authors or _names(book, "authors"),
        editors=_names(book, "editors") or _names(document, "editors"),
        published=_day(date),
        year=find_year(_text(date, "Year") or _text(date, "MedlineDate") or ""),
        doi=bare_doi(doi or (None if chapter else _location(book, "doi"))),
        venue=book_title if chapter else None,
        retracted=any(one.get("UI") == _RETRACTED for one in document.iterfind("PublicationType")),
        work_type="chapter" if chapter else "book",
        volume=_text(book, "Volume"),
        pages=_pages(document),
        publisher=_text(book, "Publisher/PublisherName"),
        series=_text(book, "CollectionTitle"),
        isbn=_text(book, "Isbn"),
    )


def _common(citation: Element, work: Element) -> Hit:
    pmid = _plain(_needed(citation, "PMID"))
    abstract = " ".join(map(_section, work.iterfind("Abstract/AbstractText"))).strip() or None
    terms = ("KeywordList/Keyword", "MeshHeadingList/MeshHeading/DescriptorName")
    return Hit(
        f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/",
        snippet=abstract,
        abstract=abstract,
        authors=_names(work, "authors"),
        pmid=pmid,
        keywords=[_plain(term) for path in terms for term in citation.iterfind(path)],
    )


def _section(part: Element) -> str:
    label = part.get("Label", "")
    return f"{label}: {_plain(part)}" if label not in ("", "UNLABELLED") else _plain(part)


def _names(work: Element, role: str) -> list[Name]:
    lists = (one for one in work.iterfind("AuthorList") if one.get("Type", "authors") == role)
    return [
        Name(
            _text(author, "LastName") or _text(author, "CollectiveName") or "",
            _text(author, "ForeName") or _text(author, "Initials") or "",
            _text(author, "Suffix") or "",
        )
        for authors in lists
        for author in authors
        if author.get("ValidYN") != "N"  # a misspelling that an erratum corrected
    ]


def _title(title: str | None) -> str | None:
    """Drop the full stop that PubMed adds, and its placeholder for a title it did not translate."""
    title = re.sub(r"(?<!\.[A-Za-z])(?<!\.)\.$", "", title or "")
    return None if title.lower() in ("", "[not available]") else title


def _pages(work: Element) -> str | None:
    first, last = _text(work, "Pagination/StartPage"), _text(work, "Pagination/EndPage")
    return f"{first}-{last}" if first and last else _text(work, "Pagination/MedlinePgn") or first


def _article_number(article: Element) -> str | None:
    """Return it where the publisher's own id is one, as "e0117014" is and "S0140-67…" is not."""
    number = _location(article, "pii") or ""
    return number if re.fullmatch(r"[A-Za-z]{0,5}\d{1,8}", number) else None


def _location(work: Element, kind: str) -> str | None:
    found = work.iterfind(f"ELocationID[@EIdType='{kind}']")
    return next((_plain(one) for one in found if one.get("ValidYN") != "N"), None)


def _day(date: Element | None) -> str | None:
    year, month, day = (_text(date, part) for part in ("Year", "Month", "Day"))
    if not (year and month and day):
        return None
    is_number = month.isdecimal()
    return day_from_parts(year, month, day) if is_number else find_date(f"{day} {month} {year}")


def _needed(parent: Element, path: str) -> Element:
    if (found := parent.find(path)) is None:
        raise ValueError(f"a record has no {path}")
    return found


def _text(parent: Element | None, path: str) -> str | None:
    found = None if parent is None else parent.find(path)
    return None if found is None else _plain(found) or None


def _plain(element: Element) -> str:
    return one_line("".join(_runs(element)) if len(element) else element.text or "")


def _runs(element: Element) -> Iterator[str]:
    before = element.text or ""
    yield before
    for child in element:
        if child.tag.startswith(_MATHML):
            yield _formula(child)
        else:
            inner = "".join(_runs(child))
            is_power = child.tag == "sup" and before[-1:].isdigit() and re.match(r"[-−+]?\d", inner)
            yield f"^{inner}" if is_power else inner  # or a million would read as 106
        before = child.tail or ""
        yield before


def _formula(element: Element) -> str:
    """Write MathML on one line. The white space between its elements is only layout."""
    tag = element.tag.removeprefix(_MATHML)
    if tag.startswith("annotation"):
        return ""
    if not len(element):
        return element.text or ""
    sign = {"msup": "^", "mfrac": "/"}.get(tag, "")
    parts = list(map(_formula, element))
    if sign:
        parts = [part if re.fullmatch(r"[-−]?[\w.]*", part) else f"({part})" for part in parts]
    return f"√({''.join(parts)})" if tag == "msqrt" else sign.join(parts)
