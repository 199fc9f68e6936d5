"""One fixed, live request to each of some providers, to see whether they work from here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from webmagic.broker.operations.fetch.operation import FetchOperation
from webmagic.broker.operations.search.operation import SearchOperation
from webmagic.broker.runtime.context import Context, Mode
from webmagic.broker.runtime.job import Job
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.inputs.requests import fetch_asks, search_asks
from webmagic.providers import registry
from webmagic.providers.base import SearchProvider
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
    summary: str = ""
    error: WebError | None = None


def probe(session: Session, names: Iterable[str], *, consented: bool = False) -> dict[str, Probe]:
    """Ask each provider, past the cache and the archive. Rests and denials hold.

    `consented` answers "ask" in advance, as a click on a Test button does.
    """
    context = Context(session.home, Mode(comparing=True))
    overrides: dict[str, Any] = dict(_PLAIN)
    for setting in ("permissions.search", "permissions.fetch"):
        if consented and context.settings[setting] == "ask":
            overrides[setting] = "allow"
    context.settings = context.settings.overridden(overrides)
    if damage := context.settings.load_error:
        raise WebError(damage.code, damage.cause, damage.fix)
    if session.is_offline:
        fix = "Close the offline archive, or unset WEBMAGIC_OFFLINE."
        raise WebError(Code.NOT_RECORDED, "Offline, so nothing is sent.", fix)
    session.home.store.check_writable()
    jobs = {name: _job(name) for name in names}
    routes = {"search": SearchOperation(context), "fetch": FetchOperation(context)}

    def ask(job: Job) -> None:
        route = routes[job.ask.kind]
        try:
            context.permissions.require(route.permission_for(job.ask))
            route.from_providers(job)
        except WebError as error:
            job.error = error
        context.audit([job.entry()])

    context.workers.run(list(jobs.values()), ask)
    return {name: _verdict(job) for name, job in jobs.items()}


def _job(name: str) -> Job:
    if issubclass(registry.find(name), SearchProvider):
        return Job(search_asks(QUERY, provider=name)[0])
    return Job(fetch_asks(PAGE, provider=name)[0])


def _verdict(job: Job) -> Probe:
    if job.error or not job.snapshot:
        return Probe(error=job.error)
    data = job.snapshot.data
    took = duration(sum(attempt.seconds for attempt in job.attempts))
    if job.ask.kind == "search":
        if data["rows"]:
            return Probe(f"{count(len(data['rows']), 'result')} in {took}")
        return Probe(error=WebError(Code.EMPTY, "It found nothing for a query that has results."))
    if data["status"] == "ok":
        return Probe(f"read a page in {took}")
    cause = f"The test page came back {data['status']} (HTTP {data['http_status']})."
    return Probe(error=WebError(Code.UPSTREAM, cause))
