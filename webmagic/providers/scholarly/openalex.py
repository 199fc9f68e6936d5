"""OpenAlex, an open catalogue of scholarly works."""

from __future__ import annotations

import re
from typing import Any

from webmagic.dates import unpadded_day
from webmagic.errors import Code, WebError
from webmagic.model import Hit, Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, envelope, integer, items, needed, string
from webmagic.providers.common.plain_text import from_publisher
from webmagic.providers.scholarly import query_syntax
from webmagic.providers.scholarly.base import CSL_TYPES, ScholarlyProvider, bare_doi, doi_url
from webmagic.urls import is_web_url

_FIELDS = (
    "id,doi,title,type,publication_year,publication_date,authorships,primary_location,biblio,"
    "open_access,cited_by_count,is_retracted,abstract_inverted_index"
)
_TYPE_BY_SOURCE = {"journal": "article-journal", "conference": "paper-conference"}


class OpenAlex(ScholarlyProvider):
    name = "openalex"
    title = "OpenAlex"
    default_url = "https://api.openalex.org"
    min_interval_seconds = 0.1
    concurrency = 4
    key_env = "OPENALEX_API_KEY"
    key_optional = True
    storage_terms = "CC0: keep and share freely."

    def as_sent(self, query: Query) -> str:
        return query_syntax.join(
            query_syntax.split(re.sub(r"[?*]", " ", query.text))
        )  # either draws a 400

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "search": self.as_sent(query),
            "per_page": self.page_size(query),
            "page": 1,
            "select": _FIELDS,
        }
        if query.since:
            params["filter"] = f"from_publication_date:{query.since.start}"
        return Request("GET", f"{self.base_url}/works", params)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        rows = [_hit(work) for work in needed(body["results"], list)]
        # Pages go by number, so none can make up for a short one.
        pages, short_by = divmod(reply.request.offset + len(rows), self.page_size(query))
        return self.page(
            reply,
            query,
            rows,
            total=needed(body["meta"]["count"], int),
            size=integer(body["meta"].get("per_page")),
            following=None if short_by else {"page": pages + 1},
            notices=["openalex takes no wildcards, so * was left out."] * ("*" in query.text),
        )

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status not in (403, 429):
            return super().failure(reply)
        said = f"{dig(body := envelope(reply), 'error')} {dig(body, 'message')}".lower()
        if reply.headers.get("x-ratelimit-remaining") == "0" or re.search("budget|credits", said):
            reset = reply.headers.get("x-ratelimit-reset", "")
            fix = "The allowance renews at midnight UTC."
            fix += "" if self.has_key else " A free key gives ten times as much."
            cooldown = int(reset) if reset.isdecimal() else None
            return self.error(Code.QUOTA_EXCEEDED, reply, cooldown, fix)
        bad_key = reply.status == 403 and "key" in said
        return self.error(Code.UNAUTHORIZED if bad_key else Code.RATE_LIMITED, reply)

    def complaint(self, reply: Reply) -> str:
        body = reply.json()
        return string(body.get("message") or body.get("error")) or ""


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
    retracted = work.get("is_retracted")
    return Hit(
        doi_url(doi)
        if doi
        else landing_page
        if is_web_url(landing_page)
        else needed(work["id"], str),
        from_publisher(work.get("title")),
        abstract,
        published=unpadded_day(work.get("publication_date")),
        authors=list(filter(None, names)),
        doi=doi,
        year=integer(work.get("publication_year")),
        venue=from_publisher(dig(location, "source", "display_name")),
        abstract=abstract,
        cited_by=integer(work.get("cited_by_count")),
        open_access_url=string(dig(work, "open_access", "oa_url")),
        retracted=retracted if isinstance(retracted, bool) else None,
        work_type=_work_type(work),
        volume=string(dig(biblio, "volume")),
        issue=string(dig(biblio, "issue")),
        pages="-".join(dict.fromkeys(filter(None, ends))) or None,
    )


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
