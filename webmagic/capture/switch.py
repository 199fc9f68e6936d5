"""Keeping the process's hooks in step with the archives that are open.

Other libraries know nothing of a `Web`, so one archive captures for the whole process: of those
that are open with `capture`, the last to be opened.
"""

from __future__ import annotations

import threading
import weakref
from typing import NamedTuple, Protocol

from webmagic.broker import uses
from webmagic.broker.session import Session
from webmagic.capture import escapes
from webmagic.capture.escapes import Contact
from webmagic.errors import Code, WebError, warn
from webmagic.text.option_names import spell


class Owner(Protocol):
    @property
    def session(self) -> Session: ...


class _Watched(NamedTuple):
    """An archive that is open without capture."""

    name: str
    flag: str
    warned: set[str]


class _Capturing(NamedTuple):
    session: Session
    opened_by: threading.Thread


_watched: weakref.WeakKeyDictionary[Owner, _Watched] = weakref.WeakKeyDictionary()
_capturing: dict[Owner, _Capturing] = {}
_lock = threading.RLock()


def check_may_capture(owner: Owner) -> None:
    for other, (_, thread) in list(_capturing.items()):
        if other is not owner and thread is not threading.current_thread() and thread.is_alive():
            raise WebError(
                Code.INVALID_INPUT,
                "Another thread's archive is capturing, and capture takes in the whole process.",
                "Open one capturing archive, before the threads start.",
            )


def follow(owner: Owner, session: Session) -> None:
    """Note which archive a `Web` is about to have open."""
    with _lock:
        was_capturing = _capturing.pop(owner, None)
        _watched.pop(owner, None)
        if session.archive and session.capture is not None:
            _capturing[owner] = _Capturing(session, threading.current_thread())
        elif session.archive:
            _watched[owner] = _Watched(session.archive.name, spell("capture", True), set())
        if was_capturing or owner in _capturing:
            from webmagic.capture import running

            running.stop()
            if _capturing:
                latest = next(reversed(_capturing))
                running.start(lambda: latest.session, _capturing[latest].session)
        escapes.listen(_on_contact if _capturing or _watched else None)


def _on_contact(contact: Contact) -> None:
    if _capturing:
        from webmagic.capture import running

        running.on_contact(contact)
    elif contact.leaves_this_machine and not contact.is_named_already:
        uses.note_escape("uncaptured")
        for watched in list(_watched.values())[-1:]:
            if contact.host not in watched.warned:
                watched.warned.add(contact.host)
                warn(
                    f"Other code contacted {contact}, and {watched.name} neither records nor "
                    f"replays that. Open it with {watched.flag}, or use webmagic.open(url)."
                )
