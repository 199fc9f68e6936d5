"""Read the kind of work, its volume, pages and publisher from a scholarly page's tags.

The tags are Highwire's `citation_`, which Google Scholar asks for, and those of PRISM, bepress and
EPrints.
"""

from __future__ import annotations

import re

from webmagic.documents.html.dom.head import Head
from webmagic.documents.html.metadata.authors import names_in_tags
from webmagic.text import one_line
from webmagic.works.work import Work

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


def publication_in(head: Head) -> Work | None:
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
