"""What the catalogues have in common: paging, DOIs, names and kinds of work."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import quote

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Tier
from webmagic.providers.provider import SearchProvider
from webmagic.providers.scholarly import query_syntax
from webmagic.request.typed.work_names import chase_in
from webmagic.text import string
from webmagic.works.identifiers import doi_in_field
from webmagic.works.names import is_title, parse_name
from webmagic.works.work import Hit, Name

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# Crossref's and OpenAlex's kinds of work, as CSL types.
CSL_TYPES: Mapping[str | None, str] = {
    "journal-article": "article-journal",
    "proceedings-article": "paper-conference",
    "posted-content": "article",
    "preprint": "article",
    "book": "book",
    "monograph": "book",
    "edited-book": "book",
    "reference-book": "book",
    "book-chapter": "chapter",
    "book-section": "chapter",
    "book-part": "chapter",
    "proceedings": "book",
    "reference-entry": "entry",
    "dissertation": "thesis",
    "report": "report",
    "dataset": "dataset",
    "software": "software",
    "standard": "standard",
}


class ScholarlyProvider(SearchProvider):
    """The base of providers that search a catalogue of scholarly works, a page at a time."""

    tier = Tier.SCHOLARLY
    max_limit = 10_000  # where paging by offset ends, at most of them
    concurrency = 1
    honours = frozenset({"since", "until"})
    retried = True
    max_reply_bytes = 50_000_000  # a page of works with a hundred authors each passes 4 MB
    takes_pubmed_tags: ClassVar[bool] = False
    takes_openalex_prefixes: ClassVar[bool] = False
    max_page_size: ClassVar[int] = 100
    counts_exactly: ClassVar[bool] = True  # if not, the list may rightly end before its total

    def refusal(self, query: Query) -> str | None:
        if not self.takes_openalex_prefixes:
            if chase_in(query.text):
                return "cannot follow citations, as openalex can"
            if query_syntax.TITLE_AND_ABSTRACT.search(query.text):
                return "would search for title_and_abstract: as a word, which only openalex knows"
        if not re.search(r"\w", self.as_sent(query._replace(since=None, until=None))):
            return "needs a word to search for"  # or it would list its whole catalogue
        if not self.takes_pubmed_tags and (tag := query_syntax.PUBMED_TAG.search(query.text)):
            return f"has no PubMed field tags such as {tag[0]}, and would search for them as words"
        if foreign := query_syntax.database_syntax(query.text):
            return f"would search for {foreign} as words, since that is another database's syntax"
        return super().refusal(query)

    def page_size(self, query: Query) -> int:
        return min(query.limit, self.max_page_size)

    def page(
        self,
        reply: Reply,
        query: Query,
        rows: Sequence[Hit],
        *,
        total: int | None,
        size: int | None,
        following: Mapping[str, str | int] | None,
        notices: Sequence[str] = (),
    ) -> Hits:
        """Return one page of results, and the request for the next if more are due.

        `size` is the page size that the service says it used, and `following` the parameters
        that ask for the next page, or None if it offers none.
        """
        request = reply.request
        reached = request.offset + len(rows)
        more = bool(following) if total is None else reached < total
        if more and not reached:
            raise WebError(Code.UPSTREAM, "counted results and listed none", "Try again.")
        if request.offset and not rows and total is None:  # with a total, the broker asks again
            raise WebError(Code.UPSTREAM, "promised more results and listed none", "Try again.")
        if more and rows and reached < min(query.limit, self.ceiling()):
            if following and (request.offset or not size or size >= self.page_size(query)):
                params = {**(request.params or {}), **following}
                next_page = replace(request, params=params, offset=reached)
                return Hits(rows, total, more, next_page, notices)
            if request.offset and self.counts_exactly and not self.may_end_at(reached, total or 0):
                raise WebError(Code.UPSTREAM, f"broke off after {reached:,} results", "Try again.")
            notices = [*notices, f"{self.name} listed only {reached:,} of the results asked for."]
        return Hits(rows, total, more, notices=notices)


class UnsteadyCatalogue(ScholarlyProvider):
    """A catalogue that often fails a valid request, and answers it at the next try."""

    max_retries = 7  # at one failure in five, about one search of 500 pages in 800 then fails

    def may_pass(self, failure: WebError, reply: Reply) -> bool:
        return failure.code == Code.UPSTREAM or super().may_pass(failure, reply)


class RankingProvider(ScholarlyProvider):
    """A catalogue with no query syntax: it ranks works by how well they match the words."""

    def refusal(self, query: Query) -> str | None:
        if query_syntax.QueryTerm("operator", "NOT") in query_syntax.split(query.text):
            return "cannot leave words out, and would search for them instead"
        return super().refusal(query)

    def syntax_notices(self, query: Query) -> list[str]:
        if any(term.kind in ("operator", "phrase") for term in query_syntax.split(query.text)):
            return [f"{self.name} ignores quotation marks, AND and OR."]
        return []


def parse_xml(body: bytes) -> Element:
    from xml.etree import ElementTree

    try:
        return ElementTree.fromstring(body)
    except ElementTree.ParseError as error:
        raise ValueError(f"not XML: {error}") from None


def stays_under(prefix: str, redirects: Sequence[str]) -> bool:
    return all(url.startswith(prefix) for url in redirects)


def bare_doi(value: object) -> str | None:
    """Return a DOI without its resolver, in lower case so that catalogues agree."""
    doi = doi_in_field(string(value) or "")
    return doi.lower() if doi else None


def doi_url(doi: str) -> str:
    # Old DOIs hold "<", ">" and "#".
    return "https://doi.org/" + quote(doi, safe="/():;,", errors="replace")


def name_in_parts(family: object, given: object, suffix: object = None) -> Name | None:
    """Keep a catalogue's parts, less any degree that an author typed into one of them."""
    parts = [string(part) or "" for part in (family, given, suffix)]
    if not parts[0]:
        return Name(parts[1]) if parts[1] else None
    if parts[0].replace(".", "") in ("PhD", "MD", "MSc") and " " in parts[1]:
        return parse_name(parts[1].rstrip(","))
    kept = [
        ", ".join([first, *(piece for piece in rest if not is_title(piece))])
        for first, *rest in (part.split(", ") for part in parts[:2])
    ]
    return Name(kept[0], kept[1], "" if is_title(parts[2]) else parts[2])
