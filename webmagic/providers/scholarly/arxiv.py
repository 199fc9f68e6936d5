"""arXiv's query API, which answers in Atom."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import needed
from webmagic.providers.scholarly import query_syntax
from webmagic.providers.scholarly.catalogue import (
    ScholarlyProvider,
    bare_doi,
    parse_xml,
    stays_under,
)
from webmagic.providers.scholarly.query_syntax import QueryTerm
from webmagic.text import one_line
from webmagic.text.dates import iso_day
from webmagic.works.work import Hit

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_NAMESPACES = {
    "": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "opensearch": "http://a9.com/-/spec/opensearch/1.1/",
}
_FIELDS = "ti|au|abs|co|jr|cat|rn|id|all|submittedDate|lastUpdatedDate"
# The API has no flag for it. The notice stands in the comment, or in place of the abstract.
_WITHDRAWN = re.compile(
    r"^\W*withdrawn\b|\b(?:this|the) (?:paper|article|submission|manuscript|preprint|work)"
    r" (?:has been|is|was|is being) (?:\w+ly )?withdrawn\b",
    re.IGNORECASE,
)
_FIRST_DAY = date(1900, 1, 1)  # some papers are dated before arXiv began
# The usual list of a search index. Requiring one of these could only lose papers.
# fmt: off
_STOP_WORDS = {
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these", "they",
    "this", "to", "was", "will", "with",
}
# fmt: on


class Arxiv(ScholarlyProvider):
    name = "arxiv"
    title = "arXiv"
    parser_version = 2
    default_url = "https://export.arxiv.org"
    timeout_seconds = 30
    min_interval_seconds = 3
    max_page_size = 200
    storage_terms = "Metadata is CC0; each paper has its own licence."

    def refusal(self, query: Query) -> str | None:
        if re.search(r"(?:^|\(|\bOR )ANDNOT ", _expression(query.text)):
            return "takes NOT only after a term to search for"
        if any(term.proximity for term in query_syntax.split(query.text)):
            return "has no proximity search"
        return super().refusal(query)

    def as_sent(self, query: Query) -> str:
        expression = _expression(query.text)
        start = query.since.start if query.since else _FIRST_DAY
        # arXiv's day is in GMT.
        if not (end := query.until or (query.since and query.since.today + timedelta(days=1))):
            return expression
        return f"({expression}) AND submittedDate:[{start:%Y%m%d}0000 TO {end:%Y%m%d}2359]"

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "search_query": self.as_sent(query),
            "start": 0,
            "max_results": self.page_size(query),
            "sortBy": "relevance",
        }
        return Request("GET", f"{self.base_url}/api/query", params)

    def parse(self, reply: Reply, query: Query) -> Hits:
        feed = parse_xml(reply.body)
        if _error_in(feed):
            raise self.error(Code.BAD_REQUEST, reply)
        rows = [_hit(entry) for entry in feed.iterfind("entry", _NAMESPACES)]
        return self.page(
            reply,
            query,
            rows,
            total=int(needed(_text(feed, "opensearch:totalResults"), str)),
            size=int(_text(feed, "opensearch:itemsPerPage") or 0),
            following={"start": reply.request.offset + len(rows)},
        )

    def failure(self, reply: Reply) -> WebError | None:
        # It also throttles with an empty 406.
        if reply.status == 406 or reply.body.startswith(b"Rate exceeded"):
            return self.error(Code.RATE_LIMITED, reply)
        return super().failure(reply)

    def complaint(self, reply: Reply) -> str:
        is_xml = reply.body.startswith(b"<")
        return (_error_in(parse_xml(reply.body)) or "") if is_xml else reply.text

    def paper_request(self, arxiv_id: str) -> Request:
        return Request("GET", f"{self.base_url}/pdf/{arxiv_id}")

    def may_follow(self, redirects: Sequence[str]) -> bool:
        return stays_under(f"{self.base_url}/pdf/", redirects)


def _expression(text: str) -> str:
    """Name a field for each word and put AND between them, where arXiv would assume OR."""
    written: list[QueryTerm] = []
    fields = ["all"]
    for term in _without_stop_words(query_syntax.split(text, _FIELDS)):
        if term.kind == "operator":
            if term.text == "NOT" and written and written[-1].text == "AND":
                written.pop()
            written.append(QueryTerm("operator", term.text.replace("NOT", "ANDNOT")))
        elif term.kind == ")":
            fields.pop()
            written.append(term)
        else:
            if written and written[-1].kind not in ("operator", "("):
                written.append(QueryTerm("operator", "AND"))
            term = term._replace(field=term.field or fields[-1])
            if term.kind == "(":
                fields.append(term.field)
            written.append(QueryTerm("(", "(") if term.kind == "(" else _escaped(term))
    return query_syntax.join(written)


def _without_stop_words(split: list[QueryTerm]) -> list[QueryTerm]:
    if any(term.kind not in ("word", "phrase") for term in split):
        return split  # an expression is its author's own
    kept = [
        term
        for position, term in enumerate(split)
        # "A" is an article only at the start: think of vitamin A.
        if (str(term).lower() if position == 0 and term.text.istitle() else str(term))
        not in _STOP_WORDS
    ]
    return kept or split


def _escaped(term: QueryTerm) -> QueryTerm:
    """Make a phrase of a word with punctuation inside: arXiv reads a hyphen as NOT."""
    if term.kind != "word" or term.field in ("cat", "id", "au", "rn"):
        return term
    parts = re.findall(r"\w[\w*]*(?:[.'’]\w+)*", term.text)
    return term._replace(kind="phrase" if len(parts) > 1 else "word", text=" ".join(parts))


def _text(element: Element, path: str) -> str | None:
    return one_line(element.findtext(path, "", _NAMESPACES)) or None


def _error_in(feed: Element) -> str | None:
    """Return the message of an error, which arXiv dresses as a paper."""
    is_error = "/api/errors" in (_text(feed, "entry/id") or "")
    return (_text(feed, "entry/summary") or "error") if is_error else None


def _hit(entry: Element) -> Hit:
    url = needed(_text(entry, "id"), str).replace("http://", "https://", 1)
    abstract, published = _text(entry, "summary"), iso_day(_text(entry, "published"))
    names = (_text(author, "name") for author in entry.iterfind("author", _NAMESPACES))
    comment = _text(entry, "arxiv:comment")
    pdf = entry.find("link[@title='pdf']", _NAMESPACES)
    return Hit(
        url,
        _text(entry, "title"),
        abstract,
        published=published,
        authors=list(filter(None, names)),
        doi=bare_doi(_text(entry, "arxiv:doi")),
        year=int(published[:4]) if published else None,
        venue="arXiv",
        abstract=abstract,
        open_access_url=url if pdf is None else pdf.get("href"),
        work_type="article",
        withdrawn=any(_WITHDRAWN.search(text or "") for text in (comment, abstract)),
    )
