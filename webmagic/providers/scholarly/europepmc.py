"""Europe PMC, which holds PubMed and the life sciences' preprints."""

from __future__ import annotations

import re
from typing import Any

from webmagic.errors import Code, WebError
from webmagic.model import MAX_LIMIT, Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, envelope, integer, items, needed, strings
from webmagic.providers.common.query_limits import too_long
from webmagic.providers.scholarly import query_syntax
from webmagic.providers.scholarly.catalogue import UnsteadyCatalogue, bare_doi, name_in_parts
from webmagic.providers.scholarly.query_syntax import QueryTerm
from webmagic.providers.scholarly.work_record import WorkRecord
from webmagic.request.typed.work_names import WorkIds
from webmagic.text import string
from webmagic.text.dates import iso_day, unpadded_day
from webmagic.text.marked_up import from_publisher
from webmagic.text.option_names import spell
from webmagic.works.work import Hit, Name

_FIELDS = "[A-Z][A-Z_]+|sort_date|sort_cited|(?i:title|abstract|auth|journal|doi|src|kw|mesh)"
_WITHDRAWN = ("preprint-withdrawal", "preprint-removal")
_TYPE_BY_SOURCE = {"PPR": "article", "PAT": "patent", "ETH": "thesis", "NBK": "book"}


class EuropePMC(UnsteadyCatalogue):
    name = "europepmc"
    title = "Europe PMC"
    parser_version = 2
    default_url = "https://www.ebi.ac.uk"
    min_interval_seconds = 0.2
    concurrency = 2
    max_limit = MAX_LIMIT
    complaint_paths = ("errMsg",)
    storage_terms = "Not verified; rights in abstracts follow the article."

    def refusal(self, query: Query) -> str | None:
        return too_long(self.as_sent(query), 1499) or super().refusal(query)

    def may_end_at(self, listed: int, total: int) -> bool:
        # Its count includes a few records that it does not serve. A large gap is an outage.
        return total - listed <= max(10, total // 20)

    def as_sent(self, query: Query) -> str:
        text = query_syntax.join(
            [_escaped(term) for term in query_syntax.split(query.text, _FIELDS)]
        )
        since = query.since
        # Issues are dated ahead, so the range cannot end today.
        if not (end := query.until or (since and f"{since.today.year + 10}-12-31")):
            return text
        return f"({text}) AND FIRST_PDATE:[{since.start if since else '1000-01-01'} TO {end}]"

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "query": self.as_sent(query),
            "format": "json",
            "resultType": "core",
            "pageSize": self.page_size(query),
            "cursorMark": "*",
        }
        return Request("GET", f"{self.base_url}/europepmc/webservices/rest/search", params)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        cursor = string(body.get("nextCursorMark"))
        moved_on = cursor != (reply.request.params or {}).get("cursorMark")
        return self.page(
            reply,
            query,
            [_hit(work) for work in needed(body["resultList"]["result"], list)],
            total=needed(body["hitCount"], int),
            size=integer(dig(body, "request", "pageSize")),
            following={"cursorMark": cursor} if cursor and moved_on else None,
        )

    def record_request(self, ids: WorkIds) -> Request:
        """Ask for one work's identifiers and title."""
        if ids.pmcid:
            wanted = f"PMCID:{ids.pmcid}"
        else:
            doi = re.sub(r'["\\]', r"\\\g<0>", ids.doi)
            wanted = f"EXT_ID:{ids.pmid} AND SRC:MED" if ids.pmid else f'DOI:"{doi}"'
        params = {"query": wanted, "format": "json", "resultType": "lite"}
        return Request("GET", f"{self.base_url}/europepmc/webservices/rest/search", params)

    def parse_record(self, reply: Reply, ids: WorkIds) -> WorkRecord | None:
        for work in needed(reply.json()["resultList"]["result"], list):
            pmid, pmcid = (string(work.get(name)) or "" for name in ("pmid", "pmcid"))
            found = WorkIds(bare_doi(work.get("doi")) or "", pmid, pmcid)
            if found.agrees_with(ids):
                title = from_publisher(work.get("title"))
                return WorkRecord(found, title, is_open=work.get("isOpenAccess") == "Y")
        return None

    def article_request(self, pmcid: str) -> Request:
        """Ask for an open article as JATS."""
        return Request("GET", f"{self.base_url}/europepmc/webservices/rest/{pmcid}/fullTextXML")

    def failure(self, reply: Reply) -> WebError | None:
        if reply.request.url.endswith("/fullTextXML") and reply.status in (404, 500):
            return WebError(Code.EMPTY, "it has no open copy")  # here a 500 is no outage
        if reply.status == 404:  # the address of its search is always there
            return self.error(Code.UPSTREAM, reply)
        # These two come under HTTP 200.
        body = envelope(reply) if b'"resultList"' not in reply.body else None
        if (status := dig(body, "errCode")) is not None:
            is_outage = (integer(status) or 0) >= 500
            return self.error(Code.UPSTREAM if is_outage else Code.BAD_REQUEST, reply)
        if isinstance(body, dict) and set(body) == {"version"}:
            # It says the same, every time, of a cursor or a sort order that it does not know.
            fix = f"If this lasts, check the query, or start over with {spell('refresh', True)}."
            return WebError(Code.UPSTREAM, "kept sending a reply with nothing in it", fix)
        return super().failure(reply)


