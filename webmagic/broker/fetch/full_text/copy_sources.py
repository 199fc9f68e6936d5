"""Asking catalogues and sites on behalf of one full-text request."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from webmagic.broker.fetch.direct_fetcher import READ_TIMEOUT_SECONDS, DirectFetcher, SiteHops
from webmagic.broker.fetch.page_snapshot import snapshot_from_body
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import ProviderAttempt
from webmagic.broker.sending.blame import wrap_parser_errors
from webmagic.errors import Code, WebError
from webmagic.model import Reply, Request
from webmagic.providers.provider import FetchProvider, Provider
from webmagic.providers.scholarly.europepmc import EuropePMC
from webmagic.providers.scholarly.openalex import OpenAlex
from webmagic.providers.scholarly.pubmed import PubMed
from webmagic.providers.scholarly.work_record import WorkRecord
from webmagic.request.operations.fetch import FETCH, FetchRequest, FetchSnapshot
from webmagic.request.typed.work_names import WorkIds
from webmagic.text.urls import host_of, is_on_domain, is_web_url, resolve, without_parameters
from webmagic.works.identifiers import canonical_url
from webmagic.works.work import Work

# Both forbid scripts on their websites, and serve the same articles through their APIs.
_BARRED_DOMAINS = ("pmc.ncbi.nlm.nih.gov", "pubmedcentral.nih.gov", "europepmc.org")
_BARRED_PATHS = ("ncbi.nlm.nih.gov/pmc", "ncbi.nlm.nih.gov/labs/pmc")
_HEAD_BYTES = 1_000_000


def bars_scripts(url: str) -> bool:
    is_on_one = any(is_on_domain(host_of(url), domain) for domain in _BARRED_DOMAINS)
    return is_on_one or canonical_url(url).lower().startswith(_BARRED_PATHS)


class _Hops(SiteHops):
    @contextlib.contextmanager
    def admit(self, request: Request, trail: Sequence[str]) -> Iterator[Request]:
        if bars_scripts(request.url):
            raise WebError(Code.BLOCKED_URL, "it leads to PMC's pages, which scripts may not read")
        with super().admit(request, trail) as admitted:
            yield admitted


class _SiteFetcher(DirectFetcher):
    hops_type = _Hops


class FullTextSources:
    """The I/O of one job, on its thread. Every hop passes the guard and the host rules."""

    def __init__(self, context: Context, direct: FetchProvider, job: Job) -> None:
        self._context = context
        self._direct = direct
        self._job = job

    def record(self, catalogue: OpenAlex | EuropePMC | PubMed, ids: WorkIds) -> WorkRecord | None:
        # An endpoint has its own cooldown, so a spent search budget does not stop this.
        endpoint = catalogue.lookup_url if isinstance(catalogue, OpenAlex) else ""
        with self._attempt(catalogue, endpoint).running(self._job.attempts) as attempt:
            reply = attempt.send(catalogue.record_request(ids))
            with wrap_parser_errors(catalogue):
                return catalogue.parse_record(reply, ids)

    def identify(self, openalex: OpenAlex, described: Work) -> WorkIds:
        with self._attempt(openalex).running(self._job.attempts) as attempt:
            reply = attempt.send(openalex.title_request(described))
            with wrap_parser_errors(openalex):
                return openalex.parse_match(reply, described)

    def from_catalogue(self, catalogue: Provider, request: Request) -> FetchSnapshot:
        """Download a document at the catalogue's own pace, with its key."""
        context = self._context
        with self._attempt(catalogue).running(self._job.attempts) as attempt:
            reply, body_hash = attempt.download(request, context.settings["fetch.max_bytes"])
        snapshot = snapshot_from_body(
            context.reader,
            FetchRequest.of(self._job.request),
            context.store.objects,
            body_hash,
            reply.status,
            reply.headers.get("content-type"),
            _address_without_caller(reply),
        )
        snapshot.hosts = [host_of(reply.url)]
        return snapshot

    def from_site(self, url: str) -> FetchSnapshot:
        (request,) = FETCH.requests([url.replace(" ", "%20")], {})
        if request.error:
            raise request.error
        step = Job(request.under(self._context.home.rules(None)))
        step.attempts = self._job.attempts
        snapshot = _SiteFetcher(self._context, self._direct).fetch(step)
        snapshot.request = FetchRequest.of(self._job.request)
        return snapshot

    def start_of(self, snapshot: FetchSnapshot) -> bytes:
        with self._context.store.objects.open(snapshot.body_hash or "") as file:
            return file.read(_HEAD_BYTES)

    def mentions(self, page: FetchSnapshot, doi: str) -> bool:
        return doi in (page.text or "").lower() or doi.encode() in self.start_of(page).lower()

    def declared_pdf(self, page: FetchSnapshot) -> str | None:
        """Return the address that a landing page gives to scholarly search engines."""
        from w3lib.encoding import html_to_unicode

        from webmagic.documents.html.dom.parse import parse

        if "html" not in (page.content_type or "") or page.status not in ("ok", "empty"):
            return None
        with contextlib.suppress(WebError, ValueError):  # past the parser's limits, or no address
            html = html_to_unicode(page.content_type_header, self.start_of(page))[1]
            if link := parse(html).head.first("citation_pdf_url"):
                url = resolve(page.final_url or "", link)
                return url if is_web_url(url) else None
        return None

    def _attempt(self, catalogue: Provider, endpoint: str = "") -> ProviderAttempt:
        context, host = self._context, host_of(catalogue.base_url)
        context.guard.check_literal_host(host)
        context.permissions.require(host)
        endpoint = endpoint or catalogue.base_url
        attempt = ProviderAttempt(context, catalogue, endpoint, wait_for_cooldown=True)
        # A paper may take longer than a page of results.
        timeout = self._direct.settings["timeout_seconds"]
        attempt.request_context = context.request_context(
            timeout, context.guard, READ_TIMEOUT_SECONDS
        )
        return attempt


def _address_without_caller(reply: Reply) -> str:
    return without_parameters(reply.url, lambda name, _: name in ("api_key", "email", "tool"))
