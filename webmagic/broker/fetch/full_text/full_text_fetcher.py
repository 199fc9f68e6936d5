"""Trying the routes to a work's full text in turn."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from webmagic.broker.fetch.fetcher import Fetcher
from webmagic.broker.fetch.full_text.copy_checks import is_the_work, is_whole
from webmagic.broker.fetch.full_text.copy_sources import FullTextSources, bars_scripts
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job
from webmagic.documents.page import NO_FULL_TEXT
from webmagic.errors import Code, WebError
from webmagic.providers.provider import FetchProvider, Provider
from webmagic.providers.scholarly.arxiv import Arxiv
from webmagic.providers.scholarly.catalogue import doi_url
from webmagic.providers.scholarly.europepmc import EuropePMC
from webmagic.providers.scholarly.openalex import OpenAlex
from webmagic.providers.scholarly.pubmed import PubMed
from webmagic.providers.scholarly.work_record import WorkRecord
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.typed.work_names import WorkIds, described_in
from webmagic.text import one_line
from webmagic.text.urls import host_of, mask_in_text
from webmagic.works.identifiers import canonical_url, doi_in_publisher_url

Result = TypeVar("Result")
Catalogue = TypeVar("Catalogue", bound=Provider)

_MOST_LOCATIONS = 8
# OpenAlex's names, best first.
_VERSIONS = {
    "publishedVersion": "the published version",
    "acceptedVersion": "the accepted manuscript",
    "submittedVersion": "a preprint",
    None: "version not stated",
}
# A route has no copy, or none that a script may ever read. Any other error settles nothing.
_ANSWERS = (Code.EMPTY, Code.BLOCKED_URL, Code.INVALID_URL)
_NOT_NOW = (408, 425, 429)
_PMC_PREPRINT = re.compile(rb'pmc-prop-preprint</meta-name>\s*<meta-value>yes|e-type="preprint"')
_PMC_MANUSCRIPT = re.compile(
    rb'pmc-prop-manuscript</meta-name>\s*<meta-value>yes|pub-id-type="manuscript[^>]*>\s*[A-Z]+MS\d'
)


class _Copy(NamedTuple):
    """A document that is the work, or part of it."""

    snapshot: FetchSnapshot
    route: str
    version: str | None  # a key of `_VERSIONS`


class FullTextFetcher(Fetcher):
    def fetch(self, job: Job) -> FetchSnapshot:
        return _Search(self.context, self.provider, job).run()

    def label(self, job: Job) -> str:
        return job.request.redacted[:200]


class _Search:
    """The search for one work's full text, on one thread."""

    def __init__(self, context: Context, direct: FetchProvider, job: Job) -> None:
        self._context = context
        self._sources = FullTextSources(context, direct, job)
        self._url = job.request.text
        self._asked = WorkIds.of(self._url)
        self._described = described_in(self._url)
        self._work = WorkRecord(self._asked)
        self._pages: dict[str, FetchSnapshot | None] = {}
        self._misses: list[str] = []
        self._unanswered: str | None = None  # the code of a route that failed to say yes or no
        self._refusal: FetchSnapshot | None = None  # the publisher's, which makes a row of its own

    def run(self) -> FetchSnapshot:
        parts = []
        for copy in self._copies():
            if is_whole(copy.snapshot, self._work):
                version = _VERSIONS.get(copy.version, _VERSIONS[None])
                return self._finish(copy.snapshot, f"Full text from {copy.route}: {version}.", True)
            parts.append(copy)
        tried = f" Tried {'; '.join(dict.fromkeys(self._misses))}." if self._misses else ""
        if parts:
            best = max(parts, key=lambda copy: len(copy.snapshot.text or ""))
            lead = f"Only an abstract, or too little to call the full text, at {best.route}."
            return self._finish(best.snapshot, lead + tried, False)
        if self._refusal:
            return self._finish(self._refusal, f"No open copy was found.{tried}", False)
        code = self._unanswered or Code.EMPTY
        fix = "Try again later." if self._unanswered else "If you have the file, use webmagic.add."
        raise WebError(code, f"no open copy was found.{tried}", fix)

    def _finish(self, snapshot: FetchSnapshot, lead: str, whole: bool) -> FetchSnapshot:
        notices = [notice.replace(NO_FULL_TEXT, "").strip() for notice in snapshot.notices]
        notices += ["OpenAlex lists this work as retracted."] if self._work.retracted else []
        snapshot.notices = [mask_in_text(lead), *filter(None, notices)]
        snapshot.full_text = whole
        snapshot.route_failed = bool(self._unanswered) and not whole
        # A copy's own DOI may be a preprint's, and the row is to be cited as the work asked for.
        snapshot.doi = self._work.ids.doi or snapshot.doi
        if snapshot.document == "pdf":  # whose own title is a guess
            snapshot.title = self._work.title or snapshot.title
        if record := self._described:  # so that it is cited as the record that was given
            snapshot.title, snapshot.year = record.title, record.year
            snapshot.authors = record.author.split("; ") if record.author else snapshot.authors
            snapshot.venue = record.venue or snapshot.venue
        return snapshot

    def _copies(self) -> Iterator[_Copy]:
        if described := self._described:
            openalex = self._catalogue(OpenAlex)
            ask = openalex and partial(self._sources.identify, openalex, described)
            if not (ids := ask and self._trying("OpenAlex", ask)):
                return
            self._asked, self._work = ids, WorkRecord(ids)
        if self._asked.arxiv:
            version = re.search(r"\d(v\d+)", self._url)
            yield from self._from_arxiv(self._asked.arxiv + (version[1] if version else ""))
        elif any(self._asked):
            self._look_up(self._asked)
            yield from self._open_copies()
        else:
            yield from self._from_any_page()
            return
        yield from self._from_publisher()

    def _from_any_page(self) -> Iterator[_Copy]:
        """Start from an address that names no work: its page may be the work, or give its DOI."""
        yield from self._from_publisher()
        page = self._pages[self._url]
        if doi := (page and page.doi) or doi_in_publisher_url(canonical_url(self._url)):
            self._look_up(WorkIds(doi.lower()))
            yield from self._open_copies()

    def _look_up(self, ids: WorkIds) -> None:
        openalex, europepmc = self._catalogue(OpenAlex), self._catalogue(EuropePMC)
        if openalex and ids.name:
            self._learn("OpenAlex", partial(self._sources.record, openalex, ids))
        ids = ids.filled_from(self._work.ids)
        if (
            europepmc
            and not (ids.pmcid and self._work.title)
            and (ids.doi or ids.pmid or ids.pmcid)
        ):
            self._learn("Europe PMC", partial(self._sources.record, europepmc, ids))
        # The others take some days to list a new article.
        if ids.pmid and not self._work.title and (pubmed := self._catalogue(PubMed)):
            self._learn("PubMed", partial(self._sources.record, pubmed, ids))

    def _learn(self, catalogue: str, ask: Callable[[], WorkRecord | None]) -> None:
        if record := self._trying(catalogue, ask):
            known = self._work
            ids = known.ids.filled_from(record.ids)
            for location in record.locations:
                listed = WorkIds.of(location.url)
                ids = ids.filled_from(WorkIds(pmcid=listed.pmcid, arxiv=listed.arxiv))
            self._work = (known if known.ids.openalex and known.title else record)._replace(ids=ids)

    def _open_copies(self) -> Iterator[_Copy]:
        ids = self._work.ids
        if ids.pmcid:
            yield from self._from_pmc(EuropePMC, "Europe PMC")
            yield from self._from_pmc(PubMed, "PMC")
        if ids.arxiv:
            yield from self._from_arxiv(ids.arxiv)
        ranks = {version: rank for rank, version in enumerate(_VERSIONS)}
        others = [
            location
            for location in self._work.locations
            if location.is_open
            and not (bars_scripts(location.url) or WorkIds.of(location.url).arxiv)
        ]
        others.sort(key=lambda location: ranks.get(location.version, len(ranks)))
        for url, version, _ in others[:_MOST_LOCATIONS]:
            yield from self._from_site(
                url, "listed as open by OpenAlex", version, by_identifier=False
            )

    def _from_pmc(self, declared: type[EuropePMC] | type[PubMed], route: str) -> Iterator[_Copy]:
        if catalogue := self._catalogue(declared):
            pmcid = self._work.ids.pmcid
            request = catalogue.article_request(pmcid)
            found = self._trying(route, partial(self._sources.from_catalogue, catalogue, request))
            is_own = pmcid == self._asked.pmcid or not self._work.title
            if found and self._accepts(route, found, by_identifier=is_own, only="jats"):
                yield _Copy(
                    found, f"{route} ({pmcid})", _pmc_version(self._sources.start_of(found))
                )
            elif found and found.document != "jats":  # such as a notice of maintenance
                self._unanswered = Code.UPSTREAM
            elif not found and isinstance(catalogue, EuropePMC):
                # Its "no open copy" is the same 404 or 500 as its passing failures.
                ask = partial(self._sources.record, catalogue, WorkIds(pmcid=pmcid))
                if (record := self._trying(route, ask)) and record.is_open:
                    self._unanswered = Code.UPSTREAM

    def _from_arxiv(self, arxiv_id: str) -> Iterator[_Copy]:
        if catalogue := self._catalogue(Arxiv):
            request = catalogue.paper_request(arxiv_id)
            found = self._trying("arXiv", partial(self._sources.from_catalogue, catalogue, request))
            is_own = bool(self._asked.arxiv)
            if found and self._accepts("arXiv", found, by_identifier=is_own, only="pdf"):
                yield _Copy(found, f"arXiv ({arxiv_id})", "submittedVersion")
            elif found and found.document == "html":  # such as "the PDF is being made"
                self._unanswered = Code.UPSTREAM

    def _from_publisher(self) -> Iterator[_Copy]:
        asked, doi = self._asked, self._work.ids.doi
        is_catalogue_page = asked.pmid or asked.pmcid or asked.openalex
        url = doi_url(doi) if doi and is_catalogue_page else self._url
        if url == self._url and (asked.openalex or (is_catalogue_page and bars_scripts(url))):
            return
        # A DOI may be a preprint's or a repository's, and only OpenAlex says which.
        versions = (x.version for x in self._work.locations if WorkIds.of(x.url).doi == doi != "")
        version = "submittedVersion" if asked.arxiv else next(versions, None)
        role = "the publisher" if doi and not asked.arxiv else "the address given"
        page = self._page(url)
        # With no title to check, a page that a DOI leads to may be a login or a home page.
        is_plausible = not doi or asked.arxiv or (page and self._sources.mentions(page, doi))
        is_trusted = bool(is_plausible and not self._work.title)
        yield from self._from_site(url, role, version, by_identifier=is_trusted)
        if page and page.status != "ok":
            self._refusal = page

    def _from_site(
        self, url: str, role: str, version: str | None, *, by_identifier: bool
    ) -> Iterator[_Copy]:
        """Yield the PDF that a page declares, and then the page."""
        if not (page := self._page(url)):
            return
        host = host_of(page.final_url or url)
        is_work = self._accepts(host, page, by_identifier=by_identifier)
        if is_work and not self._work.title and page.document == "html":
            ids = self._work.ids.filled_from(WorkIds((page.doi or "").lower()))
            self._work = self._work._replace(ids=ids, title=page.title)
        link = self._sources.declared_pdf(page)
        file = self._page(link) if link else None
        if file and self._accepts(f"{host}'s PDF", file, by_identifier=False, only="pdf"):
            yield _Copy(file, f"{host} ({role}), by its citation_pdf_url", version)
        if is_work:
            yield _Copy(page, f"{host} ({role})", version)

    def _page(self, url: str) -> FetchSnapshot | None:
        if url not in self._pages:
            self._pages[url] = self._trying(host_of(url), partial(self._sources.from_site, url))
        return self._pages[url]

    def _accepts(
        self, route: str, found: FetchSnapshot, *, by_identifier: bool, only: str = ""
    ) -> bool:
        status = found.http_status or 0
        if found.status != "ok":
            miss = found.error_text or (
                "a bot challenge" if found.status == "blocked" else "no text"
            )
            is_down = status in _NOT_NOW or (status >= 500 and found.error_text)
            if is_down or found.is_placeholder or found.unread:
                self._unanswered = Code.UPSTREAM
        elif not found.text or (only and found.document != only):
            miss = "no readable paper"
        elif not is_the_work(found, self._work, by_identifier=by_identifier):
            miss = "not recognised as this work"
        else:
            return True
        self._misses.append(f"{route}: {miss}")
        return False

    def _trying(self, route: str, step: Callable[[], Result]) -> Result | None:
        """Return what the step gives. One route's failure only leaves the others to be tried."""
        try:
            return step()
        except WebError as error:
            if error.code in STOPS_THE_BATCH:
                raise
            self._unanswered = self._unanswered if error.code in _ANSWERS else error.code
            self._misses.append(f"{route}: {one_line(error.cause, 120).rstrip('.')}")
            return None

    def _catalogue(self, declared: type[Catalogue]) -> Catalogue | None:
        catalogue = self._context.provider(declared)
        return catalogue if catalogue.settings["enabled"] else None


def _pmc_version(jats: bytes) -> str:
    front = jats.partition(b"</article-meta>")[0]
    if _PMC_PREPRINT.search(front):
        return "submittedVersion"
    return "acceptedVersion" if _PMC_MANUSCRIPT.search(front) else "publishedVersion"