def _escaped(term: QueryTerm) -> QueryTerm:
    """Keep a plain word from being read as a field name, a wildcard or an operator."""
    if term.kind != "word" or term.field:
        return term
    word = term.text.strip("?!:;,[]{}")
    is_syntax = word.lower() in ("and", "or", "not") or re.search(r"[:/\[\]{}^~!\\]", word)
    return QueryTerm("phrase" if is_syntax else "word", word)


def _hit(work: Any) -> Hit:
    source, journal = needed(work["source"], str), work.get("journalInfo")
    abstract = from_publisher(work.get("abstractText"))
    first = work.get("firstPublicationDate")
    # A print date is padded to the 1st; an electronic one is a real day.
    is_exact = first == work.get("electronicPublicationDate") or source == "PPR"
    published = iso_day(first) if is_exact else unpadded_day(first)
    issue_year = integer(dig(journal, "yearOfPublication"))
    year = str(issue_year or string(work.get("pubYear")) or iso_day(first) or "")[:4]
    book = work.get("bookOrReportDetails")
    publisher = from_publisher(dig(book, "publisher"))
    # That is a preprint's server. A chapter has the title of its book.
    within = publisher if source == "PPR" else from_publisher(dig(book, "comprisingTitle"))
    subjects = strings(dig(work, "meshHeadingList", "meshHeading"), "descriptorName")
    keywords = map(from_publisher, [*items(dig(work, "keywordList", "keyword")), *subjects])
    kind = _TYPE_BY_SOURCE.get(source) or ("book" if book else None)
    if within and kind == "book":
        kind = "chapter"
    kinds = strings(dig(work, "pubTypeList", "pubType"))
    retracted = "Retracted Publication" in kinds
    return Hit(
        f"https://europepmc.org/article/{source}/{needed(work['id'], str)}",
        from_publisher(work.get("title")),
        abstract,
        published=published,
        authors=_authors(work),
        doi=bare_doi(work.get("doi")),
        year=int(year) if year.isdecimal() else None,
        venue=from_publisher(dig(journal, "journal", "title")) or within,
        abstract=abstract,
        cited_by=integer(work.get("citedByCount")),
        open_access_url=_open_access_url(work),
        retracted=retracted if retracted or source == "MED" else None,  # PubMed tracks them
        work_type="article-journal" if journal else kind,
        volume=string(dig(journal, "volume")),
        issue=string(dig(journal, "issue")),
        pages=string(work.get("pageInfo")),
        pmid=string(work.get("pmid")),
        keywords=list(filter(None, keywords)),
        publisher=None if source == "PPR" else publisher,
        withdrawn=any(one.lower() in _WITHDRAWN for one in kinds),
    )


def _authors(work: Any) -> list[Name | str]:
    names = [
        name_in_parts(dig(author, "lastName"), dig(author, "firstName") or dig(author, "initials"))
        or name_in_parts(dig(author, "collectiveName"), None)
        or string(dig(author, "fullName"))
        for author in items(dig(work, "authorList", "author"))
    ]
    listed = (string(work.get("authorString")) or "").removesuffix(".").split(", ")
    return list(filter(None, names or listed))


def _open_access_url(work: Any) -> str | None:
    links = items(dig(work, "fullTextUrlList", "fullTextUrl"))
    free = (link for link in links if dig(link, "availabilityCode") in ("OA", "F"))
    return string(dig(next(free, None), "url"))
