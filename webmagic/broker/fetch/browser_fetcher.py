"""Fetching a page with the browser, and saying what may be missing from it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from webmagic.broker.fetch.direct_fetcher import DirectFetcher, SiteHops
from webmagic.broker.fetch.fetcher import Fetcher
from webmagic.broker.fetch.page_snapshot import snapshot_from_body
from webmagic.broker.fetch.reply_headers import explain, shown_headers
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import audited
from webmagic.browser.failures import BrowserGone, UnsizedFile
from webmagic.browser.installation import NotSetUp, find_browser
from webmagic.documents import page
from webmagic.errors import WebError
from webmagic.model import Request
from webmagic.net.tls import trust_now
from webmagic.providers.fetchers.direct import Direct
from webmagic.request.operations.fetch import FetchRequest, FetchSnapshot
from webmagic.request.redaction import is_text
from webmagic.request.url_request import UrlRequest
from webmagic.text import duration, first_few, one_line, strip_controls
from webmagic.text.urls import mask

if TYPE_CHECKING:
    from webmagic.browser.visit import Rendering, Visited

_MOST_TABS = 6
_WAIT_LONGER = "raise providers.browser.max_wait_seconds"
_NO_TEXT = f"The page has no text, even after its JavaScript ran. If it is slow, {_WAIT_LONGER}."
_FETCHED_DIRECTLY = "This file was fetched directly, as the browser cannot tell if it came whole."
# The reader's notices take it that no script has run.
_AFTER_SCRIPTS = {
    page.NEEDS_SCRIPTS: _NO_TEXT,
    page.NO_TEXT: _NO_TEXT,
    page.UNCOVERED: "The page kept this text hidden, even after its JavaScript ran.",
}


class BrowserFetcher(Fetcher):
    _not_set_up: NotSetUp | None = None  # so that a batch tries to start the browser only once

    def fetch(self, job: Job) -> FetchSnapshot:
        asked = job.request
        assert isinstance(asked, UrlRequest)
        context = self.context
        hops = SiteHops(context, self.provider, asked.secrets())
        direct = DirectFetcher(context, context.provider(Direct))
        hops.robots = direct.robots_for(asked)
        try:
            with audited(job.attempts, self.provider, asked.host, hops.request_context):
                context.check_may_send()
                if hops.robots:  # a refusal needs no browser
                    hops.robots.crawl_delay(asked.text)
                with contextlib.suppress(UnsizedFile):
                    return self._snapshot(asked, self._visit_in_turn(asked.text, hops), hops)
        except WebError as error:
            error.fix = error.fix or "Try again later."
            raise
        snapshot = direct.fetch(job)
        snapshot.notices.append(_FETCHED_DIRECTLY)
        return snapshot

    def label(self, job: Job) -> str:
        return self.provider.name if self._not_set_up else job.request.redacted[:200]

    def _visit_in_turn(self, url: str, hops: SiteHops) -> Visited:
        with self.context.home.slots.hold("browser tabs", _MOST_TABS, self.context.stop):
            if self._not_set_up:
                raise self._not_set_up
            try:
                visited = self._visit(url, hops)
            except NotSetUp as error:
                self._not_set_up = error
                raise
            hops.observe(visited.served)
        hops.request_context.requests_sent = visited.requests_sent
        return visited

    def _visit(self, url: str, hops: SiteHops) -> Visited:
        context, settings = self.context, self.provider.settings
        executable = find_browser(settings)
        from webmagic.browser.browser_process import Launch, browser_process
        from webmagic.browser.guarding_proxy import GuardingProxy
        from webmagic.browser.visit import Limits, Visit

        trust = trust_now(context.settings["proxy.strict_certificates"])
        launch = Launch(executable, settings["sandbox"], trust)
        max_wait = settings["max_wait_seconds"]
        limits = Limits(settings["timeout_seconds"] + max_wait, max_wait)

        def admit(address: str) -> None:
            with hops.admit(Request("GET", address), ()):
                pass

        def visit_once() -> Visited:
            with (
                browser_process(launch, context.stop) as process,
                GuardingProxy(context, hops.request_context) as proxy,
            ):
                return process.run(Visit(process, proxy, admit, limits).run(url), context.stop)

        try:
            return visit_once()
        except BrowserGone:
            return visit_once()

    def _snapshot(self, asked: UrlRequest, visited: Visited, hops: SiteHops) -> FetchSnapshot:
        objects, served, rendering = self.context.store.objects, visited.served, visited.rendering
        reply = hops.redactor(asked, served.status)
        headers, redactor = shown_headers(served.headers, asked, reply), reply.for_text()
        content_type = served.headers.get("content-type")
        is_redacted = is_text(served.status, content_type, served.body)
        body_hash = objects.put(redactor.clean(served.body) if is_redacted else served.body)
        notices = reply.notices
        rendered_hash = rendering and objects.put(redactor.clean(rendering.html.encode()))
        final_url = mask(rendering.url if rendering else served.url, asked.rules.known)
        snapshot = snapshot_from_body(
            self.context.reader,
            FetchRequest.of(asked),
            objects,
            body_hash,
            served.status,
            content_type,
            strip_controls(redactor.clean_text(final_url)),
            rendered_hash=rendered_hash,
        )
        explain(snapshot, objects)
        if rendering:
            self._note_gaps(snapshot, rendering)
        if visited.declined:
            file = one_line(redactor.clean_text(mask(visited.declined, asked.rules.known)), 300)
            snapshot.notices.append(f"The page goes on to a file, which was not kept: {file}")
        snapshot.notices += notices
        snapshot.hosts = [*hops.hosts]
        snapshot.headers = headers
        return snapshot

    def _note_gaps(self, snapshot: FetchSnapshot, rendering: Rendering) -> None:
        snapshot.notices = [_AFTER_SCRIPTS.get(notice, notice) for notice in snapshot.notices]
        if snapshot.status == "empty" and rendering.failed:
            # An empty row would be pinned, though the next try may well have the text.
            host, error = next(iter(rendering.failed.items()))
            cause = f"the page has no text, and a request to {host} failed: {error.cause}"
            raise WebError(error.code, cause, error.fix)
        if snapshot.status in ("ok", "empty"):
            snapshot.notices += _gaps(rendering, self.provider.settings["max_wait_seconds"])
            outcome = rendering.outcome
            snapshot.truncated = bool(snapshot.text) and (outcome.drops_rows or not outcome.in_time)


def _gaps(rendering: Rendering, max_wait: float) -> Iterator[str]:
    outcome = rendering.outcome
    if not outcome.in_time:
        yield f"The page was still loading after {duration(max_wait)}: for more, {_WAIT_LONGER}."
    elif outcome.unanswered:
        hosts = first_few([*outcome.unanswered])
        yield f"A request to {hosts} had no answer yet. If text is missing, {_WAIT_LONGER}."
    if outcome.drops_rows:
        yield "The page draws only the rows that are in view, so this has only the first of them."
    if outcome.stuck:
        yield "A frame was left out, because its script did not finish."
    if rendering.failed:
        causes = [f"{host} ({error.cause.rstrip('.')})" for host, error in rendering.failed.items()]
        yield f"Text may be missing, because requests failed: {first_few(causes)}."
