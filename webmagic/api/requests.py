"""Searching, fetching, and reading back what was stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO, Unpack

from webmagic.api.base import LazyModule, WebBase, as_paths, takes_options
from webmagic.broker.batch_errors import error_of, raise_if_all_failed, raise_if_any_failed
from webmagic.broker.runtime.context import Mode
from webmagic.documents import Page
from webmagic.errors import Code, WebError, hide_traceback
from webmagic.request.operations import ADD, OPERATIONS, RECORDS
from webmagic.request.operations.fetch import FETCH, ApiOptions, FetchOptions
from webmagic.request.operations.search import SEARCH, SearchOptions
from webmagic.request.options import CacheOptions
from webmagic.request.typed.pasted_hashes import hashes_given
from webmagic.storage.atomic_files import StrPath

if TYPE_CHECKING:
    import pandas as pd

else:
    pd = LazyModule("pandas")


class RequestMethods(WebBase):
    @hide_traceback
    @takes_options(SEARCH)
    def search(
        self, queries: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[SearchOptions]
    ) -> pd.DataFrame:
        """Search the web, and return a row for each result.

        A batch stores its successes and then raises for the queries that failed, unless
        `keep_going`.
        """
        report = self.session.run(SEARCH.requests(queries, options), _mode(options))
        raise_if_any_failed(report, keep_going=options.get("keep_going", False))
        from webmagic.frames.build import frame_of

        return frame_of(SEARCH, report.snapshots)

    @hide_traceback
    @takes_options(FETCH)
    def fetch(
        self, urls: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[FetchOptions]
    ) -> pd.DataFrame:
        """Read URLs, DOIs or arXiv ids, and return a row for each, in order.

        A site's 404 is a row. This raises only when every row would be `failed`. Hashes give
        their stored rows, or with `refresh` make those requests again.
        """
        if isinstance(urls, Iterator):
            urls = list(urls)
        if hashes := hashes_given(urls):
            from webmagic.api.by_hash import fetch_by_hash

            return fetch_by_hash(self.session, hashes, options, _mode(options))
        report = self.session.run(FETCH.requests(urls, options), _mode(options))
        raise_if_all_failed(report)
        from webmagic.frames.build import frame_of

        return frame_of(FETCH, report.snapshots)

    @hide_traceback
    def add(
        self,
        path: StrPath | Iterable[StrPath],
        url: str | None = None,
        *,
        refresh: bool = False,
        repin: bool = False,
    ) -> pd.DataFrame:
        """Bring in a file that you already have, or several, as rows like those of `fetch`.

        `url` is the address or DOI to cite it by, and is never contacted. An open archive records
        the file, and replays it where the file is absent. `refresh` reads it again.
        """
        from webmagic.broker.supplied.which_file import file_request
        from webmagic.frames.build import frame_of

        session, paths = self.session, as_paths(path)
        arguments = ADD.arguments(url, len(paths), session.home.known_secrets())
        requests = [file_request(session, ADD, one, arguments) for one in paths]
        report = session.run(requests, Mode(refresh, repin))
        raise_if_all_failed(report)
        return frame_of(ADD, report.snapshots)

    @hide_traceback
    def add_records(
        self,
        path: StrPath | Iterable[StrPath],
        source: str | None = None,
        query: str | None = None,
        *,
        refresh: bool = False,
        repin: bool = False,
    ) -> pd.DataFrame:
        """Bring in a database's export, or several, as rows like those of a scholarly search.

        It may be RIS, BibTeX, PubMed's or Web of Science's text, CSV or CSL-JSON. `source` names
        the database and `query` the search, for the search log. An open archive records the file,
        and replays it where the file is absent. `refresh` reads it again.
        """
        from webmagic.broker.supplied.which_file import file_request
        from webmagic.frames.build import frame_of

        session = self.session
        arguments = RECORDS.arguments(source, query, session.home.known_secrets())
        requests = [file_request(session, RECORDS, one, arguments) for one in as_paths(path)]
        if not requests:  # an empty frame would pass for "no results"
            raise WebError(
                Code.INVALID_INPUT, "path names no file.", "Check the folder or pattern."
            )
        report = session.run(requests, Mode(refresh, repin))
        if failed := [job for job in report.jobs if job.error]:
            raise error_of(failed[0])
        return frame_of(RECORDS, report.snapshots)

    @hide_traceback
    def load(self, hash: str) -> pd.DataFrame:
        """Return the rows of a stored snapshot. A unique prefix of its hash will do."""
        from webmagic.frames.build import frame_of

        snapshot = self.session.snapshot(hash)
        frame = frame_of(OPERATIONS[snapshot.kind], [snapshot])
        if snapshot.error and frame.empty:
            raise snapshot.error.exception()  # an empty frame would pass for "no results"
        return frame

    @hide_traceback
    @takes_options(FETCH, ApiOptions)
    def open(self, url_or_hash: str, **options: Unpack[ApiOptions]) -> BinaryIO:
        """Return the verified original bytes, as in `pd.read_csv(webmagic.open(url))`.

        The file's `hash` is the one to cite.
        """
        from webmagic.broker.compressed_file import with_compression_named

        body = self.session.body(url_or_hash, options, as_file=True)
        file = with_compression_named(body.file, *body.names)
        vars(file)["hash"] = body.hash
        return file

    @hide_traceback
    @takes_options(FETCH, ApiOptions)
    def tables(self, url_or_hash: str, **options: Unpack[ApiOptions]) -> list[pd.DataFrame]:
        """Return the data tables of a page, PDF, Word file, workbook or JATS article.

        Each has the hash to cite in `attrs["hash"]`.
        """
        body = self.session.document(url_or_hash, options)
        with body.file as file, self.session.context() as context:
            tables = context.reader.tables(file, body.content_type, body.url)
        for table in tables:
            table.attrs["hash"] = body.hash
        return tables

    @staticmethod
    def read_page(html: str | bytes, url: str = "") -> Page:
        """Return a page's main text as Markdown, with its metadata. Nothing is sent or stored."""
        from webmagic.documents import read_page

        return read_page(html, url)

    def usage(self) -> pd.DataFrame:
        """Count this home's requests, by provider and in total. Nothing is sent."""
        from webmagic.frames.audit_tables import usage_frame

        return usage_frame(self.session.home.store.audit)

    def log(self) -> pd.DataFrame:
        """Return the audit, with a row for each attempt."""
        from webmagic.frames.audit_tables import log_frame

        return log_frame(self.session.home.store.audit)


def _mode(options: CacheOptions) -> Mode:
    return Mode(bool(options.get("refresh")), bool(options.get("repin")))
