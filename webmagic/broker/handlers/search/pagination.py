"""Asking one search provider, page after page, for as many rows as the query wants."""

from __future__ import annotations

import time
from typing import NamedTuple

from webmagic.broker.handlers.search.rows import filter_notices, filtered, tidy, whole_number
from webmagic.broker.runtime.unfinished import ResultPage
from webmagic.broker.sending.attempt import ProviderAttempt
from webmagic.broker.sending.blame import wrap_parser_errors
from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Request
from webmagic.operations.search import SearchRow
from webmagic.providers.base import SearchProvider
from webmagic.text import count, duration, one_line

_MAX_PAGES = 100
_RESUMES = "Try again within an hour: in the same kernel, it resumes from that page."


class Listing(NamedTuple):
    rows: list[SearchRow]  # none only when the provider confirmed that there are none
    total: int | None
    truncated: bool
    notices: list[str]
    sent: str
    bodies: list[bytes]


def gather(attempt: ProviderAttempt, provider: SearchProvider, query: Query) -> Listing:
    """A page that fails is an error, never a shorter list. The next run resumes from it."""
    unfinished = attempt.context.home.unfinished_searches
    search = (provider.name, attempt.endpoint, query._replace(refresh=False))
    earlier = unfinished.take(search)
    earlier = [] if query.refresh else earlier
    pages: list[ResultPage] = []
    received: list[SearchRow] = []
    kept: list[SearchRow] = []
    request: Request | None = provider.request(query)
    while request and len(kept) < query.limit and len(pages) < _MAX_PAGES:
        try:
            is_kept = len(pages) < len(earlier)
            page = (
                earlier[len(pages)] if is_kept else _page(attempt, provider, query, request, pages)
            )
        except WebError as error:
            if pages:
                unfinished.keep(search, pages)
                error.cause = (
                    f"page {len(pages) + 1} failed, so the list is not whole: {error.cause}"
                )
                error.fix = f"{error.fix} {_RESUMES}".strip()
            raise
        pages.append(page)
        with wrap_parser_errors(provider):
            rows = [row for row in map(tidy, page.hits.rows) if row]
        received += rows
        kept += filtered(rows, query)
        request = page.hits.next_page if page.hits.rows else None

    listing = _listing(provider, query, pages, received, kept)
    if earlier:
        age = duration(max(1, time.time() - earlier[0].received))
        listing.notices.append(f"Resumed at page {len(earlier) + 1}, {age} after the first.")
    return listing


def _listing(
    provider: SearchProvider,
    query: Query,
    replies: list[ResultPage],
    received: list[SearchRow],
    kept: list[SearchRow],
) -> Listing:
    pages, bodies = [reply.hits for reply in replies], [reply.body for reply in replies]
    listed = sum(len(page.rows) for page in pages)
    if listed and not received:
        raise WebError(Code.UPSTREAM, "none of its results had a web address")
    if received and not kept:
        raise WebError(Code.EMPTY, f"our filters removed its {count(len(received), 'row')}")
    total = whole_number(pages[0].total)
    rows = kept[: query.limit]
    has_next = bool(pages[-1].rows and pages[-1].next_page)
    more = len(kept) > len(rows) or pages[-1].more or has_next or (total or 0) > listed
    notices = [one_line(notice, 400) for page in pages for notice in page.notices]
    notices += filter_notices(received, rows, query)
    if repeats := _repeats(pages):
        notices.append(
            f"{count(repeats, 'row')} came again on a later page. The ranking may have shifted "
            "meanwhile, and as many may be missing."
        )
    if len(received) < listed:
        notices.append(f"Dropped {count(listed - len(received), 'row')} with no web address.")
    if rows and len(rows) <= provider.max_limit < query.limit:
        notices.append(f"{provider.name} gives at most {provider.max_limit} results for a query.")
    sent = one_line(provider.as_sent(query))
    return Listing(
        rows, total, bool(more), list(dict.fromkeys(filter(None, notices))), sent, bodies
    )


def _repeats(pages: list[Hits]) -> int:
    on_each = [{hit.doi or hit.url for hit in page.rows} for page in pages]
    return sum(map(len, on_each)) - len(set().union(*on_each))


def _page(
    attempt: ProviderAttempt,
    provider: SearchProvider,
    query: Query,
    request: Request,
    before: list[ResultPage],
) -> ResultPage:
    listed = sum(len(page.hits.rows) for page in before)
    # arXiv, for one, sometimes sends an empty later page by mistake.
    for _ in range(2):
        reply = attempt.send(request)
        with wrap_parser_errors(provider):
            page = provider.parse(reply, query)
            promised = whole_number((before[0].hits if before else page).total)
        if page.rows or (promised or 0) <= listed:
            break
    else:
        if not (before and provider.may_end_at(listed, promised or 0)):
            raise WebError(Code.UPSTREAM, f"it counts {promised:,} results but sent an empty page")
        page = page._replace(
            notices=[f"{provider.name} counts {promised:,} results, and listed only {listed:,}."]
        )
    return ResultPage(page, reply.body, time.time())
