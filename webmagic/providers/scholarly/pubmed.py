"""PubMed, through NCBI's E-utilities: one search for the ids, then their records in batches."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Request
from webmagic.providers.common.json_fields import dig, envelope, needed, strings
from webmagic.providers.scholarly.catalogue import UnsteadyCatalogue
from webmagic.providers.scholarly.pubmed_records import hits_in
from webmagic.providers.scholarly.work_record import WorkRecord
from webmagic.request.typed.work_names import WorkIds
from webmagic.text import count, string

_LONGEST_GET = 1800  # characters of parameters; NCBI asks that a long query be a POST
# What it left out of the search, which it still runs.
_OMISSIONS = {
    ("errorlist", "phrasesnotfound"): "pubmed did not find, and searched without",
    ("errorlist", "fieldsnotfound"): "pubmed has no such field, and ignored",
    ("warninglist", "quotedphrasesnotfound"): "pubmed did not find the quoted phrase",
    ("warninglist", "phrasesignored"): "pubmed ignored",
}
_UNREMARKABLE = re.compile("No items found|Restrictions achieved", re.IGNORECASE)
_XML_ERROR = re.compile(rb"<ERROR>([^<]*)")
_NO_SUCH_RECORD = re.compile(rb"<ERROR>[^<]*ID list is empty|<pmc-articleset>\s*<error\b")
_BAD_QUERY = re.compile("(?!.*(?:try again|timeout)).*(?:invalid|syntax|empty term)", re.I | re.S)


class _FoundIds(NamedTuple):
    """What the search gave. Listing the ids once keeps the pages from shifting meanwhile."""

    ids: list[str]
    total: int


class PubMed(UnsteadyCatalogue):
    name = "pubmed"
    title = "PubMed"
    default_url = "https://eutils.ncbi.nlm.nih.gov"
    timeout_seconds = 30
    min_interval_seconds = 0.35
    keyed_interval_seconds = 0.11
    rest_seconds = 5  # its limit is by the second
    max_limit = 9999
    max_page_size = 150  # 200 ids would need a POST
    key_env = "NCBI_API_KEY"
    key_optional = True
    key_parameter = "api_key"
    takes_pubmed_tags = True
    # It matches the print date or the electronic one, and a row shows only one of them.
    has_last_word_on_dates = True
    complaint_paths = ("error", "esearchresult.ERROR")
    storage_terms = "NLM asks to be credited; rights in abstracts follow the article."

    def request(self, query: Query) -> Request:
        params = {
            "db": "pubmed",
            "term": query.text,
            "retmode": "json",
            "retmax": str(min(query.limit, self.max_limit)),
            "sort": "relevance",
        }
        if query.since or query.until:  # it takes both ends or neither
            params["datetype"] = "pdat"
            params["mindate"] = f"{query.since.start:%Y/%m/%d}" if query.since else "1000/01/01"
            params["maxdate"] = f"{query.until:%Y/%m/%d}" if query.until else "3000/12/31"
        return self._utility("esearch", params)

    def record_request(self, ids: WorkIds) -> Request:
        """Ask for one work's identifiers and title."""
        return self._utility("efetch", {"db": "pubmed", "retmode": "xml", "id": ids.pmid})

    def parse_record(self, reply: Reply, ids: WorkIds) -> WorkRecord | None:
        for hit in hits_in(reply.body):
            if hit.pmid == ids.pmid:
                pmcid = WorkIds.of(hit.open_access_url or "").pmcid
                return WorkRecord(WorkIds(hit.doi or "", ids.pmid, pmcid), hit.title)
        return None

    def article_request(self, pmcid: str) -> Request:
        """Ask PMC for an article as JATS. One that is not open comes without its body."""
        return self._utility("efetch", {"db": "pmc", "id": pmcid.removeprefix("PMC")})

    def parse(self, reply: Reply, query: Query) -> Hits:
        if reply.request.state is None:
            return self._parse_search(reply, query)
        found, start = reply.request.state, reply.request.offset
        asked = found.ids[start : start + self.max_page_size]
        records = {hit.pmid: hit for hit in hits_in(reply.body)}
        rows = [records[pmid] for pmid in asked if pmid in records]
        # A record may be deleted between the search and this. Many at once is an outage.
        missing = [pmid for pmid in asked if pmid not in records]
        if rows and len(missing) > max(2, len(asked) // 20):
            cause = f"sent {len(rows):,} of the {len(asked):,} records asked for"
            raise WebError(Code.UPSTREAM, cause, "Try again.")
        end = start + len(asked)
        return Hits(
            rows,
            found.total,
            more=end < found.total,
            next_page=self._records(found, end),
            notices=[_missing_notice(missing)] if missing else (),
        )

    def may_end_at(self, listed: int, total: int) -> bool:
        return listed > 0 and total - listed <= 2

    def failure(self, reply: Reply) -> WebError | None:
        # Its gateway answers in JSON whatever was asked for, and not always with an error status.
        said = reply.body.startswith(b'{"error"') and string(dig(envelope(reply), "error"))
        if said and "rate limit" in said.lower():
            return self.error(Code.RATE_LIMITED, reply)
        if said and "key" in said.lower():
            return self.error(Code.UNAUTHORIZED, reply)
        if _NO_SUCH_RECORD.search(reply.body):
            return WebError(Code.EMPTY, "it has no such record")
        # Its own faults come under 200 and 400 too. Only a search has words that may be wrong.
        is_search = reply.request.url.endswith("esearch.fcgi")
        has_error = (
            dig(envelope(reply), "esearchresult", "ERROR") if is_search else reply.status == 400
        )
        if reply.status in (200, 400) and (has_error or _XML_ERROR.search(reply.body)):
            is_ours = is_search and _BAD_QUERY.match(self.complaint(reply))
            return self.error(Code.BAD_REQUEST if is_ours else Code.UPSTREAM, reply)
        return super().failure(reply)

    def complaint(self, reply: Reply) -> str:
        found = _XML_ERROR.search(reply.body)
        return found[1].decode(errors="replace") if found else super().complaint(reply)

    def _parse_search(self, reply: Reply, query: Query) -> Hits:
        result = needed(reply.json()["esearchresult"], dict)
        ids = [str(int(needed(pmid, str))) for pmid in needed(result["idlist"], list)]
        found = _FoundIds(ids, int(result["count"]))
        if len(ids) < min(found.total, query.limit, self.max_limit):
            cause = f"counted {found.total:,} results and listed {len(ids):,}"
            raise WebError(Code.UPSTREAM, cause, "Try again.")
        return Hits(
            [],
            found.total,
            next_page=self._records(found, 0),
            notices=_omissions(result),
            is_lookup=bool(ids),
            translation=string(result.get("querytranslation")),
        )

    def _records(self, found: _FoundIds, start: int) -> Request | None:
        if not (ids := found.ids[start : start + self.max_page_size]):
            return None
        params = {"db": "pubmed", "retmode": "xml", "id": ",".join(ids)}
        return replace(self._utility("efetch", params), offset=start, state=found)

    def _utility(self, name: str, params: dict[str, str]) -> Request:
        url = f"{self.base_url}/entrez/eutils/{name}.fcgi"
        params = params | {"tool": "webmagic"} | ({"email": self.contact} if self.contact else {})
        if len(urlencode(params)) > _LONGEST_GET:
            return Request("POST", url, form=params, only_reads=True)
        return Request("GET", url, params)


def _omissions(result: Any) -> list[str]:
    notices = [
        f"{lead}: {', '.join(words)}."
        for place, lead in _OMISSIONS.items()
        if (words := strings(dig(result, *place)))
    ]
    for message in strings(dig(result, "warninglist", "outputmessages")):
        if not _UNREMARKABLE.match(message):
            notices.append(f"pubmed says: {message.rstrip('.')}.")
    # The broker cuts a long notice, and joins short ones again.
    return textwrap.wrap(" ".join(notices), 400, break_on_hyphens=False)


def _missing_notice(pmids: list[str]) -> str:
    return f"pubmed listed {count(len(pmids), 'record')} that it did not send: {', '.join(pmids)}."
