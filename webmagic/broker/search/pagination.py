"""Asking one search provider, page after page, for as many rows as the query wants."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from webmagic.broker.runtime.job import Job
from webmagic.broker.search.result_pages import Pager
from webmagic.broker.search.rows import filter_notices, filtered, tidy, whole_number
from webmagic.broker.sending.attempt import ProviderAttempt
from webmagic.broker.sending.blame import wrap_parser_errors
from webmagic.errors import Code, WebError
from webmagic.model import MAX_LIMIT, Hits, Query, Request
from webmagic.providers.provider import SearchProvider
from webmagic.text import count, one_line
from webmagic.works.work import Hit

# Together these stop a provider that offers pages without end.
_PAGES_FOR_ANY_LIMIT = 100
_FEWEST_ROWS_TO_A_PAGE = 20


class Listing(NamedTuple):
    rows: list[Hit]  # none only when the provider confirmed that there are none
    total: int | None
    truncated: bool
    notices: list[str]
    sent: str
    store_bodies: Callable[[], list[str]]


def gather(job: Job, attempt: ProviderAttempt, provider: SearchProvider, query: Query) -> Listing:
    """A page that fails is an error, never a shorter list. The next run resumes from it."""
    pager = Pager(attempt, provider, query, job.request.redacted)
    filters = query._replace(since=None, until=None) if provider.has_last_word_on_dates else query
    most_pages = max(_PAGES_FOR_ANY_LIMIT, query.limit // _FEWEST_ROWS_TO_A_PAGE)
    received: list[Hit] = []
    kept: list[Hit] = []
    request: Request | None = provider.request(query)
    while request and len(kept) < query.limit and len(pager.pages) < most_pages:
        job.rows_so_far = len(kept)
        page = pager.get(request)
        with wrap_parser_errors(provider):
            rows = [row for row in map(tidy, page.rows) if row]
        received += rows
        kept += filtered(rows, filters)
        request = page.next_page if page.rows or page.is_lookup else None
    pager.finish()

    listing = _listing(provider, query, pager, received, kept)
    listing.notices.extend(filter_notices(received, listing.rows, filters))
    if request and len(kept) < query.limit:
        listing.notices.append(f"Stopped after {most_pages:,} pages.")
    listing.notices.extend(pager.notices())
    return listing


def _listing(
    provider: SearchProvider,
    query: Query,
    pager: Pager,
    received: list[Hit],
    kept: list[Hit],
) -> Listing:
    pages = pager.results
    listed = sum(len(page.rows) for page in pages)
    if not pages:
        raise WebError(Code.UPSTREAM, "it never came to a page of results")
    if listed and not received:
        raise WebError(Code.UPSTREAM, "none of its results had a web address")
    if received and not kept:
        raise WebError(Code.EMPTY, f"our filters removed its {count(len(received), 'row')}")
    total = whole_number(pages[0].total)
    rows = kept[: query.limit]
    has_next = bool(pages[-1].rows and pages[-1].next_page)
    more = len(kept) > len(rows) or pages[-1].more or has_next or (total or 0) > listed
    notices = [one_line(notice, 400) for page in pager.pages for notice in page.notices]
    if repeats := _repeats(pages):
        notices.append(
            f"{count(repeats, 'row')} came again on a later page. The ranking may have shifted "
            "meanwhile, and as many may be missing."
        )
    if len(received) < listed:
        notices.append(f"Dropped {count(listed - len(received), 'row')} with no web address.")
    notices.append(_ceiling_notice(provider, query, len(rows), total))
    translation = next((page.translation for page in pager.pages if page.translation), None)
    sent = one_line(translation or provider.as_sent(query))
    notices = list(dict.fromkeys(filter(None, notices)))
    return Listing(rows, total, bool(more), notices, sent, pager.store_bodies)


def _ceiling_notice(provider: SearchProvider, query: Query, rows: int, total: int | None) -> str:
    ceiling = min(provider.ceiling(), MAX_LIMIT)
    wants_more = query.limit > ceiling or query.limit == MAX_LIMIT
    # With no total, a list that ended short of our own limit has simply ended.
    may_have_more = (ceiling < MAX_LIMIT or rows == ceiling) if total is None else total > ceiling
    if not (wants_more and 0 < rows <= ceiling and may_have_more):
        return ""
    who = provider.name if ceiling < MAX_LIMIT else "webmagic"
    notice = f"{who} gives at most {ceiling:,} results for a query"
    if total is None:
        return f"{notice}."
    advice = " Split it by date to get the rest." if "until" in provider.honours else ""
    return f"{notice}, and this one has {total:,}.{advice}"


def _repeats(pages: list[Hits]) -> int:
    on_each = [{hit.pmid or hit.doi or hit.url for hit in page.rows} for page in pages]
    return sum(map(len, on_each)) - len(set().union(*on_each))
