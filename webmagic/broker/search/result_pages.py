"""Getting a search's pages one at a time, from the provider or from a run that was cut short."""

from __future__ import annotations

import contextlib
import time

from webmagic.broker.base_handler import provider_identity
from webmagic.broker.search.rows import whole_number
from webmagic.broker.sending.attempt import ProviderAttempt
from webmagic.broker.sending.blame import wrap_parser_errors
from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Reply, Request
from webmagic.providers.provider import SearchProvider
from webmagic.storage.recording import subject_key
from webmagic.storage.store import cache_key
from webmagic.storage.unfinished import SavedPage
from webmagic.text import duration

_PAGING_HEADERS = ("link", "location")  # all that a provider may need, to read a page again
_RESUMES = "Try again within an hour: it resumes from that page."
_STARTS_OVER = "Try again: a refresh starts from the first page."


class Pager:
    """The pages of one search at one provider, on one thread.

    Each page is saved before the next is asked for, so that nothing is lost to a failure, an
    interrupt or the end of the process.
    """

    def __init__(
        self, attempt: ProviderAttempt, provider: SearchProvider, query: Query, subject: str
    ) -> None:
        self._attempt = attempt
        self._provider = provider
        self._query = query
        self._store = attempt.context.store
        asked = repr(query._replace(refresh=False))
        # A key may change how the provider pages.
        key = cache_key(provider_identity(provider), provider.has_key, asked)
        self._key = f"{subject_key('search', subject)}.{key}"
        self._earlier = [] if query.refresh else self._store.unfinished.pages(self._key)
        self._saved: list[SavedPage] = []
        self._unsaved: Reply | None = None
        self._resumed = 0
        self.pages: list[Hits] = []

    @property
    def results(self) -> list[Hits]:
        return [page for page in self.pages if not page.is_lookup]

    def get(self, request: Request) -> Hits:
        self._save_latest()
        try:
            page = self._from_earlier_run(request) or self._from_provider(request)
        except WebError as error:
            if error.code == Code.BAD_REQUEST:  # as for a cursor that has expired
                self._store.unfinished.expire(self._key)
            elif self.results:
                advice = _STARTS_OVER if self._query.refresh else _RESUMES
                error.fix = f"{error.fix} {advice}".strip()
            if done := len(self.results):
                error.cause = f"page {done + 1} failed, so the list is not whole: {error.cause}"
            raise
        self.pages.append(page)
        return page

    def finish(self) -> None:
        self._store.unfinished.drop(self._key)

    def store_bodies(self) -> list[str]:
        """Return the hash of every reply. The last is stored only now, if it is the answer."""
        last = [self._store.objects.put(self._unsaved.body)] if self._unsaved else []
        return [*(page.body_hash for page in self._saved), *last]

    def notices(self) -> list[str]:
        if not (done := sum(not page.is_lookup for page in self.pages[: self._resumed])):
            return []
        age = duration(max(1, time.time() - self._saved[0].received))
        return [f"Resumed at page {done + 1}, {age} after the first."]

    def _save_latest(self) -> None:
        if reply := self._unsaved:
            body_hash = self._store.objects.put(reply.body)
            headers = {n: v for n, v in reply.headers.items() if n in _PAGING_HEADERS}
            self._saved.append(SavedPage(body_hash, reply.status, headers, time.time()))
            self._store.unfinished.keep(self._key, self._saved)
            self._unsaved = None

    def _from_earlier_run(self, request: Request) -> Hits | None:
        if self._earlier:
            saved = self._earlier.pop(0)
            # Its body may have been cleared from the store since.
            with contextlib.suppress(WebError), wrap_parser_errors(self._provider):
                body = self._store.objects.read(saved.body_hash, self._provider.max_reply_bytes)
                reply = Reply(saved.status, saved.headers, body, request.url, request)
                if (page := self._provider.parse(reply, self._query)).next_page:
                    self._saved.append(saved)
                    self._resumed += 1
                    return page
            self._earlier = []
        return None

    def _from_provider(self, request: Request) -> Hits:
        provider, before = self._provider, self.results
        listed = sum(len(page.rows) for page in before)
        # arXiv, for one, sometimes sends an empty later page by mistake.
        for _ in range(2):
            self._unsaved = self._attempt.send(request)
            with wrap_parser_errors(provider):
                page = provider.parse(self._unsaved, self._query)
                promised = whole_number((before[0] if before else page).total) or 0
            if page.rows or page.is_lookup or promised <= listed:
                return page
        if not (before and provider.may_end_at(listed, promised)):
            raise WebError(Code.UPSTREAM, f"it counts {promised:,} results but sent an empty page")
        return page._replace(
            notices=[f"{provider.name} counts {promised:,} results, and listed only {listed:,}."]
        )
