"""Tavily: search with or without a key, page reading, and the account's balance."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Quota, Reading, Reply, Request, Setting, Target, Tier
from webmagic.providers.common.json_fields import dig, envelope, integer, items, needed
from webmagic.providers.common.query_limits import too_long, too_many_sites, unknown_region
from webmagic.providers.common.region_codes import TAVILY_COUNTRIES
from webmagic.providers.provider import ALL_FILTERS, Reader, SearchProvider
from webmagic.text import one_line, string
from webmagic.text.dates import http_day, iso_day
from webmagic.text.marked_up import from_markdown
from webmagic.text.option_names import spell
from webmagic.works.work import Hit

# A target's status comes only inside free text, such as "404 page not found".
_TARGET_STATUS = re.compile(r"(?:^|\b(?:HTTP|status|code|error):? )([45]\d\d)\b(?! ?m?s\b)", re.I)


class _TavilySearch(SearchProvider):
    default_url = "https://api.tavily.com"
    min_interval_seconds = 0.6
    honours = ALL_FILTERS | {"until"}
    complaint_paths = ("detail.error", "error.message")
    storage_terms = "No clause found on results; Tavily takes a lasting licence to queries."
    max_query_chars: ClassVar[int] = 1500
    headers: ClassVar[Mapping[str, str]] = {}

    def refusal(self, query: Query) -> str | None:
        country = query.region and query.region.country
        if country and self.settings.get("topic", "general") != "general":
            return f"takes a country in {spell('region')} only when its topic is general"
        return (
            too_long(query.text, self.max_query_chars)
            or too_many_sites(query, 300)
            or unknown_region(query, not country or country in TAVILY_COUNTRIES)
        )

    def request(self, query: Query) -> Request:
        body: dict[str, Any] = {
            "query": query.text,
            "max_results": min(query.limit, self.max_limit),
            "include_published_date": True,
            **{option: self.settings[option] for option in self.options},
        }
        if query.sites:
            body["include_domains"] = list(query.sites)
        if query.exclude:
            body["exclude_domains"] = list(query.exclude[:150])  # the broker applies the rest
        if query.until:  # it refuses a period beside a date
            body["end_date"] = str(query.until)
            body |= {"start_date": str(query.since.start)} if query.since else {}
        elif query.since:
            body["time_range" if query.since.period else "start_date"] = str(query.since)
        if query.region:
            body["language"] = query.region.language
            if query.region.country:
                body["country"] = TAVILY_COUNTRIES[query.region.country]
        if query.refresh:
            body["max_age_hours"] = 0
        return Request("POST", f"{self.base_url}/search", headers=self.headers, json=body)

    def parse(self, reply: Reply, query: Query) -> Hits:
        return Hits([_hit(result) for result in needed(reply.json()["results"], list)])

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status in (432, 433):
            return self.error(Code.QUOTA_EXCEEDED, reply)
        if reply.status == 434:
            fix = "Its live fetching is busy: try again, or without a refresh."
            return self.error(Code.UPSTREAM, reply, fix=fix)
        return super().failure(reply)

    def complaint(self, reply: Reply) -> str:
        if problems := items(dig(reply.json(), "detail")):
            return "; ".join(problem["msg"] for problem in problems)
        return super().complaint(reply)


class TavilyKeyless(_TavilySearch):
    name = "tavily-keyless"
    title = "Tavily (keyless)"
    vendor = "tavily"
    max_query_chars = 400
    headers: ClassVar[Mapping[str, str]] = {"X-Tavily-Access-Mode": "keyless"}

    def failure(self, reply: Reply) -> WebError | None:
        # The cap has an envelope of its own. Like Tavily's SDK, go by that and not by the status.
        cap = dig(envelope(reply), "error")
        if string(dig(cap, "code")):
            cooldown = integer(cap.get("retry_after_seconds"))
            return self.error(Code.RATE_LIMITED, reply, cooldown, "Wait, or set a Tavily key.")
        return super().failure(reply)


class Tavily(_TavilySearch, Reader):
    name = "tavily"
    title = "Tavily"
    tier = Tier.PAID
    key_env = "TAVILY_API_KEY"
    bypasses_cache = False
    options: ClassVar[Mapping[str, Setting]] = {
        "topic": Setting("general", "The kind of sources.", ("general", "news", "finance")),
        "search_depth": Setting(
            "basic",
            "Speed against relevance; advanced costs two credits.",
            ("basic", "fast", "ultra-fast", "advanced"),
        ),
    }

    def read_requests(self, target: Target) -> Sequence[Request]:
        body = {"urls": [target.url], "format": "markdown"}
        return [Request("POST", f"{self.base_url}/extract", json=body)]

    def parse_reading(self, reply: Reply, target: Target) -> Reading:
        body = reply.json()
        if pages := needed(body["results"], list):
            (page,) = pages
            return Reading(text=string(page["raw_content"]) or "", title=string(page.get("title")))
        if not (failures := items(body.get("failed_results"))):
            return Reading(text="")
        reason = needed(failures[0]["error"], str)
        if status := _TARGET_STATUS.search(reason):
            return Reading("http_error", int(status[1]))
        raise WebError(Code.UPSTREAM, f"could not read the page ({one_line(reason, 200)})")

    def quota_request(self) -> Request:
        return Request("GET", f"{self.base_url}/usage")

    def parse_quota(self, reply: Reply) -> Quota:
        """Return whichever runs out first: the account's credit, or this key's own cap."""
        body = reply.json()
        account, key = body["account"], body.get("key") or {}
        balances = []
        if account["plan_limit"] is not None:
            left, limit = _balance(account["plan_limit"], account["plan_usage"])
            note = f"{string(account.get('current_plan')) or 'current'} plan"
            if account.get("paygo_limit"):
                extra_left, extra = _balance(account["paygo_limit"], account["paygo_usage"])
                left, limit, note = left + extra_left, limit + extra, f"{note} and pay-as-you-go"
            balances.append(Quota(left, limit, note))
        if key.get("limit") is not None:
            balances.append(Quota(*_balance(key["limit"], key["usage"]), "this key's own cap"))
        return min(balances, default=Quota(None, note="no limit"))


def _balance(limit: float, used: float) -> tuple[float, float]:
    return max(limit - used, 0), limit


def _hit(result: Any) -> Hit:
    date = result.get("published_date")
    return Hit(
        needed(result["url"], str),
        string(result.get("title")),
        from_markdown(result.get("content")),
        published=iso_day(date) or http_day(date),
    )
