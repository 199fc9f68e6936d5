"""One fixed, live request to each of some providers, to see whether they work from here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from webmagic.broker.handlers import handler_for
from webmagic.broker.runtime.context import Context, Mode
from webmagic.broker.runtime.job import Job
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.providers import registry
from webmagic.providers.provider import SearchProvider
from webmagic.request.operations.fetch import FETCH, FetchSnapshot
from webmagic.request.operations.search import SEARCH, SearchSnapshot
from webmagic.text import count, duration

QUERY = "climate change"  # which every engine and catalogue has results for
PAGE = "https://example.com/"

# A filter or a fallback would hide what the provider itself did.
_PLAIN = {
    "search.limit": 3,
    "search.include_domains": [],
    "search.exclude_domains": [],
    "fetch.fallback_to_direct": False,
}


class Probe(NamedTuple):
    summary: str  # what happened, without the provider's name
    error: WebError | None = None


def probe(session: Session, names: Iterable[str], *, consented: bool = False) -> dict[str, Probe]:
    """Ask each provider, past the cache and the archive. Rate limits and denials hold.

    `consented` answers "ask" in advance, as a click on a Test button does.
    """
    jobs = {name: _job(name) for name in names}
    mode = Mode(refresh=True, update_cache=False, retry=False)
    with Context(session.home, mode, offline=session.offline) as context:
        overrides: dict[str, Any] = dict(_PLAIN)
        for setting in ("permissions.search", "permissions.fetch"):
            if consented and context.settings[setting] == "ask":
                overrides[setting] = "allow"
        context.settings = context.settings.overridden(overrides)
        context.check_may_send()
        context.store.check_writable()

        def run(job: Job) -> None:
            handler = handler_for(job.request.operation, context)
            try:
                context.permissions.require(handler.permission_for(job.request))
                handler.from_providers(job)
            except WebError as error:
                job.error = error
            context.audit([job.entry()])

        context.pool.run(list(jobs.values()), run)
    return {name: _verdict(job) for name, job in jobs.items()}


def _job(name: str) -> Job:
    searches = issubclass(registry.find(name), SearchProvider)
    operation, subject = (SEARCH, QUERY) if searches else (FETCH, PAGE)
    return Job(operation.requests(subject, {"provider": name})[0])


def _verdict(job: Job) -> Probe:
    if job.error:
        return Probe(job.failures[-1].detail if job.failures else job.error.cause, job.error)
    took = duration(sum(attempt.seconds for attempt in job.attempts))
    match job.snapshot:
        case SearchSnapshot(rows=rows) if rows:
            return Probe(f"{count(len(rows), 'result')} in {took}")
        case FetchSnapshot(status="ok"):
            return Probe(f"read a page in {took}")
        case FetchSnapshot(status=status, http_status=http_status):
            code, cause = Code.UPSTREAM, f"The test page came back {status} (HTTP {http_status})."
        case _:
            code, cause = Code.EMPTY, "It found nothing for a query that has results."
    return Probe(cause, WebError(code, cause))
