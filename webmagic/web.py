"""`Web`, and the default one whose methods are the package's functions.

Methods import what they need when called: a first search should not pay for the rest.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from datetime import date, timedelta
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from webmagic.broker import notebook_state, uses, worker_mailbox
from webmagic.broker.batch_errors import error_of, raise_if_all_failed, raise_if_any_failed
from webmagic.broker.openings import Openings
from webmagic.broker.runtime.context import Mode, offline_by_environment
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.capture import switch
from webmagic.capture.recordable import parse_allowed
from webmagic.config.folders import Folders
from webmagic.documents import Page
from webmagic.errors import Code, WebError, hide_traceback, warn
from webmagic.request.chasing import ChaseOptions, chase
from webmagic.request.operation import takes_options
from webmagic.request.operations import ADD, FETCH, OPERATIONS, RECORDS, SEARCH
from webmagic.request.operations.fetch import ApiOptions, FetchOptions
from webmagic.request.operations.search import SearchOptions
from webmagic.request.options import parse_ignored
from webmagic.request.snapshot import Snapshot
from webmagic.request.typed.pasted_hashes import hashes_given
from webmagic.request.typed.pasted_lists import addresses_in
from webmagic.request.typed.work_names import CITING, REFERENCES
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text.option_names import spell


class LazyModule:
    """Stands for a slow import in annotations, which must resolve at run time."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from webmagic.archives import contents
    from webmagic.archives.runs import run_table
    from webmagic.citations.quotations import quote as quotes
    from webmagic.frames.views import page_view
    from webmagic.review import flow as flows
else:
    pd = LazyModule("pandas")
    contents = LazyModule("webmagic.archives.contents")
    run_table = LazyModule("webmagic.archives.runs.run_table")
    page_view = LazyModule("webmagic.frames.views.page_view")
    quotes = LazyModule("webmagic.citations.quotations.quote")
    flows = LazyModule("webmagic.review.flow")
    Figure = Any  # matplotlib is an extra

_AS_IT_IS: Any = object()


