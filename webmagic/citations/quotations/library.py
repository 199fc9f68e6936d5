"""The stored pages that one check may read."""

from __future__ import annotations

from collections.abc import Sequence

from webmagic.broker import uses
from webmagic.broker.session import Session
from webmagic.citations.quotations.source import Source
from webmagic.errors import Code, WebError
from webmagic.storage.snapshot_codec import is_snapshot, read_snapshot


class Library:
    """Opens each page once, from whichever archive has it, and lasts for one check.

    With `cites`, the running cell lists the pages among those that it used.
    """

    def __init__(self, sessions: Sequence[Session], *, cites: bool) -> None:
        self._sessions, self._cites = sessions, cites
        self._opened: dict[str, Source | WebError] = {}

    def open(self, typed: str) -> Source | WebError:
        """Return the page that a hash or a prefix names, or why it cannot be quoted."""
        if typed not in self._opened:
            errors = []
            for session in self._sessions:
                try:
                    self._opened[typed] = self._open_in(session, typed)
                    break
                except WebError as error:
                    if error.code == Code.ABORTED:
                        raise
                    errors.append(error)
            else:
                self._opened[typed] = min(errors, key=lambda one: one.code == Code.NOT_RECORDED)
        return self._opened[typed]

    def readable(self, hashes: Sequence[str]) -> list[Source]:
        opened = map(self.open, hashes)
        return [*dict.fromkeys(one for one in opened if isinstance(one, Source))]

    def _open_in(self, session: Session, typed: str) -> Source:
        objects, digest = session.locate(typed)
        if isinstance(known := self._opened.get(digest), Source):
            return known
        if not is_snapshot(objects, digest):
            cause = f"{digest[:19]} names a body, not a page."
            raise WebError(Code.INVALID_INPUT, cause, "Cite the row's hash, not its body_hash.")
        if self._cites:
            uses.note_hash(session.archive, digest)
        self._opened[digest] = source = Source(session, read_snapshot(objects, digest))
        return source
