"""Brave's Search API."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Request, Since, Tier
from webmagic.providers.common.json_fields import dig, envelope, integer, needed
from webmagic.providers.common.query_limits import too_long, unknown_region, with_site_operators
from webmagic.providers.common.region_codes import BRAVE_COUNTRIES, brave_language
from webmagic.providers.provider import ALL_FILTERS, SearchProvider
from webmagic.text import string
from webmagic.text.dates import iso_day
from webmagic.text.marked_up import from_highlighted
from webmagic.works.work import Hit

# Brave answers 422 to a bad key and a bad request alike, and 429 to haste and a spent quota.
_CODES: Mapping[str | None, Code] = {
    "SUBSCRIPTION_TOKEN_INVALID": Code.UNAUTHORIZED,
    "SUBSCRIPTION_NOT_FOUND": Code.UNAUTHORIZED,
    "RESOURCE_NOT_ALLOWED": Code.UNAUTHORIZED,
    "OPTION_NOT_IN_PLAN": Code.BAD_REQUEST,
    "RATE_LIMITED": Code.RATE_LIMITED,
    "QUOTA_LIMITED": Code.QUOTA_EXCEEDED,
    "USAGE_LIMIT_EXCEEDED": Code.QUOTA_EXCEEDED,
    "CREDIT_EXHAUSTED": Code.QUOTA_EXCEEDED,
    "INTERNAL": Code.UPSTREAM,
}


def query_text(query: Query) -> str:
    """Write the query in Brave's syntax, which has NOT and no brackets."""
    return with_site_operators(
        query, lambda text: not over_limit(text), group="{}", negation="NOT "
    )


def over_limit(text: str) -> str | None:
    if (words := len(text.split())) > 50:
        return f"takes at most 50 words in a query, and this one has {words}"
    return too_long(text, 400)


def freshness(since: Since) -> str:
    return f"p{since.period[0]}" if since.period else f"{since.start}to{since.today}"


def rewrites(name: str, altered: str | None, operators_applied: object) -> list[str]:
    """Return notices of the ways in which Brave searched for something else."""
    notices = [f"{name} searched for “{altered}” instead."] if altered else []
    if operators_applied is False:
        notices.append(f"{name} found too little with the query's operators, and ignored them.")
    return notices


class Brave(SearchProvider):
    name = "brave"
    title = "Brave Search API"
    tier = Tier.PAID
    default_url = "https://api.search.brave.com"
    min_interval_seconds = 1.1  # free keys allow one a second, timed on arrival
    key_env = "BRAVE_API_KEY"
    key_header = "X-Subscription-Token"
    key_prefix = ""
    honours = ALL_FILTERS | {"until"}
    needs_storage_rights = True
    complaint_paths = ("error.detail",)
    storage_terms = "Only transient storage, and no sharing, unless your plan grants the right."

    def refusal(self, query: Query) -> str | None:
        region = query.region
        known = region and brave_language(region) and region.country in {None, *BRAVE_COUNTRIES}
        return over_limit(self.as_sent(query)) or unknown_region(query, known)

    def as_sent(self, query: Query) -> str:
        return query_text(query)

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "q": self.as_sent(query),
            "count": min(query.limit, self.max_limit),
            "result_filter": "web,query",
            "text_decorations": "false",
            "spellcheck": "false",
        }
        if query.until:
            start = query.since.start if query.since else "1970-01-01"
            params["freshness"] = f"{start}to{query.until}"
        elif query.since:
            params["freshness"] = freshness(query.since)
        if query.region and (language := brave_language(query.region)):
            params |= {"search_lang": language, "country": query.region.country or "ALL"}
        headers = {"Accept": "application/json"}
        if query.refresh:
            headers["Cache-Control"] = "no-cache"
        return Request("GET", f"{self.base_url}/res/v1/web/search", params, headers)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        if "web" not in body and body["type"] == "search":
            return Hits([])  # how Brave says "no results"
        about = body.get("query")
        return Hits(
            [_hit(result) for result in needed(body["web"]["results"], list)],
            more=dig(about, "more_results_available") is True,
            notices=rewrites(
                self.name, string(dig(about, "altered")), dig(about, "search_operators", "applied")
            ),
        )

    def failure(self, reply: Reply) -> WebError | None:
        if not (failure := super().failure(reply)):
            return None
        error = dig(envelope(reply), "error")
        code = _CODES.get(string(dig(error, "code")))
        if code is Code.RATE_LIMITED:
            allowed, used = (
                integer(dig(error, "meta", f"quota_{n}")) for n in ("limit", "current")
            )
            if allowed and used and used >= allowed:
                return self.error(Code.QUOTA_EXCEEDED, reply)
            return self.error(code, reply, cooldown=1)  # its only short window is one second
        return self.error(code, reply) if code else failure


def _hit(result: Any) -> Hit:
    return Hit(
        needed(result["url"], str),
        from_highlighted(result.get("title")),
        from_highlighted(result.get("description")),
        published=iso_day(result.get("page_age")),
    )
