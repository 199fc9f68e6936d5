"""Semantic Scholar's relevance search."""

from __future__ import annotations

import re
from typing import Any

from webmagic.model import Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, integer, items, needed, strings
from webmagic.providers.scholarly.catalogue import RankingProvider, bare_doi
from webmagic.text import string
from webmagic.text.dates import unpadded_day
from webmagic.text.marked_up import from_publisher
from webmagic.works.work import Hit

_FIELDS = (
    "title,url,abstract,year,publicationDate,authors,externalIds,venue,journal,"
    "citationCount,openAccessPdf,publicationTypes"
)
# A conference paper is often listed as a journal article too, so the order matters.
_TYPES = {
    "Conference": "paper-conference",
    "BookSection": "chapter",
    "JournalArticle": "article-journal",
    "Book": "book",
    "Dataset": "dataset",
}


class SemanticScholar(RankingProvider):
    name = "semanticscholar"
    title = "Semantic Scholar"
    parser_version = 2
    default_url = "https://api.semanticscholar.org"
    min_interval_seconds = 1.1
    rest_seconds = 10  # callers without a key share one pool, so a 429 soon passes
    max_limit = 999  # it says that offset + limit must be under 1,000
    counts_exactly = False
    key_env = "SEMANTIC_SCHOLAR_API_KEY"
    key_optional = True
    key_header = "x-api-key"
    key_prefix = ""
    complaint_paths = ("error", "message")
    storage_terms = "Its API licence requires attribution; some data is non-commercial."

    def as_sent(self, query: Query) -> str:
        return re.sub(r"(?<=\w)-(?=\w)", " ", query.text)  # its manual: hyphens match nothing

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "query": self.as_sent(query),
            "fields": _FIELDS,
            "offset": 0,
            "limit": self.page_size(query),
        }
        if query.since or query.until:
            start = query.since.start if query.since else ""
            params["publicationDateOrYear"] = f"{start}:{query.until or ''}"
        return Request("GET", f"{self.base_url}/graph/v1/paper/search", params)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        following: dict[str, str | int] | None = None
        if (start := integer(body.get("next"))) and start < self.max_limit:
            # It refuses a page that would end past that result.
            following = {
                "offset": start,
                "limit": min(self.page_size(query), self.max_limit - start),
            }
        return self.page(
            reply,
            query,
            [_hit(paper) for paper in needed(body.get("data", []), list)],
            total=needed(body["total"], int),
            size=start and start - reply.request.offset,
            following=following,
            notices=self.syntax_notices(query),
        )


def _hit(paper: Any) -> Hit:
    abstract, journal = from_publisher(paper.get("abstract")), paper.get("journal")
    venue = from_publisher(paper.get("venue") or dig(journal, "name"))
    arxiv_id = string(dig(paper, "externalIds", "ArXiv"))
    kinds = items(paper.get("publicationTypes"))
    # It files a preprint as an article in a journal called ArXiv, volume "abs/…".
    is_preprint = (venue or "").lower() in ("arxiv", "arxiv.org")
    if string(dig(journal, "name")) == "ArXiv":
        journal = None
    work_type = next((csl for kind, csl in _TYPES.items() if kind in kinds), None)
    return Hit(
        string(paper.get("url"))
        or f"https://www.semanticscholar.org/paper/{needed(paper['paperId'], str)}",
        from_publisher(paper.get("title")),
        abstract,
        published=unpadded_day(paper.get("publicationDate")),
        authors=strings(paper.get("authors"), "name"),
        doi=bare_doi(dig(paper, "externalIds", "DOI")),
        year=integer(paper.get("year")),
        venue=venue,
        abstract=abstract,
        cited_by=integer(paper.get("citationCount")),
        open_access_url=string(dig(paper, "openAccessPdf", "url"))
        or (arxiv_id and f"https://arxiv.org/abs/{arxiv_id}"),
        work_type="article" if is_preprint else work_type,
        volume=string(dig(journal, "volume")),
        pages="".join((string(dig(journal, "pages")) or "").split()) or None,
        pmid=string(dig(paper, "externalIds", "PubMed")),
    )
