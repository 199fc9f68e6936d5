"""What `archive()` returns: which archive is open, and what it holds."""

from __future__ import annotations

from collections.abc import Callable

from webmagic.broker.session import Session


class OpenArchive:
    def __init__(self, session: Session, restore: Callable[[], None]) -> None:
        self._session = session
        self._restore = restore

    def __enter__(self) -> OpenArchive:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._restore()

    def __repr__(self) -> str:
        archive = self._session.archive
        return f"Archive {archive.location}" if archive else "No archive is open."
