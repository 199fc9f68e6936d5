"""`Web`, and the module-level functions over a default one.

Methods import what they need when called: a first search should not pay for the rest.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from webmagic.atomic_files import StrPath
from webmagic.broker.batch_errors import fetch_snapshots, search_snapshots
from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.config.paths import Folders
from webmagic.errors import Code, WebError, hide_traceback
from webmagic.inputs.requests import fetch_asks, search_asks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from webmagic.archives.contents import OpenArchive
    from webmagic.pages import Page
    from webmagic.review.passages.quotes import Match
    from webmagic.storage.archive import Archive

    Texts = str | Iterable[str | None] | pd.DataFrame

_AS_IT_IS: Any = object()


class Web:
    """Everything that webmagic does, on one home folder.

    With no `home` it uses `WEBMAGIC_HOME`, or else the user's own folders. It can be shared
    between threads, and sent to worker processes with its open archive.
    """

    def __init__(self, home: StrPath | None = None) -> None:
        self._folders = None if home is None else Folders.of(home)
        self._live: tuple[tuple[int, str | None], Session] | None = None

    @hide_traceback
    def search(
        self,
        queries: Texts,
        *,
        provider: str | Iterable[str] | None = None,
        limit: int | None = None,
        sites: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        since: str | date | None = None,
        region: str | None = None,
        refresh: bool = False,
        repin: bool = False,
        keep_going: bool = False,
    ) -> pd.DataFrame:
        """Search the web, and return a row for each result.

        `limit` is a ceiling for each query. `since` is "day", "week", "month", "year" or a date,
        and `region` is like "en-GB". A batch stores its successes and then raises for the
        queries that failed, unless `keep_going`.
        """
        asks = search_asks(
            queries,
            provider=provider,
            limit=limit,
            sites=sites,
            exclude=exclude,
            since=since,
            region=region,
        )
        report = self.session.run(asks, Mode(refresh, repin))
        snapshots = search_snapshots(report, keep_going=keep_going)
        from webmagic.frames.build import search_frame

        return search_frame(snapshots)

    @hide_traceback
    def fetch(
        self,
        urls: Texts,
        *,
        provider: str | None = None,
        at: str | date | None = None,
        refresh: bool = False,
        repin: bool = False,
    ) -> pd.DataFrame:
        """Read URLs, DOIs or arXiv ids, and return a row for each, in order.

        A site's 404 is a row. This raises only when every row would be `failed`.
        """
        if isinstance(urls, str) and urls.lstrip().startswith("sha256:"):
            return self.load(urls)
        asks = fetch_asks(urls, provider=provider, at=at)
        snapshots = fetch_snapshots(self.session.run(asks, Mode(refresh, repin)))
        from webmagic.frames.build import fetch_frame

        return fetch_frame(snapshots)

    @hide_traceback
    def load(self, hash: str) -> pd.DataFrame:
        """Return the rows of a stored snapshot. A unique prefix of its hash will do."""
        from webmagic.frames.build import frame_of

        snapshot = self.session.snapshot(hash)
        if snapshot.kind == "search" and (error := snapshot.error()):
            raise error  # an empty frame would pass for "no results"
        return frame_of(snapshot)

    @hide_traceback
    def open(self, url_or_hash: str) -> BinaryIO:
        """Return the verified original bytes, as in `pd.read_csv(webmagic.open(url))`."""
        return self.session.body(url_or_hash).file

    @hide_traceback
    def tables(self, url_or_hash: str) -> list[pd.DataFrame]:
        """Return a page's data tables."""
        from webmagic.pages import read_tables

        body = self.session.body(url_or_hash)
        with body.file as file:
            return read_tables(file.read(), body.content_type, body.url)

    @staticmethod
    def read_page(html: str | bytes, url: str = "") -> Page:
        """Return a page's main text as Markdown, with its metadata. Nothing is sent or stored."""
        from webmagic.pages import read_page

        return read_page(html, url)

    @hide_traceback
    def archive(self, path: StrPath | None = _AS_IT_IS, *, offline: bool = False) -> OpenArchive:
        """Replay from, and record in, a folder; or replay from a zip or its URL.

        It takes effect at once. None closes it, and no argument changes nothing. As a context
        manager, it puts back what was open before.
        """
        from webmagic.archives.contents import OpenArchive
        from webmagic.broker.open_archive import open_archive
        from webmagic.broker.pipeline import offline_by_environment

        before = self.session
        if path is None:
            self._use(Session(before.home, None, offline))
        elif path is not _AS_IT_IS:
            archive = open_archive(
                before.home, path, create=not (offline or offline_by_environment())
            )
            self._use(Session(before.home, archive, offline))
        elif offline:
            raise WebError(Code.INVALID_INPUT, "--offline needs an archive.", "Give its path too.")
        return OpenArchive(self.session, lambda: self._use(before), listing=path is _AS_IT_IS)

    @hide_traceback
    def verify(self, *paths: StrPath) -> pd.DataFrame:
        """Check archives, and every hash cited in notebooks, Markdown, LaTeX or BibTeX.

        With no path it checks the open archive. It runs no code and sends nothing.
        """
        from webmagic.archives.verify.verify import verify

        return verify(self.session, paths)

    @hide_traceback
    def changes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Ask again for a frame's pages or searches, and report what differs. No pin moves."""
        from webmagic.archives.changes.changes import changes

        return changes(self.session, frame)

    def usage(self) -> pd.DataFrame:
        """Count this home's requests, by provider and in total. Nothing is sent."""
        from webmagic.frames.audit import usage_frame

        return usage_frame(self.session.home.store.audit)

    def log(self) -> pd.DataFrame:
        """Return the audit, with a row for each attempt."""
        from webmagic.frames.audit import log_frame

        return log_frame(self.session.home.store.audit)

    def dedupe(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Merge rows that are the same work, keeping every query, provider and hash."""
        from webmagic.review.works.dedupe import dedupe

        return dedupe(frame)

    def passages(self, frame: pd.DataFrame, text: str, *, limit: int = 10) -> pd.DataFrame:
        """Rank the passages of fetched pages against `text`."""
        from webmagic.review.passages.passages import passages

        return passages(self.session, frame, text, limit=limit)

    def quote(self, hash: str, text: str) -> Match:
        """Check that `text` really is in a fetched page. The result is true only if so."""
        from webmagic.review.passages.quotes import quote

        return quote(self.session, hash, text)

    def cite(self, frame: pd.DataFrame, path: StrPath) -> pd.DataFrame:
        """Write a bibliography: BibTeX (.bib), RIS (.ris) or CSL-JSON (.json)."""
        from webmagic.review.citations import cite

        return cite(self.session, frame, Path(path))

    def search_log(self, frame: pd.DataFrame | None = None) -> pd.DataFrame:
        """Tabulate searches for a methods section: a frame's, or else the open archive's."""
        from webmagic.review.works.search_log import search_log

        return search_log(self.session, frame)

    def timeline(self, frame: pd.DataFrame) -> Figure:
        """Chart results by year and provider. It needs matplotlib."""
        from webmagic.review.works.timeline import timeline

        return timeline(frame)

    @hide_traceback
    def settings(self) -> pd.DataFrame:
        """Show each setting and where its value came from. Secrets are never shown."""
        from webmagic.admin.settings_table import settings_frame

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
        from webmagic.admin.keys import set_key

        set_key(self.session.home, provider, key)

    @hide_traceback
    def delete_key(self, provider: str) -> None:
        """Remove a key from the vault."""
        from webmagic.admin.keys import delete_key

        delete_key(self.session.home, provider)

    @hide_traceback
    def quota(self) -> pd.DataFrame:
        """Ask the paid providers what allowance is left."""
        from webmagic.admin.quota import quota_frame

        return quota_frame(self.session)

    @hide_traceback
    def doctor(self, *, paid: bool = False) -> pd.DataFrame:
        """Check the settings and the store, and probe each free provider (and paid, if asked).

        The table is safe to paste into a bug report.
        """
        from webmagic.admin.doctor import doctor

        return doctor(self.session, paid=paid)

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
        assert self._live
        return self._live[1]

    def _use(self, session: Session) -> None:
        assert self._live
        self._live = (self._live[0], session)

    def __getstate__(self) -> tuple[Folders, Archive | None, bool]:
        home, archive, offline = self.session
        return home.folders, archive, offline

    def __setstate__(self, state: tuple[Folders, Archive | None, bool]) -> None:
        self._folders, archive, offline = state
        self._live = ((os.getpid(), None), Session(Home(self._folders), archive, offline))

    def __repr__(self) -> str:
        return f"Web({os.fspath(self.session.home.folders.config)!r})"


default = Web()

search = default.search
fetch = default.fetch
load = default.load
open = default.open
tables = default.tables
archive = default.archive
verify = default.verify
changes = default.changes
usage = default.usage
log = default.log
dedupe = default.dedupe
passages = default.passages
quote = default.quote
cite = default.cite
search_log = default.search_log
timeline = default.timeline
settings = default.settings
configure = default.configure
set_key = default.set_key
delete_key = default.delete_key
quota = default.quota
doctor = default.doctor
