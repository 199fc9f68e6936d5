"""Firecrawl, version 2: search with or without a key, page reading, and the team's credits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Quota, Reading, Reply, Request, Setting, Target, Tier
from webmagic.providers.common.json_fields import dig, envelope, integer, needed
from webmagic.providers.common.query_limits import needs_country, too_long
from webmagic.providers.common.region_codes import country_only
from webmagic.providers.provider import ALL_FILTERS, Reader, SearchProvider
from webmagic.text import string
from webmagic.text.dates import iso_day
from webmagic.text.marked_up import from_markdown
from webmagic.works.work import Hit


class _FirecrawlSearch(SearchProvider):
    default_url = "https://api.firecrawl.dev"
    min_interval_seconds = 6  # the free plan allows ten a minute
    concurrency = 2
    max_limit = 100
    honours = ALL_FILTERS | {"until"}
    complaint_paths = ("error",)
    storage_terms = "Not verified; commercial use needs Firecrawl's authorisation."

    def refusal(self, query: Query) -> str | None:
        return too_long(query.text, 500) or needs_country(query)

    def request(self, query: Query) -> Request:
        body: dict[str, Any] = {
            "query": query.text,
            "limit": min(query.limit, self.max_limit),
            "sources": ["web"],
            "highlights": False,  # or descriptions become passages of the page
        }
        # Firecrawl refuses both lists together; the broker then applies the exclusions.
        if query.sites:
            body["includeDomains"] = list(query.sites)
        elif query.exclude:
            body["excludeDomains"] = list(query.exclude)
        if query.since and query.since.period and not query.until:
            body["tbs"] = f"qdr:{query.since.period[0]}"
        elif end := query.until or (query.since and query.since.today):
            start = f"cd_min:{query.since.start:%m/%d/%Y}," if query.since else ""
            body["tbs"] = f"cdr:1,{start}cd_max:{end:%m/%d/%Y}"
        if query.region:
            body["country"] = query.region.country
        return Request("POST", f"{self.base_url}/v2/search", json=body)

    def parse(self, reply: Reply, query: Query) -> Hits:
        body = reply.json()
        rows = [
            Hit(
                needed(result["url"], str),
                string(result.get("title")),
                from_markdown(result.get("description")),
            )
            for result in needed(body["data"].get("web", []), list)
        ]
        return Hits(rows, notices=self.warnings(body) + country_only(self.name, query.region))

    def warnings(self, holder: Any) -> list[str]:
        warning = string(holder.get("warning"))
        return [f"{self.name}: {warning}"] if warning else []

    def failure(self, reply: Reply) -> WebError | None:
        if failure := super().failure(reply):
            return failure
        body = envelope(reply)
        if dig(body, "success") is not False:
            return None
        if body.get("code") == "SCRAPE_DNS_RESOLUTION_ERROR":
            return self.error(Code.UNREACHABLE, reply, cooldown=0, fix="Check the URL.")
        return self.error(Code.UPSTREAM, reply)


class FirecrawlKeyless(_FirecrawlSearch):
    name = "firecrawl-keyless"
    title = "Firecrawl (keyless)"
    vendor = "firecrawl"
    rest_seconds = 900  # its cap is daily

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status == 403:  # for a network that it distrusts, whatever the query
            fix = "It does not serve this network without a key. Add one, or name another provider."
            return self.error(Code.RATE_LIMITED, reply, fix=fix)
        return super().failure(reply)


class Firecrawl(_FirecrawlSearch, Reader):
    name = "firecrawl"
    title = "Firecrawl"
    tier = Tier.PAID
    key_env = "FIRECRAWL_API_KEY"
    options: ClassVar[Mapping[str, Setting]] = {
        "main_content": Setting(True, "Leave out a page's menus, headers and footers."),
        "max_age_hours": Setting(48.0, "The oldest copy to accept from Firecrawl's cache."),
    }

    def read_requests(self, target: Target) -> Sequence[Request]:
        body = {
            "url": target.url,
            "formats": ["markdown"],
            "onlyMainContent": self.settings["main_content"],
            "maxAge": 0 if target.refresh else round(self.settings["max_age_hours"] * 3_600_000),
            "skipTlsVerification": False,  # by default it would read an impostor's page too
        }
        return [Request("POST", f"{self.base_url}/v2/scrape", json=body)]

    def parse_reading(self, reply: Reply, target: Target) -> Reading:
        page = reply.json()["data"]
        about = page.get("metadata") or {}
        status = integer(about.get("statusCode"))
        return Reading(
            "http_error" if status and status >= 400 else "ok",
            status,
            final_url=string(about.get("url")),
            content_type=string(about.get("contentType")),
            text=string(page.get("markdown")) or "",
            title=string(about.get("title")),
            author=string(about.get("author")),
            published=iso_day(about.get("publishedTime") or about.get("article:published_time")),
            captured_at=string(about.get("cachedAt")) if about.get("cacheState") == "hit" else None,
            notices=self.warnings(page),
        )

    def failure(self, reply: Reply) -> WebError | None:
        if reply.status == 403 and reply.request.url.endswith("/scrape"):
            # Firecrawl declines some sites whatever the key.
            return self.error(Code.BAD_REQUEST, reply, fix="Try another provider for this site.")
        return super().failure(reply)

    def quota_request(self) -> Request:
        return Request("GET", f"{self.base_url}/v2/team/credit-usage")

    def parse_quota(self, reply: Reply) -> Quota:
        credit = reply.json()["data"]
        end = iso_day(credit.get("billingPeriodEnd"))
        note = f"billing period ends {end}" if end else ""
        return Quota(float(credit["remainingCredits"]), integer(credit.get("planCredits")), note)
