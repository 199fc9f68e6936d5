"""OpenAlex, an open catalogue of scholarly works."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from webmagic.errors import Code, WebError
from webmagic.model import MAX_LIMIT, Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, envelope, integer, items, needed, strings
from webmagic.providers.scholarly import query_syntax
from webmagic.providers.scholarly.catalogue import (
    CSL_TYPES,
    ScholarlyProvider,
    bare_doi,
    doi_url,
    stays_under,
)
from webmagic.providers.scholarly.work_record import Location, WorkRecord
from webmagic.request.typed.work_names import CITING, Chase, WorkIds, chase_in
from webmagic.text import string
from webmagic.text.dates import unpadded_day
from webmagic.text.marked_up import from_publisher
from webmagic.text.urls import is_web_url
from webmagic.works.likeness import only_match
from webmagic.works.work import Hit, Work

_FIELDS = (
    "id,doi,title,type,publication_year,publication_date,authorships,primary_location,biblio,"
    "open_access,cited_by_count,is_retracted,abstract_inverted_index,ids,keywords"
)
_WHOLE_CORPUS = {"corpus": "all"}  # or it leaves out most datasets and repository records
_TYPE_BY_SOURCE = {"journal": "article-journal", "conference": "paper-conference"}
# It wants three characters before a wildcard. A "?" that ends a word is a question mark.
_WILDCARD = re.compile(r"(\w{3}(?:[\w*]|\?+(?=\w))*)|[?*]")
_EARLY_WILDCARD = re.compile(r"(?<![\w?*])\w{1,2}[?*]+\w+")
_LONE_WILDCARD = re.compile(r"\s*\w{3}[\w?*]*\s*")  # unless that word is the whole search
_MOST_AUTHORS = 100
_TITLE_WORDS = 12
_MOST_OPERATORS = 5  # past that, it allows one request a second, or two with a key


class OpenAlex(ScholarlyProvider):
    name = "openalex"
    title = "OpenAlex"
    parser_version = 3
    default_url = "https://api.openalex.org"
    min_interval_seconds = 0.1
    concurrency = 4
    max_retries = 7  # a new account is told again and again to wait a few seconds
    key_env = "OPENALEX_API_KEY"
    key_optional = True
    takes_openalex_prefixes = True
    complaint_paths = ("message", "error")
    storage_terms = "CC0: keep and share freely."

    @property
    def lookup_url(self) -> str:
        """Where it gives one work by its identifier, which is free whatever has been spent."""
        return f"{self.base_url}/works/"

    def ceiling(self) -> int:
        return MAX_LIMIT if self.has_key else self.max_limit  # only a key lets it page by cursor

    def refusal(self, query: Query) -> str | None:
        if chase := chase_in(query.text):
            unnamed = "needs a DOI, a pmid: id, an arxiv: id or its own id to follow citations"
            return super().refusal(query) if chase.seed.name or chase.described else unnamed
        if not _search(query.text)[1]:
            return "needs a word to search for"
        if early := _EARLY_WILDCARD.search(query.text):
            return f"needs three letters before the wildcard in {early[0]}"
        if query_syntax.TITLE_AND_ABSTRACT.search(query.text, pos=_scope_end(query.text)):
            return "takes title_and_abstract: only once, at the start, for the whole query"
        return super().refusal(query)

    def pace_for(self, request: Request) -> float:
        params = (request.params or {}).items()
        text = " ".join(str(value) for name, value in params if name.startswith("search"))
        if len(re.findall(r"\b(?:AND|OR|NOT)\b", text)) > _MOST_OPERATORS:
            return max(self.pace(), 0.55 if self.has_key else 1.1)
        return self.pace()

    def as_sent(self, query: Query) -> str:
        if chase_in(query.text):
            return query.text
        parameter, text = _search(query.text)
        return text if parameter == "search" else f"{parameter}={text}"

    def request(self, query: Query) -> Request:
        if chase := chase_in(query.text):
            seed = chase.described
            lookup = self.title_request(seed) if seed else self._work_request(chase.seed, "id")
            return replace(lookup, state=chase)
        return self._list_request(query, dict([_search(query.text)]))

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        if isinstance(chase := reply.request.state, Chase):
            work = _match_in(body, chase.described) if chase.described else body
            seed = needed(work["id"], str).rpartition("/")[2]
            # Its `cited_by` is what the seed cites.
            link = f"{'cites' if chase.direction == CITING else 'cited_by'}:{seed}"
            listing = self._list_request(query, _WHOLE_CORPUS, link)
            return Hits([], next_page=listing, is_lookup=True, translation=f"filter={link}")
        rows = [_hit(work) for work in needed(body["results"], list)]
        following: dict[str, str | int] | None
        if "cursor" in (reply.request.params or {}):
            cursor = string(body["meta"].get("next_cursor"))
            following = {"cursor": cursor} if cursor else None
        else:
            # Pages go by number, so none can make up for a short one.
            pages, short_by = divmod(reply.request.offset + len(rows), self.page_size(query))
            following = None if short_by else {"page": pages + 1}
        return self.page(
            reply,
            query,
            rows,
            total=needed(body["meta"]["count"], int),
            size=integer(body["meta"].get("per_page")),
            following=following,
            notices=_notices(query.text, rows),
        )

    def record_request(self, ids: WorkIds) -> Request:
        """Ask for one work's identifiers, title and open copies."""
        return self._work_request(ids, "id,doi,ids,title,biblio,is_retracted,locations")

    def parse_record(self, reply: Reply, ids: WorkIds) -> WorkRecord | None:
        return _record(reply.json())

    def title_request(self, wanted: Work) -> Request:
        """Ask for the works that a record with no identifier may be. This costs a search."""
        # Every word must match, so a database's "[Review]" and a long subtitle are left out.
        title = re.sub(r"(?<=\w)\W*\[[^\]]*\]\W*(?:\[.*)?$", "", wanted.title or "")
        words = re.findall(r"\w[\w'’]*", title.lower())[:_TITLE_WORDS]
        year = wanted.year or 0
        params = {
            "search.title": " ".join(words),
            "filter": f"publication_year:{year - 1}-{year + 1}",
            "per_page": "50",
            "select": "id,doi,title,publication_year,authorships,primary_location,biblio",
        }
        return Request("GET", f"{self.base_url}/works", params | _WHOLE_CORPUS)

    def parse_match(self, reply: Reply, wanted: Work) -> WorkIds:
        return _record(_match_in(reply.json(), wanted)).ids

    def may_follow(self, redirects: Sequence[str]) -> bool:
        return stays_under(self.lookup_url, redirects)  # a work that it has merged

    def _work_request(self, ids: WorkIds, fields: str) -> Request:
        name = f"doi:{ids.name}" if ids.name.startswith("10.") else ids.name
        url = self.lookup_url + quote(name, safe=":/", errors="replace")
        return Request("GET", url, {"select": fields})

    def _list_request(self, query: Query, search: dict[str, str], *filters: str) -> Request:
        params: dict[str, str | int] = {**search, "per_page": self.page_size(query)}
        by_cursor = min(query.limit, self.ceiling()) > self.max_limit
        params |= {"cursor": "*"} if by_cursor else {"page": 1}
        filters += (f"from_publication_date:{query.since.start}",) if query.since else ()
        filters += (f"to_publication_date:{query.until}",) if query.until else ()
        if filters:
            params["filter"] = ",".join(filters)
        return Request("GET", f"{self.base_url}/works", params | {"select": _FIELDS})

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status == 404 and reply.request.url.startswith(self.lookup_url):
            return WebError(Code.EMPTY, "it has no such work", "Check the identifier.")
        if _timed_out(reply):
            fix = "Narrow the query, as by beginning it with title_and_abstract:"
            return self.error(Code.UPSTREAM, reply, fix=fix)
        if reply.status not in (403, 429, 503):
            return super().failure(reply)
        said = f"{dig(body := envelope(reply), 'error')} {dig(body, 'message')}".lower()
        wait = integer(dig(body, "retryAfter"))  # when it sheds load
        if reply.status == 503:
            return self.error(Code.UPSTREAM, reply, wait)
        # A refusal that only slows a new account down speaks of the budget too.
        has_none_left = reply.headers.get("x-ratelimit-remaining") == "0" or "insufficient" in said
        if dig(body, "reason") == "daily_budget" or (has_none_left and not dig(body, "reason")):
            reset = reply.headers.get("x-ratelimit-reset", "")
            fix = "The allowance renews at midnight UTC."
            fix += "" if self.has_key else " A free key gives ten times as much."
            cooldown = int(reset) if reset.isdecimal() else None
            return self.error(Code.QUOTA_EXCEEDED, reply, cooldown, fix)
        bad_key = reply.status == 403 and "key" in said
        return self.error(Code.UNAUTHORIZED if bad_key else Code.RATE_LIMITED, reply, wait)

    def may_pass(self, failure: WebError, reply: Reply) -> bool:
        return not _timed_out(reply) and super().may_pass(failure, reply)


