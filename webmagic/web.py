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
from webmagic.broker.search.chasing import ChaseOptions, chase
from webmagic.broker.search.unrecorded_look_ups import replayable
from webmagic.broker.session import Session
from webmagic.capture import switch
from webmagic.capture.recordable import parse_allowed
from webmagic.config.folders import Folders
from webmagic.documents import Page
from webmagic.errors import Code, WebError, hide_traceback, warn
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

    With no `home` it uses `WEBMAGIC_HOME`, or else the user's own folders. Each function of
    `webmagic` is a method of a default `Web`. Make another to have a second archive open at once.
    It can be shared between threads, and sent to worker processes with its open archive.

    Example::

        web = webmagic.Web()
        web.archive("evidence")
        web.search("heat pump cost")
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
        """Search the web or a scholarly catalogue, and return a table with a row for each result.

        `queries` is a string with one to a line, a list, a Series or a table with a `query` column.
        Each gives 10 rows unless you set `limit`, which can be up to 50,000. Results are cached for
        an hour.

        - `query` and `position` say which search listed the row, and where, counting from 1.
        - `url`, `title`, `author` and `published` describe it. Authors are joined with "; ", and a
          date is YYYY-MM-DD or missing.
        - `snippet` is at most 400 characters. It is not the page: only a fetch counts as read.
        - `provider` and `retrieved_at` say who answered, and when, in UTC.
        - `truncated` says that there were more results, and `notice` tells of fallbacks, filters
          and the provider's warnings.
        - `hash` names the stored results, and is what you cite. `invocation` is its entry in `log`.
        - Scholarly providers add `doi`, `year`, `venue`, `abstract`, `cited_by`, `open_access_url`,
          `retracted`, `volume`, `issue`, `pages` and `pmid`.

        An empty table means that a provider confirmed that there are no results. A block is an
        error. A batch stores its successes and then raises for the rest, so running it again
        resumes.

        `sites` and `exclude` cover subdomains, and replace the lists in your settings. `since` and
        `until` drop the rows known to be outside those dates, and `notice` counts the undated ones.
        A year means all of it. `region` may be a language alone, such as "fr". A provider that
        cannot honour an option is skipped, or refused if you name it.

        Example::

            webmagic.search("heat pump cost", limit=5, sites="example.org")
            webmagic.search("coral bleaching", provider="openalex", since=2020)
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
        """Read URLs, DOIs or arXiv ids, and return a table with a row for each, in order.

        `urls` is a string with one to a line, a list, a Series or a table with a `url` column.
        Blank cells are skipped, and a repeated address has a row each time. Hashes give their
        stored rows, or with `refresh` make those requests again. Pages are cached for a day.

        - `status` is ok, http_error, blocked (by a challenge, a wall or robots.txt), empty or
          failed. `error` and `notice` say why.
        - `text` is the main text as Markdown. A data file is ok and has no text: see `open`.
        - `title`, `author`, `published`, `language` and `doi` are what the page says of itself.
        - `url` is the address that you gave, with any secret masked. `final_url`, `http_status`,
          `content_type` and `headers` (JSON text) are those of the last reply.
        - `provider` and `retrieved_at` say who read it, and when, in UTC. `captured_at` is when the
          Wayback Machine or a hosted reader took its copy.
        - `truncated` says that a hosted reader's text was cut.
        - `hash` names the stored page, and is what you cite. `body_hash` is the SHA-256 of the file
          alone, and `invocation` is its entry in `log`.
        - `full_text`, if you ask for that, says whether the text is the whole work.

        A site's 404 is a row. This raises only when every row would be failed.

        Example::

            hits = webmagic.search("heat pump cost")
            pages = webmagic.fetch(hits)
            pages[pages["status"] == "ok"]
        """
        if isinstance(urls, Iterator):
            urls = list(urls)
        if hashes := hashes_given(urls):
            from webmagic.broker.by_hash import fetch_by_hash

            return _stored_frame(fetch_by_hash(self.session, hashes, options))
        urls = replayable(self.session, urls) if options.get("full_text") else urls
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
        """Bring in a file that you already have, or several, and return rows like those of `fetch`.

        `url` is the address or DOI to cite it by, and is never contacted. An open archive records
        the file, and replays it where the file is absent. `refresh` reads it again, and `repin`
        also makes the new copy the one that replays.

        Example::

            webmagic.add("report.pdf", url="https://example.org/report.pdf")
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
        """Bring in a database's export, or several, and return rows like those of `search`.

        It may be RIS, BibTeX, PubMed's or Web of Science's text, CSV or CSL-JSON. `source` names
        the database and `query` the search, for the search log. An open archive records the file,
        and replays it where the file is absent. `refresh` and `repin` work as in `add`.

        Example::

            webmagic.add_records("scopus.ris", source="Scopus", query="TITLE-ABS(coral)")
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
        """Return the stored rows that a hash names, with the columns of `search` or `fetch`.

        A unique prefix of the hash will do. Nothing is sent.

        Example::

            page = webmagic.fetch("https://example.org/prices")
            webmagic.load(page["hash"][0])
        """
        return _stored_frame([self.session.snapshot(hash)])

    @hide_traceback
    @takes_options(FETCH, ApiOptions)
    def open(self, url_or_hash: str, **options: Unpack[ApiOptions]) -> BinaryIO:
        """Return the original bytes of an address or a hash, verified, as a binary file.

        The file's `hash` is the one to cite. An address is fetched directly, with no hosted reader,
        and a reply such as a 404 is an error.

        Example::

            with webmagic.open("https://example.org/data.csv") as file:
                data = pd.read_csv(file)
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

        Give an address, a hash, a row or a table of one row. An address is fetched as by `open`.
        `thousands` or `decimal` says how to read a column such as 51,544, which can be read in two
        ways.

        Each table has the hash to cite in `attrs["hash"]`. An open archive records them with the
        page.

        Example::

            prices = webmagic.tables("https://example.org/prices", thousands=",")[0]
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
        """Return a table of this home's requests, with a row for each provider and a total.

        Nothing is sent, and no cost is estimated. Each query or address counts once, under the
        provider that answered it, or else the first that failed.

        - `searches` and `fetches` count the requests, however they were answered.
        - `cache_hits` were answered from the cache, and `replays` from an archive.
        - `fallbacks` were answered after another provider had failed.
        - `failures` were not answered. A site's 404 is an answer, and an interrupt is no failure.
        - `sent` counts what really went out, with each retry, redirect and further page.
        - `captures` counts other libraries' captured requests, if there were any.

        Example::

            webmagic.usage()
        """
        from webmagic.frames.audit_tables import usage_frame

        return usage_frame(self.session.home.store.audit)

    def log(self) -> pd.DataFrame:
        """Return this home's history of requests, as a table with a row for each attempt.

        - `time`, `kind` and `request` say what was asked and when. The attempts at one request
          share an `invocation`.
        - `source` says whether it was live, cached or replayed.
        - `provider`, `tier` and `endpoint` say who was asked, and `proxy_mode` and `proxied` by
          which route. `pinned` says whether every connection went to an IP address that webmagic
          had checked.
        - `outcome`, `detail` and `seconds` say how it went. `hash` names the stored result, and
          `reply_hash` the reply on which an attempt failed.

        Example::

            webmagic.log().tail()
        """
        from webmagic.frames.audit_tables import log_frame

        return log_frame(self.session.home.store.audit)

    @hide_traceback
    @takes_options(SEARCH, ChaseOptions)
    def references(
        self, works: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[ChaseOptions]
    ) -> pd.DataFrame:
        """Return the works that these works cite, by OpenAlex, as rows like those of `search`.

        Give a table of results, or DOIs, `pmid:` ids, `arxiv:` ids or OpenAlex ids. Each is a
        recorded search, with no limit unless you set one.

        Example::

            webmagic.references("10.5555/key.paper")
        """
        return self.search(**chase(self.session, REFERENCES, works, options))

    @hide_traceback
    @takes_options(SEARCH, ChaseOptions)
    def cited_by(
        self, works: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[ChaseOptions]
    ) -> pd.DataFrame:
        """Return the works that cite these works, by OpenAlex, as rows like those of `search`.

        Give a table of results, or DOIs, `pmid:` ids, `arxiv:` ids or OpenAlex ids. Each is a
        recorded search, with no limit unless you set one.

        Example::

            webmagic.cited_by("10.5555/key.paper", since=2020)
        """
        return self.search(**chase(self.session, CITING, works, options))

    @hide_traceback
    def links(self, pages: pd.DataFrame | StrPath) -> pd.DataFrame:
        """Return a table of the http(s) links in fetched pages, sitemaps and feeds.

        Give a table from `fetch`, one of its rows, or a hash. Nothing is sent, and the result can
        go to `fetch`. An open archive records each page's links with the page.

        A row has the link's `url`, `text` and `rel`. `in_main` says whether the page's main text
        has it, `source` and `hash` name that page, and `date` is the date that a sitemap or feed
        gives.

        Given the path of a manuscript, it returns a row for each address that the manuscript cites:
        the `url`, its sentence as `text` and its place as `source`. Nothing is recorded.

        Example::

            page = webmagic.fetch("https://example.org/prices")
            webmagic.links(page)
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
        """Return the Wayback Machine's captures of an address, oldest first.

        This is a recorded search, with rows like those of `search` and the time in `captured_at`.
        Give them to `fetch` to read those very captures.

        Example::

            webmagic.history("https://example.org/prices", since=2015, until=2020)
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

        Example::

            web_search, web_read = webmagic.agent_tools()
            print(web_search("heat pump cost"))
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
        """Open an archive: a folder that records each request once, and replays it from then on.

        A request that the archive lacks goes to the web and is recorded. With `offline`, it is an
        error instead, and is not sent. A zip replays but never records. Given the URL of a zip, it
        downloads that once, even with `offline`.

        It takes effect at once, and returns an object that displays what is open. In a `with`
        block, it puts back what was open before. None closes the archive. With no argument it
        changes nothing, and lists the requests.

        With `capture`, it also records and replays what other libraries send, such as pandas and
        requests. Without it, their requests go out even when you are offline. Credentials, cookies,
        POST and private hosts need the host in `allow`.

        `ignore` names headers, cookies or parameters that change with each run, such as a
        timestamp, and so are to play no part in which recording answers.

        Example::

            webmagic.archive("evidence")
            webmagic.search("heat pump grants")  # recorded
            webmagic.archive("evidence", offline=True)
            webmagic.search("heat pump grants")  # replayed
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

        It returns a table like that of `replay`, whose `ok` says whether it passed. The archive is
        the one that the notebook opens, or else `evidence` beside it. `files` names what it needs
        and git does not track, and `allow` and `ignore` are those of `archive`. Only `save` changes
        the notebook, to write the new outputs. It runs the notebook's code, and is no sandbox.

        Example::

            webmagic.record("analysis.ipynb", save=True)
        """
        from webmagic.archives.runs import in_kernel, record_and_replay

        if in_kernel.calls_itself(notebook):
            return run_table.RunTable.skipped()
        flags = parse_allowed(allow), list(parse_ignored(ignore)), _paths(files)
        return record_and_replay.record(self.session.home, notebook, archive, *flags, save=save)

    @hide_traceback
    def replay(self, notebook: StrPath, archive: StrPath | None = None) -> run_table.RunTable:
        """Run a notebook offline in a clean folder, and compare it with its saved outputs.

        It returns a table with a row for each code `cell`, whose `status` is same, differs, varies,
        error or not compared. `detail` says what differs or went wrong. The table's `ok` says
        whether it passed. It runs the notebook's code, and is no sandbox.

        Example::

            webmagic.replay("analysis.ipynb")
        """
        from webmagic.archives.runs import in_kernel, record_and_replay

        if in_kernel.calls_itself(notebook):
            return run_table.RunTable.skipped()
        return record_and_replay.replay(self.session.home, notebook, archive)

    @hide_traceback
    def pin(self, hash: str) -> pd.DataFrame:
        """Choose which recording of a request the open archive replays, as after a merge.

        That recording is called the request's pin. The others stay in the archive. It returns a
        table with the recording's `kind`, `request`, the day that it was `recorded` and its `hash`.

        Example::

            webmagic.archive("evidence")
            newer = webmagic.fetch("https://example.org/prices", refresh=True)
            webmagic.pin(newer["hash"][0])
        """
        from webmagic.archives.pin import pin

        return pin(self.session, hash)

    @hide_traceback
    def verify(self, *paths: StrPath, quotes: bool = False, links: bool = False) -> pd.DataFrame:
        """Check archives, and every page cited in notebooks, Markdown, LaTeX, Word or BibTeX.

        With no path it checks the open archive. It runs no code and sends nothing: to test that a
        notebook replays, use `replay`.

        It returns a table with a row for each `hash`. Its `status` is ok, withheld, moved, missing,
        altered or unchecked, `where` says what cites it, and `stamped_at` is the time of its
        timestamp, if any. The table's `ok` says whether all is well.

        With `links`, a row follows for each cited address: ok, or unread with the reason. With
        `quotes`, a row follows for each quotation in the documents, as from `check_quotes`.

        Example::

            webmagic.verify("paper.md", "evidence")
        """
        from webmagic.archives.runs.in_kernel import calls_itself
        from webmagic.archives.verify.verify import verify

        if calls_itself(*paths):  # its saved outputs are the very thing being tested
            return run_table.RunTable.skipped()
        return verify(self.session, paths, quotes=quotes, links=links)

    @hide_traceback
    def changes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Ask again for a table's pages or searches, and return a table of what differs.

        Each `url` has a `change`: same, changed, new, moved, gone, unreachable or skipped. `diff`
        has the sentences that went and came. A search's rows also have its `query` and `provider`.
        Nothing is recorded, and no pin moves.

        Example::

            page = webmagic.fetch("https://example.org/prices")
            webmagic.changes(page)
        """
        from webmagic.archives.changes.compare import changes

        return changes(self.session, frame)

    @hide_traceback
    def stamp(self, archive: StrPath) -> pd.DataFrame:
        """Get RFC 3161 timestamps on an archive's folder, and keep them in it.

        They prove that its records existed by then, not that a site served them. Only a digest is
        sent, to `stamp.authorities`, and nothing if the archive has gained no record since. It
        returns a table with each stamp's `signer`, `stamped_at` and `file`.

        Example::

            webmagic.stamp("evidence")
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
        """Write an archive as one zip, beside it unless `output` is given.

        An `output` that ends in .html gets a page that shows the citations of `only_for` in any
        browser. One that ends in .warc.gz gets the pages, in the format that libraries keep.

        `only_for` takes only what these notebooks or documents, and their recorded runs, used.
        `hashes_only` leaves out the pages' content. A parameter that looks like a secret stops it,
        unless you name that in `not_secret`.

        It returns a table of what went in, with each recording's `kind`, `request`, `version`,
        `outcome` and `hash`, and whether its `content` is included. Its `attrs` have the file's
        `path` and `hash`.

        Example::

            webmagic.pack("evidence", "evidence.html", only_for="paper.md")
            webmagic.pack("evidence")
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
        documents or archives in `keep` need. It returns a table with a row for each item: `what` it
        is, the request that it is `about`, its `bytes` and its `path`.

        Example::

            webmagic.gc(older_than="90d", keep="paper.md")
        """
        from webmagic.archives.cleanup.gc import gc

        return gc(self.session, older_than, _paths(keep), yes=yes)

    @hide_traceback
    def forget(self, what: str, *, yes: bool = False) -> pd.DataFrame:
        """List all that the store and the open archive hold of a query, a URL or a hash's request.

        With `yes`, delete it. It returns a table with the columns of `gc`.

        Example::

            webmagic.forget("heat pump cost")
        """
        from webmagic.archives.cleanup.forget import forget

        return forget(self.session, what, yes=yes)

    # Working with results

    def dedupe(
        self, frame: pd.DataFrame, *, titles: bool = True, same: Iterable[Iterable[str]] = ()
    ) -> pd.DataFrame:
        """Merge duplicates, and return a table with a row for each work.

        Rows match by identifier or, unless `titles` is false, by title with author, year and pages.
        Rows with one `work_id` are one work, and so are the pairs of ids in `same`.

        The table keeps your columns, such as those of `search`, and adds a `work_id`. `duplicates`
        counts the rows that were merged into it, and `matched_on` says why. `merged_rows`,
        `record_ids`, `queries`, `providers` and `hashes` say where each came from, one to a line.

        Example::

            hits = webmagic.search("coral bleaching", provider=["openalex", "crossref"])
            webmagic.dedupe(hits)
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

        The other columns are those of `dedupe`. The files are sheets from `cite`, as XLSX or CSV,
        or exports of ASReview or Rayyan, whose votes are for `stage`. `decision` gives every row of
        a plain list one value. Votes that differ are a `conflict` until a `final` file settles
        them. It prints the agreement and Cohen's kappa. An open archive records the votes, and
        replays them if a file is absent or blank.

        Example::

            works = webmagic.dedupe(webmagic.search("coral bleaching", provider="openalex"))
            webmagic.add_decisions(works, ["screener-1.csv", "screener-2.csv"])
        """
        from webmagic.review.decisions.add_decisions import add_decisions

        return add_decisions(self.session, works, _paths(paths), stage, decision, final=final)

    def passages(
        self, frame: pd.DataFrame, text: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """Rank the passages of pages or abstracts against `text`, and return the best `limit`.

        That is 10 unless given. With no `text`, every passage is listed in order.

        A row has the `passage`, its BM25 `score` and the words that `matched`. `title`, `url` and
        `hash` name the source. `start` and `end` are offsets in its text, and `page` is the page of
        a PDF.

        Example::

            pages = webmagic.fetch(webmagic.search("heat pump cost"))
            webmagic.passages(pages, "power use", limit=3)
        """
        from webmagic.frames.passages_table import passages

        return passages(self.session, frame, text, limit=limit)

    def quote(self, hash: str | pd.Series | pd.DataFrame, text: str) -> quotes.Match:
        """Check that `text` really is in a stored page or file, given by its hash or its row.

        It returns a match, which is true only if the text is there. The match has the source's
        whole `sentence`, and in a PDF its `page`. A miss may have the `nearest` passage.

        Example::

            page = webmagic.fetch("https://example.org/prices")
            assert webmagic.quote(page, "move warmth from the air")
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
        """Check each quotation in a string, a notebook, or a Markdown, LaTeX or Word file.

        Its source is the hash or address cited for it, or else any of `pages`: a table of fetched
        pages, or hashes. Nothing is sent.

        It returns a table with a row for each `quotation`, whose `status` is exact, edited, other
        source or not found. `hash` names the source, `where` gives the place and each edit, and
        `nearest` has the source's own sentences. The table's `ok` is true if there are quotations,
        and each is exact or edited.

        Example::

            page = webmagic.fetch("https://example.org/prices")
            webmagic.check_quotes('They "move warmth from the air".', page)
        """
        from webmagic.citations.quotations.check import check_quotes

        return check_quotes(self.session, text_or_path, pages)

    def show(self, hash_or_row: str | pd.Series | pd.DataFrame) -> page_view.PageView:
        """Return a view of a whole fetched page, which a notebook displays with its layout.

        Give a row or a hash. Nothing is sent, no image loads, and a formula is shown as its TeX. In
        a loop, pass the view to `display`.

        Example::

            pages = webmagic.fetch("https://example.org/prices")
            webmagic.show(pages.loc[0])
        """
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

        It returns a table with a row for each entry: its `key`, `type`, `title`, `author`, `year`,
        `doi`, `url` and `hash`, the day that it was `accessed`, and as `evidence` whether it was
        read or only listed. `notes` names columns of your own to carry into each. Duplicates are
        merged as by `dedupe`.

        An .xlsx is a screening sheet for `add_decisions`, and is never written over once edited.

        Example::

            works = webmagic.search("coral bleaching", provider="openalex")
            webmagic.cite(works, "references.bib")
        """
        from webmagic.review.bibliography.cite import cite

        return cite(self.session, frame, Path(path), notes=notes, titles=titles)

    def search_log(
        self,
        frame: pd.DataFrame | None = None,
        *,
        kept: pd.DataFrame | None = None,
        titles: bool = True,
    ) -> pd.DataFrame:
        """Return a table of searches for a methods section: a frame's, or else the open archive's.

        `kept` is what screening left of the frame. The other works count as dropped.

        - `provider`, `query` and `sent` are the source, and the query as typed and as sent.
        - `limit`, `sites`, `exclude`, `since`, `until`, `region` and `options` are the search's
          limits.
        - `date`, `outcome`, `notice` and `hash` say when it ran and how it went.
        - `total` is the number of matches that the source reported. `retrieved` is the number
          received, which is the sum of `duplicates`, `dropped` and `kept`.

        Example::

            hits = webmagic.search("coral bleaching", provider=["openalex", "crossref"])
            webmagic.search_log(hits, kept=hits[hits["year"] >= 2020])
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

        Works with decisions give PRISMA 2020, with the columns `arm`, `box`, `detail` and `n`.
        `previous` has the works of the review that they update. Or else `stages` maps each stage's
        name to the table that it kept, in order, and the columns are `stage`, `kept` and `removed`.

        Example::

            hits = webmagic.search("coral bleaching", provider="openalex")
            counts = webmagic.flow(hits, {"Recent": hits[hits["year"] >= 2020]})
            counts.savefig("flow.svg")
        """
        return flows.flow(self.session, hits, stages, previous=previous, titles=titles)

    def timeline(self, frame: pd.DataFrame) -> Figure:
        """Return a matplotlib figure of results by year and provider. It needs the `plot` extra.

        Example::

            hits = webmagic.search("coral bleaching", provider="openalex")
            webmagic.timeline(hits).savefig("timeline.png")
        """
        from webmagic.review.timeline import timeline

        return timeline(frame)

    # Settings, keys and checks

    @hide_traceback
    def settings(self) -> pd.DataFrame:
        """Return a table with each setting's `value` and its `source`. Secrets are never shown.

        Example::

            webmagic.settings()
        """
        from webmagic.diagnostics.settings_table import settings_frame

        return settings_frame(self.session.home)

    @hide_traceback
    def configure(self, mapping: Mapping[str, Any]) -> None:
        """Save settings by dotted name, for every kernel on this home, and return nothing.

        A value of None forgets that setting.

        Example::

            webmagic.configure({"search.limit": 20})
        """
        if not isinstance(mapping, Mapping):
            fix = 'Try configure({"search.provider": "exa"}).'
            raise WebError(Code.INVALID_INPUT, "configure takes a dict of settings.", fix)
        self.session.home.settings_files.save(mapping)

    @hide_traceback
    def set_key(self, provider: str, key: str | None = None) -> None:
        """Save a key in the vault, or the custom proxy's address under "proxy". It returns nothing.

        Leave `key` out for a hidden prompt, so that it never enters the notebook.

        Example::

            webmagic.set_key("exa")
        """
        from webmagic.diagnostics.key_entry import set_key

        set_key(self.session.home, provider, key)

    @hide_traceback
    def delete_key(self, provider: str) -> None:
        """Remove a key from the vault, and return nothing.

        Example::

            webmagic.delete_key("exa")
        """
        from webmagic.diagnostics.key_entry import delete_key

        delete_key(self.session.home, provider)

    @hide_traceback
    def quota(self) -> pd.DataFrame:
        """Ask the paid providers what quota is left, and return a table with a row for each.

        It has what is `remaining` of the `limit`, or else a `note` or an `error` that says why not.

        Example::

            webmagic.quota()
        """
        from webmagic.diagnostics.quota import quota_frame

        return quota_frame(self.session)

    @hide_traceback
    def doctor(self, *, paid: bool = False) -> pd.DataFrame:
        """Check the settings and the store, and probe each free provider (and paid, if asked).

        It returns a table with a row for each check: its `status`, which is ok, failed or skipped,
        and a `detail`. The table is safe to paste into a bug report.

        Example::

            webmagic.doctor()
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
            session = self._live[1].moved_to(home) if self._live else Session(home)
            if self._live is None or self._live[0] != where:  # unless another thread was first
                self._live = (where, session)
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
