"""Exa: search and page reading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reading, Reply, Request, Setting, Target, Tier
from webmagic.providers.common.json_fields import dig, envelope, integer, items, needed, strings
from webmagic.providers.common.query_limits import needs_country, too_many_sites
from webmagic.providers.common.region_codes import country_only
from webmagic.providers.provider import ALL_FILTERS, Reader, SearchProvider
from webmagic.text import one_line, string
from webmagic.text.dates import iso_day
from webmagic.text.marked_up import from_markdown
from webmagic.works.work import Hit

_MAX_DOMAINS = 1200
# Where the status misleads: this 402 means that no key arrived, and these 403s blame no key.
_TAGS: Mapping[str | None, Code] = {
    "X402_PAYMENT_REQUIRED": Code.UNAUTHORIZED,
    "FEATURE_DISABLED": Code.BAD_REQUEST,
    "PROHIBITED_CONTENT": Code.BAD_REQUEST,
}


class Exa(SearchProvider, Reader):
    name = "exa"
    title = "Exa"
    tier = Tier.PAID
    default_url = "https://api.exa.ai"
    min_interval_seconds = 0.1
    key_env = "EXA_API_KEY"
    key_header = "x-api-key"
    key_prefix = ""
    max_limit = 100
    honours = ALL_FILTERS | {"until"}
    complaint_paths = ("error",)
    storage_terms = "Its general terms restrict copying and distribution; check before sharing."
    options: ClassVar[Mapping[str, Setting]] = {
        "search_type": Setting(
            "auto", "How Exa searches.", ("auto", "lite", "deep", "fast", "instant")
        ),
        "highlights": Setting(False, "Ask for excerpts; without them rows have no snippet."),
    }

    def refusal(self, query: Query) -> str | None:
        return needs_country(query) or too_many_sites(query, _MAX_DOMAINS)

    def request(self, query: Query) -> Request:
        body: dict[str, Any] = {
            "query": query.text,
            "numResults": min(query.limit, self.max_limit),
            "type": self.settings["search_type"],
        }
        if self.settings["highlights"]:
            body["contents"] = {"highlights": True, **_freshness(query.refresh)}
        if query.sites:
            body["includeDomains"] = list(query.sites)
        if query.exclude:
            body["excludeDomains"] = list(query.exclude[:_MAX_DOMAINS])
        if query.since:
            body["startPublishedDate"] = f"{query.since.start}T00:00:00.000Z"
        if query.until:
            body["endPublishedDate"] = f"{query.until}T23:59:59.999Z"
        if query.region:
            body["userLocation"] = query.region.country
        return Request("POST", f"{self.base_url}/search", json=body)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        rows = [_hit(result) for result in needed(body["results"], list)]
        remarks = items(body.get("warnings")) + items(body.get("notices"))
        notices = [f"exa: {said}" for said in strings(remarks, "message")]
        return Hits(rows, notices=notices + country_only(self.name, query.region))

    def read_requests(self, target: Target) -> Sequence[Request]:
        body = {"urls": [target.url], "text": True, **_freshness(target.refresh)}
        return [Request("POST", f"{self.base_url}/contents", json=body)]

    def parse_reading(self, reply: Reply, target: Target) -> Reading:
        body = reply.json()
        (outcome,) = items(body.get("statuses")) or [{}]
        if outcome.get("status") == "error":
            return _failed_reading(outcome.get("error"))
        if not (pages := needed(body["results"], list)):
            return Reading(text="")
        (page,) = pages
        cached = outcome.get("source") == "cached"
        return Reading(
            text=string(page.get("text")) or "",
            title=string(page.get("title")),
            author=_author(page),
            published=_date(page)[0],
            notices=["exa served a stored copy, and does not say how old."] if cached else [],
        )

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status >= 400 and (code := _TAGS.get(string(dig(envelope(reply), "tag")))):
            return self.error(code, reply)
        return super().failure(reply)


def _freshness(refresh: bool) -> dict[str, int]:
    return {"maxAgeHours": 0} if refresh else {}


def _failed_reading(error: object) -> Reading:
    tag = string(dig(error, "tag")) or "no reason given"
    status = integer(dig(error, "httpStatusCode"))
    if tag.removeprefix("CRAWL_HTTP_").isdecimal():
        return Reading("http_error", int(tag.removeprefix("CRAWL_HTTP_")))
    if tag == "CRAWL_NOT_FOUND":
        return Reading("http_error", status or 404)
    if tag == "SOURCE_NOT_AVAILABLE" and status:
        return Reading("http_error", status)
    # With a timeout or an unknown error, the status is the crawler's and not the page's.
    raise WebError(Code.UPSTREAM, f"could not read the page ({one_line(tag, 200)})")


def _hit(result: Any) -> Hit:
    published, year = _date(result)
    highlights = filter(None, map(from_markdown, items(result.get("highlights"))))
    return Hit(
        needed(result["url"], str),
        string(result.get("title")),
        " … ".join(highlights) or None,
        _author(result),
        published,
        year=year,
    )


def _date(result: Any) -> tuple[str | None, int | None]:
    """Return the day and the year. Exa writes a bare year as midnight on 1 January."""
    if not (day := iso_day(written := string(result.get("publishedDate")) or "")):
        return None, None
    padded = written[4:19] in ("-01-01T00:00:00", "-01-01")
    return None if padded else day, int(day[:4])


def _author(result: Any) -> str | None:
    author = string(result.get("author"))
    # Exa sometimes takes arXiv's "[Submitted on …]" line, or a heading's anchor, for a byline.
    return None if author and (author.startswith("[") or "¶" in author) else author