def _match_in(body: Any, wanted: Work) -> Any:
    works = needed(body["results"], list)
    if (place := only_match(wanted, list(map(_hit, works)))) is None:
        cause = "no one work there has this title, author and year"
        raise WebError(Code.EMPTY, cause, "Give its DOI or PMID, if it has one.")
    return works[place]


def _timed_out(reply: Reply) -> bool:
    return reply.status == 504 and b"query_timeout" in reply.body


def _scope_end(typed: str) -> int:
    scope = query_syntax.TITLE_AND_ABSTRACT.match(typed)
    return scope.end() if scope else 0


def _search(typed: str) -> tuple[str, str]:
    """Return the search parameter that the query needs, and its value."""
    words = typed[_scope_end(typed) :]
    if not _LONE_WILDCARD.fullmatch(words):
        words = _WILDCARD.sub(lambda found: found[1] or " ", words)
    text = query_syntax.join(query_syntax.split(words))
    parameter = "search.title_and_abstract" if _scope_end(typed) else "search"
    # The stemmed search answers a wildcard with 400.
    return f"{parameter}.exact" if re.search(r"[?*]", text) else parameter, text


def _notices(typed: str, rows: Sequence[Hit]) -> list[str]:
    notices = []
    if any(len(row.authors) == _MOST_AUTHORS for row in rows):
        notices.append(
            f"Some rows may lack authors: openalex lists only the first {_MOST_AUTHORS}."
        )
    if chase_in(typed):
        return notices
    parameter, text = _search(typed)
    is_boolean = re.search(r"\b(?:AND|OR)\b", text)
    if parameter.endswith(".exact"):
        notices.append(
            "With a wildcard, openalex matches every other word exactly, with no plurals."
        )
    if text.count("*") < typed.count("*"):
        notices.append("openalex needs three letters before a wildcard, so a * was left out.")
    if is_boolean and text.count("?") < typed.count("?"):
        notices.append("openalex takes no ? at the end of a word here, so it was left out. Use *.")
    if is_boolean and not _scope_end(typed):
        notices.append(
            "openalex searched full texts too. To narrow it, begin with title_and_abstract:"
        )
    return notices