class Web:
    """Everything that webmagic does, on one home folder.

    With no `home` it uses `WEBMAGIC_HOME`, or else the user's own folders. It can be shared
    between threads, and sent to worker processes with its open archive.
    """

    _is_default = False  # the default one's archive is also that of its worker processes
    _followed: object = None  # in a worker, the kernel's archive as it was last taken over

    def __init__(self, home: StrPath | None = None) -> None:
        self._folders = None if home is None else Folders.of(home)
        self._live: tuple[tuple[int, str | None], Session] | None = None
        self._openings_by_process: dict[int, Openings] = {}

    # Searching, fetching, and reading back what was stored

    @hide_traceback
    @takes_options(SEARCH)
    def search(
        self, queries: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[SearchOptions]
    ) -> pd.DataFrame:
        """Search the web, and return a row for each result.

        A batch stores its successes and then raises for the queries that failed, unless
        `keep_going`.
        """
        report = self.session.run(SEARCH.requests(queries, options), Mode.of(options))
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
            from webmagic.broker.by_hash import fetch_by_hash

            return _stored_frame(fetch_by_hash(self.session, hashes, options))
        report = self.session.run(FETCH.requests(urls, options), Mode.of(options))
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

        session, paths = self.session, _paths(path)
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
        requests = [file_request(session, RECORDS, one, arguments) for one in _paths(path)]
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
        return _stored_frame([self.session.snapshot(hash)])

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
    def tables(
        self,
        url_or_hash: str | pd.Series | pd.DataFrame,
        *,
        thousands: str | None = None,
        decimal: str | None = None,
        **options: Unpack[ApiOptions],
    ) -> list[pd.DataFrame]:
        """Return the data tables of a page, PDF, Word file, workbook or JATS article, as a list.

        Give an address, a hash, a row or a table of one row. `thousands` or `decimal` says how to
        read a column such as 51,544, which can be read in two ways.

        Each table has the hash to cite in `attrs["hash"]`. An open archive records them with the
        page.
        """
        from webmagic.frames.page_tables import tables
        from webmagic.frames.validate import hash_of
        from webmagic.request.operations.reading import decimal_mark

        if not isinstance(url_or_hash, str):
            url_or_hash = hash_of(url_or_hash, "tables")
        return tables(self.session, url_or_hash, options, decimal_mark(thousands, decimal))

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

    @hide_traceback
    @takes_options(SEARCH, ChaseOptions)
    def references(
        self, works: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[ChaseOptions]
    ) -> pd.DataFrame:
        """List what these works cite, by OpenAlex: a recorded search for each, with no limit.

        Give a table of results, or DOIs, `pmid:` ids, `arxiv:` ids or OpenAlex ids.
        """
        return self.search(**chase(REFERENCES, works, options))

    @hide_traceback
    @takes_options(SEARCH, ChaseOptions)
    def cited_by(
        self, works: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[ChaseOptions]
    ) -> pd.DataFrame:
        """List what cites these works, by OpenAlex: a recorded search for each, with no limit.

        Give a table of results, or DOIs, `pmid:` ids, `arxiv:` ids or OpenAlex ids.
        """
        return self.search(**chase(CITING, works, options))

    @hide_traceback
    def links(self, pages: pd.DataFrame | StrPath) -> pd.DataFrame:
        """List the http(s) links of fetched pages, sitemaps and feeds. Nothing is sent.

        Give a table from `fetch`, one of its rows, or a hash. The result can go to `fetch`.
        An open archive records each page's links with the page.
        Given the path of a manuscript, it returns a row for each address that the manuscript
        cites: the `url`, its sentence as `text` and its place as `source`. Nothing is recorded.
        """
        from webmagic.citations.manuscripts.read_manuscript import names_a_file
        from webmagic.frames.links_table import links

        if isinstance(pages, os.PathLike) or (isinstance(pages, str) and names_a_file(pages)):
            from webmagic.citations.cited_links import manuscript_links

            return manuscript_links(Path(pages).expanduser())
        return links(self.session, pages)

    @hide_traceback
    def history(
        self,
        url: str | Iterable[str | None] | pd.DataFrame,
        since: str | int | date | None = None,
        until: str | int | date | None = None,
        *,
        refresh: bool = False,
        repin: bool = False,
    ) -> pd.DataFrame:
        """List the Wayback Machine's captures of an address, oldest first, as a recorded search.

        Give its rows to `fetch` to read those very captures.
        """
        return self.search(
            addresses_in(url),
            provider="wayback",
            limit="all",
            since=since,
            until=until,
            refresh=refresh,
            repin=repin,
        )

    def agent_tools(self) -> list[Callable[..., str]]:
        """Return `web_search` and `web_read`, two plain functions for any agent framework.

        Each gives text with the address and hash to cite, and gives its errors as text too. The
        open archive, the permissions and the address guard apply to them.
        """
        from webmagic.agents.tools import agent_tools

        return agent_tools(lambda: self.session)

    # Opening, checking, sharing and clearing what is stored

    @hide_traceback
    def archive(
        self,
        path: StrPath | None = _AS_IT_IS,
        *,
        offline: bool = False,
        capture: bool = False,
        allow: str | Iterable[str] = (),
        ignore: str | Iterable[str] = (),
    ) -> contents.OpenArchive:
        """Replay from, and record in, a folder; or replay from a zip or its URL.

        It takes effect at once. None closes it, and no argument changes nothing. As a context
        manager, it puts back what was open before.

        With `capture`, it also records and replays what urllib (so pandas), requests, httpx and
        aiohttp send. Credentials, cookies, POST and private hosts need the host in `allow`.

        `ignore` names headers, cookies or parameters that change with each run, such as a
        timestamp, and so are to play no part in which recording answers.
        """
        from webmagic.broker.open_archive import open_archive

        allowed, ignored = parse_allowed(allow), parse_ignored(ignore)
        if allowed and not capture:
            cause = f"{spell('allow')} says what may be captured, and nothing is."
            raise WebError(Code.INVALID_INPUT, cause, f"Add {spell('capture', True)}.")
        needing = spell("capture", True) if capture else spell("ignore") if ignored else ""
        if (needing and path is None) or ((needing or offline) and path is _AS_IT_IS):
            cause = f"{needing or spell('offline', True)} needs an archive."
            raise WebError(Code.INVALID_INPUT, cause, "Give its path too.")
        if path is _AS_IT_IS:
            return contents.OpenArchive(self.session, nullcontext, listing=True)
        if run := notebook_state.run:
            capture, (path, offline, allowed, ignored) = True, run.opening(path, allowed, ignored)
        openings, home, archive = self._openings, self.session.home, None
        openings.check_may_open()  # before a folder is made
        if capture:
            switch.check_may_capture(self)
        if path is not None:
            archive = open_archive(home, path, create=not (offline or offline_by_environment()))
            archive.ignored = ignored
            uses.note_opened(archive)
            if archive.caveat:
                warn(archive.caveat)
        session = Session(home, archive, offline, allowed if capture else None)
        return contents.OpenArchive(session, partial(openings.block, openings.open(session)))

    @hide_traceback
    def record(
        self,
        notebook: StrPath,
        archive: StrPath | None = None,
        *,
        allow: str | Iterable[str] = (),
        ignore: str | Iterable[str] = (),
        files: StrPath | Iterable[StrPath] = (),
        save: bool = False,
    ) -> run_table.RunTable:
        """Run a notebook in a clean folder, record what it downloads, and prove that it replays.

        The archive is the one that the notebook opens, or else `evidence` beside it. `files` names
        what it needs and git does not track. Only `save` changes the notebook, to write the new
        outputs. The result has a row for each code cell, and `.ok`.
        """
        from webmagic.archives.runs import in_kernel, record_and_replay

        if in_kernel.calls_itself(notebook):
            return run_table.RunTable.skipped()
        flags = parse_allowed(allow), list(parse_ignored(ignore)), _paths(files)
        return record_and_replay.record(self.session.home, notebook, archive, *flags, save=save)

    @hide_traceback
    def replay(self, notebook: StrPath, archive: StrPath | None = None) -> run_table.RunTable:
        """Run a notebook offline in a clean folder, and compare it with its saved outputs.

        It runs the notebook's code, and is no sandbox. The result has a row for each code cell,
        whose `status` is same, differs, varies, error or not compared, and `.ok`.
        """
        from webmagic.archives.runs import in_kernel, record_and_replay

        if in_kernel.calls_itself(notebook):
            return run_table.RunTable.skipped()
        return record_and_replay.replay(self.session.home, notebook, archive)

    @hide_traceback
    def pin(self, hash: str) -> pd.DataFrame:
        """Make this recording of the open archive the one that replays, as after a merge."""
        from webmagic.archives.pin import pin

        return pin(self.session, hash)

    @hide_traceback
    def verify(self, *paths: StrPath, quotes: bool = False, links: bool = False) -> pd.DataFrame:
        """Check archives, and every page cited in notebooks, Markdown, LaTeX, Word or BibTeX.

        It returns a row for each hash, and the table's `ok` says whether all is well. With no path
        it checks the open archive.
        It runs no code and sends nothing: to test that a notebook replays, use `replay`.
        With `links`, a row follows for each cited address: `ok`, or `unread` with the reason.
        With `quotes`, a row follows for each quotation in the documents, as from `check_quotes`.
        """
        from webmagic.archives.runs.in_kernel import calls_itself
        from webmagic.archives.verify.verify import verify

        if calls_itself(*paths):  # its saved outputs are the very thing being tested
            return run_table.RunTable.skipped()
        return verify(self.session, paths, quotes=quotes, links=links)

    @hide_traceback
    def changes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Ask again for a frame's pages or searches, and report what differs. No pin moves."""
        from webmagic.archives.changes.compare import changes

        return changes(self.session, frame)

    @hide_traceback
    def stamp(self, archive: StrPath) -> pd.DataFrame:
        """Get RFC 3161 timestamps on an archive's folder, keep them in it, and list them.

        They prove that its records existed by then, not that a site served them. Only a digest
        is sent, to `stamp.authorities`, and nothing if the archive has gained no record since.
        """
        from webmagic.archives.stamps.stamp import stamp

        return stamp(self.session, archive)

    @hide_traceback
    def pack(
        self,
        archive: StrPath,
        output: StrPath | None = None,
        *,
        only_for: StrPath | Iterable[StrPath] = (),
        hashes_only: bool = False,
        not_secret: str | Iterable[str] = (),
    ) -> pd.DataFrame:
        """Write an archive as one zip, beside it unless `output` is given, and list what went in.

        An `output` that ends in .html gets a page that shows the citations of `only_for` in any
        browser. One that ends in .warc.gz gets the pages, in the format that libraries keep.
        `only_for` takes only what these notebooks or documents, and their recorded runs, used.
        `hashes_only` leaves out the pages' content. `attrs` have the file's `path` and `hash`.
        """
        from webmagic.archives.pack import pack

        names = [not_secret] if isinstance(not_secret, str) else list(not_secret)
        return pack(
            self.session.home,
            archive,
            output,
            _paths(only_for),
            hashes_only=hashes_only,
            not_secret=names,
        )

    @hide_traceback
    def gc(
        self,
        *,
        older_than: str | timedelta | None = None,
        keep: StrPath | Iterable[StrPath] = (),
        yes: bool = False,
    ) -> pd.DataFrame:
        """List what can go from your own store, and with `yes` delete it. No archive is touched.

        `older_than`, such as "90d", also takes results of that age, apart from those that the
        documents or archives in `keep` need.
        """
        from webmagic.archives.cleanup.gc import gc

        return gc(self.session, older_than, _paths(keep), yes=yes)

    @hide_traceback
    def forget(self, what: str, *, yes: bool = False) -> pd.DataFrame:
        """List all that the store and the open archive hold of a query, a URL or a hash's request.

        With `yes`, delete it.
        """
        from webmagic.archives.cleanup.forget import forget

        return forget(self.session, what, yes=yes)

    # Working with results

    def dedupe(
        self, frame: pd.DataFrame, *, titles: bool = True, same: Iterable[Iterable[str]] = ()
    ) -> pd.DataFrame:
        """Return a row for each work, with its `work_id` and every query, provider and hash.

        Rows match by identifier or, unless `titles` is false, by title with author, year and pages.
        Rows with one `work_id` are one work, and so are the pairs of ids in `same`.
        """
        from webmagic.review.duplicates.dedupe import dedupe

        return dedupe(frame, titles=titles, same=same)

    @hide_traceback
    def add_decisions(
        self,
        works: pd.DataFrame,
        paths: StrPath | Iterable[StrPath],
        *,
        stage: str = "screening",
        decision: str | None = None,
        final: bool = False,
    ) -> pd.DataFrame:
        """Return the works with `screening`, `eligibility` and `reason` set from screeners' files.

        These are sheets from `cite`, as XLSX or CSV, or exports of ASReview or Rayyan, whose votes
        are for `stage`. `decision` gives every row of a plain list one value. Votes that differ
        are a `conflict` until a `final` file settles them. It prints the agreement and Cohen's
        kappa. An open archive records the votes, and replays them if a file is absent or blank.
        """
        from webmagic.review.decisions.add_decisions import add_decisions

        return add_decisions(self.session, works, _paths(paths), stage, decision, final=final)

    def passages(
        self, frame: pd.DataFrame, text: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """Rank the passages of pages or abstracts against `text`, and return the best `limit`.

        That is 10 unless given. With no `text`, every passage is listed in order.
        """
        from webmagic.frames.passages_table import passages

        return passages(self.session, frame, text, limit=limit)

    def quote(self, hash: str | pd.Series | pd.DataFrame, text: str) -> quotes.Match:
        """Check that `text` really is in a stored page or file, given by its hash or its row.

        It returns a match, which is true only if the text is there.
        """
        if not isinstance(hash, str):
            from webmagic.frames.validate import hash_of

            hash = hash_of(hash, "quote")
        return quotes.quote(self.session, hash, text)

    def check_quotes(
        self,
        text_or_path: StrPath,
        pages: pd.DataFrame | pd.Series | str | Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """Return a row for each quotation in a string, Markdown, LaTeX, Word file or notebook.

        Its source is the hash or address cited for it, or else any of `pages`: a table of fetched
        pages, or hashes. A row's `status` is exact, edited, other source or not found. The table's
        `ok` is true if there are quotations, and each is exact or edited.
        """
        from webmagic.citations.quotations.check import check_quotes

        return check_quotes(self.session, text_or_path, pages)

    def show(self, hash_or_row: str | pd.Series | pd.DataFrame) -> page_view.PageView:
        """Display the whole of a fetched page, typeset. Nothing is sent, and no image loads."""
        from webmagic.frames.show import show

        return show(self.session, hash_or_row)

    def cite(
        self,
        frame: pd.DataFrame,
        path: StrPath,
        *,
        notes: str | Iterable[str] | None = None,
        titles: bool = True,
    ) -> pd.DataFrame:
        """Write a bibliography: BibTeX (.bib), RIS (.ris) or CSL-JSON (.json).

        It returns a row for each entry. `notes` names columns of your own to carry into each.
        An .xlsx is a screening sheet for `add_decisions`, and is never written over once edited.
        """
        from webmagic.review.bibliography import cite

        return cite(self.session, frame, Path(path), notes=notes, titles=titles)

    def search_log(
        self,
        frame: pd.DataFrame | None = None,
        *,
        kept: pd.DataFrame | None = None,
        titles: bool = True,
    ) -> pd.DataFrame:
        """Tabulate searches for a methods section: a frame's, or else the open archive's.

        `kept` is what screening left of the frame. The other works count as dropped.
        """
        from webmagic.review.search_log import search_log

        return search_log(self.session, frame, kept=kept, titles=titles)

    def flow(
        self,
        hits: pd.DataFrame,
        stages: Mapping[str, pd.DataFrame] | None = None,
        *,
        previous: pd.DataFrame | None = None,
        titles: bool = True,
    ) -> flows.Flow:
        """Return a review's counts, as a table that displays as a diagram and has `savefig`.

        Works with decisions give PRISMA 2020, and `previous` has those of the review that they
        update. Or else `stages` maps each stage's name to the table that it kept, in order.
        """
        return flows.flow(self.session, hits, stages, previous=previous, titles=titles)

    def timeline(self, frame: pd.DataFrame) -> Figure:
        """Chart results by year and provider. It needs matplotlib."""
        from webmagic.review.timeline import timeline

        return timeline(frame)

    # Settings, keys and checks

    @hide_traceback
    def settings(self) -> pd.DataFrame:
        """Show each setting and where its value came from. Secrets are never shown."""
        from webmagic.diagnostics.settings_table import settings_frame

        return settings_frame(self.session.home)

    @hide_traceback
    def configure(self, mapping: Mapping[str, Any]) -> None:
        """Save settings by dotted name, for every kernel on this home. None forgets one."""
        if not isinstance(mapping, Mapping):
            fix = 'Try configure({"search.provider": "exa"}).'
            raise WebError(Code.INVALID_INPUT, "configure takes a dict of settings.", fix)
        self.session.home.settings_files.save(mapping)

    @hide_traceback
    def set_key(self, provider: str, key: str | None = None) -> None:
        """Save a key in the vault, or the custom proxy's address under "proxy".

        Leave `key` out for a hidden prompt, so that it never enters the notebook.
        """
        from webmagic.diagnostics.key_entry import set_key

        set_key(self.session.home, provider, key)

    @hide_traceback
    def delete_key(self, provider: str) -> None:
        """Remove a key from the vault."""
        from webmagic.diagnostics.key_entry import delete_key

        delete_key(self.session.home, provider)

    @hide_traceback
    def quota(self) -> pd.DataFrame:
        """Ask the paid providers what quota is left."""
        from webmagic.diagnostics.quota import quota_frame

        return quota_frame(self.session)

    @hide_traceback
    def doctor(self, *, paid: bool = False) -> pd.DataFrame:
        """Check the settings and the store, and probe each free provider (and paid, if asked).

        The table is safe to paste into a bug report.
        """
        from webmagic.diagnostics.doctor import doctor

        return doctor(self.session, paid=paid)

    # The session underneath, which follows the process, the home and the open archive

    @property
    def session(self) -> Session:
        """The broker underneath, for the magics and the command. Not a stable interface."""
        named_home = None if self._folders else os.environ.get("WEBMAGIC_HOME")
        # A forked child must not share its parent's sockets, locks or audit file.
        where = (os.getpid(), named_home)
        if self._live is None or self._live[0] != where:
            home = Home(self._folders or Folders.of(named_home))
            last = self._live
            if last is None or last[0] != where:  # unless another thread got there first
                self._live = (where, last[1].moved_to(home) if last else Session(home))
        if state := worker_mailbox.kernel_state():
            self._follow(state)
        assert self._live
        return self._live[1]

    @property
    def _openings(self) -> Openings:
        fresh = Openings(lambda: self.session, self._use)
        return self._openings_by_process.setdefault(os.getpid(), fresh)

    def _use(self, session: Session) -> None:
        assert self._live
        switch.follow(self, session)
        self._live = (self._live[0], session)
        if self._is_default:
            archive = session.archive
            opened = archive and [
                os.fspath(archive.path),
                archive.writable,
                archive.location,
                archive.ignored,
            ]
            worker_mailbox.publish(archive=opened, offline=session.offline)

    def _follow(self, state: worker_mailbox.KernelState) -> None:
        """In a worker process, do as the kernel does. An archive opened here lasts meanwhile."""
        notebook_state.refresh = state.refresh
        notebook_state.note_answers = uses.note_answers if state.lists_uses else None
        offline = state.offline or state.offline_by_environment
        wanted = (state.archive, offline)
        if self._is_default and wanted != self._followed and not self._openings.in_a_block:
            assert self._live
            archive = None
            if state.archive:
                path, writable, label, ignored = state.archive
                archive = Archive.open(Path(path), writable and not offline, label)
                archive.ignored = ignored
            last = self._live[1]
            # A forked worker goes on capturing, but only for the archive that it inherited.
            is_same = archive and last.archive and archive.path == last.archive.path
            self._followed = wanted
            self._use(Session(last.home, archive, offline, last.capture if is_same else None))

    def __getstate__(self) -> tuple[Folders, Archive | None, bool, bool]:
        session = self.session
        return session.home.folders, session.archive, session.offline, self._is_default

    def __setstate__(self, state: tuple[Folders, Archive | None, bool, bool]) -> None:
        self._folders, archive, offline, was_default = state
        # `webmagic.fetch` takes its `Web` along to a worker, which may keep it for many cells.
        self._is_default = was_default and worker_mailbox.is_worker()
        self._openings_by_process = {}
        self._live = ((os.getpid(), None), Session(Home(self._folders), archive, offline))

    def __repr__(self) -> str:
        return f"Web({os.fspath(self.session.home.folders.config)!r})"


default = Web()
default._is_default = True

add = default.add
add_decisions = default.add_decisions
add_records = default.add_records
agent_tools = default.agent_tools
archive = default.archive
changes = default.changes
check_quotes = default.check_quotes
cite = default.cite
cited_by = default.cited_by
configure = default.configure
dedupe = default.dedupe
delete_key = default.delete_key
doctor = default.doctor
fetch = default.fetch
flow = default.flow
forget = default.forget
gc = default.gc
history = default.history
links = default.links
load = default.load
log = default.log
open = default.open
pack = default.pack
passages = default.passages
pin = default.pin
quota = default.quota
quote = default.quote
record = default.record
references = default.references
replay = default.replay
search = default.search
search_log = default.search_log
set_key = default.set_key
settings = default.settings
show = default.show
stamp = default.stamp
tables = default.tables
timeline = default.timeline
usage = default.usage
verify = default.verify


def _paths(given: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _stored_frame(snapshots: list[Snapshot]) -> pd.DataFrame:
    from webmagic.frames.build import frame_of

    frame = frame_of(OPERATIONS[snapshots[0].kind], snapshots)
    if frame.empty and (error := next((one.error for one in snapshots if one.error), None)):
        raise error.exception()  # an empty frame would pass for "no results"
    return frame
