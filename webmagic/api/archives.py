"""Opening, checking, sharing and clearing what is stored."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from webmagic.api.base import LazyModule, WebBase, as_paths
from webmagic.broker import uses
from webmagic.broker.runtime.context import offline_by_environment
from webmagic.broker.session import Session
from webmagic.capture import switch
from webmagic.capture.recordable import parse_allowed
from webmagic.errors import Code, WebError, hide_traceback
from webmagic.storage.atomic_files import StrPath
from webmagic.text.option_names import spell

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.archives import contents
else:
    pd = LazyModule("pandas")
    contents = LazyModule("webmagic.archives.contents")

_AS_IT_IS: Any = object()


class ArchiveMethods(WebBase):
    @hide_traceback
    def archive(
        self,
        path: StrPath | None = _AS_IT_IS,
        *,
        offline: bool = False,
        capture: bool = False,
        allow: str | Iterable[str] = (),
    ) -> contents.OpenArchive:
        """Replay from, and record in, a folder; or replay from a zip or its URL.

        It takes effect at once. None closes it, and no argument changes nothing. As a context
        manager, it puts back what was open before.

        With `capture`, it also records and replays what urllib (so pandas), requests, httpx and
        aiohttp send. Credentials, cookies, POST and private hosts need the host in `allow`.
        """
        from webmagic.broker.open_archive import open_archive

        allowed = parse_allowed(allow)
        if allowed and not capture:
            cause = f"{spell('allow')} says what may be captured, and nothing is."
            raise WebError(Code.INVALID_INPUT, cause, f"Add {spell('capture', True)}.")
        if capture and (path is None or path is _AS_IT_IS):
            cause = f"{spell('capture', True)} needs an archive."
            raise WebError(Code.INVALID_INPUT, cause, "Give its path too.")
        if path is _AS_IT_IS:
            if offline:
                cause = f"{spell('offline', True)} needs an archive."
                raise WebError(Code.INVALID_INPUT, cause, "Give its path too.")
            return contents.OpenArchive(self.session, nullcontext, listing=True)
        openings, home, archive = self._openings, self.session.home, None
        openings.check_may_open()  # before a folder is made
        if capture:
            switch.check_may_capture(self)
        if path is not None:
            archive = open_archive(home, path, create=not (offline or offline_by_environment()))
            uses.note_opened(archive)
        session = Session(home, archive, offline, allowed if capture else None)
        return contents.OpenArchive(session, partial(openings.block, openings.open(session)))

    @hide_traceback
    def pin(self, hash: str) -> pd.DataFrame:
        """Make this recording of the open archive the one that replays, as after a merge."""
        from webmagic.archives.pin import pin

        return pin(self.session, hash)

    @hide_traceback
    def verify(self, *paths: StrPath, quotes: bool = False) -> pd.DataFrame:
        """Check archives, and every hash cited in notebooks, Markdown, LaTeX or BibTeX.

        A notebook passes only if it would replay to what it shows.
        With no path it checks the open archive. It runs no code and sends nothing.
        With `quotes`, a row follows for each quotation in the documents, as from `check_quotes`.
        """
        from webmagic.archives.verify.verify import verify

        if not quotes:
            return verify(self.session, paths)
        from webmagic.citations.quotations.check import check_documents
        from webmagic.citations.quotations.quotations_view import VerificationWithQuotations

        rows, cited_by_key = check_documents(self.session, paths)
        return VerificationWithQuotations.of(verify(self.session, paths, cited_by_key), rows)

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

        An `output` that ends in .warc.gz gets the pages, in the format that libraries keep.
        `only_for` names notebooks or documents, and takes only what they need. `hashes_only`
        leaves out the pages' content. The table's `attrs` have the file's `path` and `hash`.
        """
        from webmagic.archives.pack import pack

        names = [not_secret] if isinstance(not_secret, str) else list(not_secret)
        return pack(
            self.session.home,
            archive,
            output,
            as_paths(only_for),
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

        return gc(self.session, older_than, as_paths(keep), yes=yes)

    @hide_traceback
    def forget(self, what: str, *, yes: bool = False) -> pd.DataFrame:
        """List all that the store and the open archive hold of a query, a URL or a hash's request.

        With `yes`, delete it.
        """
        from webmagic.archives.cleanup.forget import forget

        return forget(self.session, what, yes=yes)