def _hit(work: Any) -> Hit:
    doi = bare_doi(work.get("doi"))
    location, biblio = work.get("primary_location"), work.get("biblio")
    landing_page = string(dig(location, "landing_page_url")) or ""
    abstract = _abstract(work.get("abstract_inverted_index"))
    names = (
        string(dig(entry, "author", "display_name") or dig(entry, "raw_author_name"))
        for entry in items(work.get("authorships"))
    )
    ends = (string(dig(biblio, end)) for end in ("first_page", "last_page"))
    retracted, source = work.get("is_retracted"), dig(location, "source")
    venue, series = from_publisher(dig(source, "display_name")), None
    if dig(source, "type") in ("book series", "ebook platform"):  # neither is a chapter's book
        book = from_publisher(dig(location, "raw_source_name"))
        series = venue if dig(source, "type") == "book series" else None
        venue = book if book != venue else None
    page = landing_page if is_web_url(landing_page) else None
    return Hit(
        doi_url(doi) if doi else page or needed(work["id"], str),
        from_publisher(work.get("title")),
        abstract,
        published=unpadded_day(work.get("publication_date")),
        authors=list(filter(None, names)),
        doi=doi,
        year=integer(work.get("publication_year")),
        venue=venue,
        abstract=abstract,
        cited_by=integer(work.get("cited_by_count")),
        open_access_url=string(dig(work, "open_access", "oa_url")),
        retracted=retracted if isinstance(retracted, bool) else None,
        work_type=_work_type(work),
        volume=string(dig(biblio, "volume")),
        issue=string(dig(biblio, "issue")),
        pages="-".join(dict.fromkeys(filter(None, ends))) or None,
        pmid=WorkIds.of(string(dig(work, "ids", "pmid")) or "").pmid or None,
        keywords=strings(work.get("keywords"), "display_name"),
        publisher=from_publisher(dig(source, "host_organization_name")),
        series=series,
    )


def _record(work: Any) -> WorkRecord:
    known = dig(work, "ids")
    pmcid = re.search(r"\d+(?=/?$)", string(dig(known, "pmcid")) or "")  # with or without "PMC"
    ids = WorkIds(
        bare_doi(work.get("doi")) or "",
        WorkIds.of(string(dig(known, "pmid")) or "").pmid,
        f"PMC{pmcid[0]}" if pmcid else "",
        openalex=needed(work["id"], str).rpartition("/")[2],
    )
    locations = [
        Location(url, string(place.get("version")), place.get("is_oa") is True)
        for place in items(work.get("locations"))
        for url in (string(dig(place, "pdf_url")), string(dig(place, "landing_page_url")))
        if url and is_web_url(url)
    ]
    first, last = (string(dig(work, "biblio", end)) or "" for end in ("first_page", "last_page"))
    is_range = first.isdecimal() and last.isdecimal() and int(first) < int(last)
    pages = int(last) - int(first) + 1 if is_range else None
    retracted = work.get("is_retracted") is True
    return WorkRecord(ids, from_publisher(work.get("title")), locations, pages, retracted)


def _work_type(work: Any) -> str | None:
    # Its own "article" covers journals and conferences alike.
    location = work.get("primary_location")
    return (
        CSL_TYPES.get(string(work.get("type")))
        or CSL_TYPES.get(string(dig(location, "raw_type")))
        or _TYPE_BY_SOURCE.get(string(dig(location, "source", "type")) or "")
    )


def _abstract(index: object) -> str | None:
    """Put an abstract back in order: OpenAlex gives each word with its positions."""
    if not isinstance(index, dict):
        return None
    placed = sorted((position, word) for word, positions in index.items() for position in positions)
    return from_publisher(" ".join(word for _, word in placed))
