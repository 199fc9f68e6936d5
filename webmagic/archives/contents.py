"""What `archive()` returns: which archive is open, where, and what it holds.

Only its display imports pandas, which a notebook under `record` or `replay` may never need.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple

from markupsafe import Markup

from webmagic.broker.session import Session
from webmagic.errors import WebError
from webmagic.frames.views import markup
from webmagic.net.own_environment import replaced_variables
from webmagic.request.operations import OPERATIONS, READING
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording, by_request, offline_choice
from webmagic.text import count, one_line, without_user_name


class ArchiveEntry(NamedTuple):
    """One request, with the version that it replays."""

    recording: Recording
    versions: int

    @property
    def details(self) -> str:
        one = self.recording
        parts = [
            one.operation.name,
            one.provider,
            one.outcome != "ok" and one.outcome.replace("_", " "),
            one.is_failure and "tried again online",
            one.role == "repin" and "repinned",
            one.hash in one.withheld and "content withheld",
            self.versions > 1 and f"{self.versions:,} versions",
        ]
        return " · ".join(str(part) for part in parts if part)


def entries_of(archive: Archive) -> list[ArchiveEntry]:
    """Return what the archive would replay, oldest first."""
    held = [
        ArchiveEntry(replayed, len(versions))
        for versions in by_request(without_readings(archive.recordings()))
        if (replayed := offline_choice(versions))
    ]
    return sorted(held, key=lambda entry: entry.recording.recorded_at)


def without_readings(recordings: Sequence[Recording]) -> list[Recording]:
    """To the user, what `tables` and `links` returned is part of its page, and no request."""
    return [one for one in recordings if one.operation is not READING]


def tally(recordings: Sequence[Recording]) -> str:
    kinds = Counter(one.operation for one in recordings)
    *others, last = (
        count(kinds[one], one.singular or one.name, one.plural)
        for one in OPERATIONS.values()
        if kinds[one]
    )
    return f"{', '.join(others)} and {last}" if others else last


class _Overview(NamedTuple):
    name: str
    state: str
    notes: list[str]
    listed: Sequence[ArchiveEntry] = ()


class OpenArchive:
    """As a context manager, it puts back the archive that was open before.

    Requests are listed only when asked for, since a notebook saves what it displays, and the
    archive may hold queries that its author would not publish.
    """

    def __init__(
        self,
        session: Session,
        block: Callable[[], AbstractContextManager[None]],
        *,
        listing: bool = False,
    ) -> None:
        self._session = session
        self._block = block
        self._listing = listing
        self._entered = ExitStack()

    def __enter__(self) -> OpenArchive:
        self._entered.enter_context(self._block())
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._entered.close()

    def __repr__(self) -> str:
        return _plain(self._overview())

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        from webmagic.frames.table import CITES_NOTHING

        overview = self._overview()
        return {"text/plain": _plain(overview), "text/html": _html(overview)}, CITES_NOTHING

    def _overview(self) -> _Overview:
        archive = self._session.archive
        offline = self._session.is_offline
        if archive is None:
            how = "Only cached results are served." if offline else "%web_archive PATH opens one."
            return _Overview("", "No archive is open.", [how])
        if offline:
            mode = "offline: replaying, and webmagic sends nothing"
        elif archive.writable:
            mode = "replaying, and recording what it lacks"
        else:
            mode = "read-only: replaying, and asking the web for what it lacks"
        place = without_user_name(archive.location)
        try:
            held = entries_of(archive)
        except WebError as damage:
            return _Overview(archive.name, mode, [place, str(damage)])
        notes = [_reach(self._session.capture), f"{_contents(held)} in {place}"]
        if not self._listing:
            return _Overview(archive.name, mode, notes)
        from webmagic.frames.views.view import drawn_rows

        if len(held) > (shown := drawn_rows()):
            notes.append(f"The latest {shown:,} are listed: raise display.max_rows for more.")
        return _Overview(archive.name, mode, notes, held[-shown:])


def _reach(allowed: tuple[str, ...] | None) -> str:
    """Say whose requests the archive answers, so that "offline" promises no more than it does."""
    if allowed is None:
        return "It holds webmagic's own requests. Those of other code, such as pandas, go out."
    more = f", with keys and POST for {', '.join(allowed)}" if allowed else ""
    if not replaced_variables():
        return (
            f"Capturing urllib, requests, httpx and aiohttp{more}. As capture.proxy is false, "
            "subprocesses, spawned workers and native libraries go out unseen."
        )
    return (
        f"Capturing Python's HTTP libraries, and whatever obeys a proxy{more}. "
        "Programs that ignore a proxy, or were started earlier, go out unseen."
    )


def _contents(held: Sequence[ArchiveEntry]) -> str:
    if not held:
        return "Nothing is recorded yet"
    recordings = [entry.recording for entry in held]
    days = dict.fromkeys(one.recorded_at[:10] for one in (recordings[0], recordings[-1]))
    withheld = ", pages withheld" if any(one.hash in one.withheld for one in recordings) else ""
    return f"{tally(recordings)}{withheld}, recorded {' to '.join(days)},"


def _plain(overview: _Overview) -> str:
    lines = [f"Archive {overview.name} · {overview.state}" if overview.name else overview.state]
    lines += overview.notes
    for entry in overview.listed:
        one = entry.recording
        lines += [
            "",
            one.description,
            f"{one.recorded_at[:10]} · {entry.details}",
            one.hash,
        ]
    return "\n".join(map(one_line, lines))


def _html(overview: _Overview) -> str:
    name = (
        overview.name
        and "Archive " + markup.bold(markup.isolated(markup.text(overview.name))) + " · "
    )
    parts = [markup.line(name + markup.text(overview.state))]
    parts += map(markup.note, overview.notes)
    if overview.listed:
        from webmagic.frames.views.view import folded_table

        headings = ["Request", "Recorded", "Hash"]
        table = folded_table(overview.listed, lambda rows: markup.table(headings, map(_row, rows)))
        parts.append(markup.line(table, "margin-top:6px"))
    return str(markup.wrapper(markup.join(parts)))


def _row(entry: ArchiveEntry) -> Markup:
    one = entry.recording
    request = markup.line(markup.isolated(markup.text(one.description)))
    request += markup.line(markup.dim(markup.text(entry.details)))
    day = markup.line(one.recorded_at[:10], "white-space:nowrap")
    cell = markup.line(request, markup.WRAPPED)
    return markup.row([cell, day, markup.short_hash(one.hash)])
