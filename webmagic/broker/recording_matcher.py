"""Which of an archive's recordings answer a request. Every kind of request is matched here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from webmagic.broker.recording_search import Found, RecordingSearch
from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import Job
from webmagic.broker.turns import Turns
from webmagic.config.schema import GENERAL
from webmagic.request.operation import UserRequest
from webmagic.request.url_request import API_OPTIONS
from webmagic.storage.archive import Archive
from webmagic.storage.pins import is_pinned
from webmagic.storage.recording import (
    Recording,
    by_request,
    latest_of,
    offline_choice,
    pin_of,
    with_original_bytes,
)


class RecordingMatch(NamedTuple):
    versions: list[Recording]
    with_other_key: list[Recording]  # those of `versions` that were not made with this key
    rival_keys: int = 0  # how many keys were recorded, when that is why none of them answers
    was_retried: bool = False  # it failed, and the recorded run went on to get an answer

    @property
    def replaying_online(self) -> Recording | None:
        return offline_choice(self.versions) if self.was_retried else pin_of(self.versions)


class _Opening:
    """What is remembered for as long as an archive is open."""

    def __init__(self) -> None:
        self.search = RecordingSearch()
        self.turns = Turns()
        self.keys_used: defaultdict[object, set[str | None]] = defaultdict(set)  # by request


_openings: WeakKeyDictionary[Archive, _Opening] = WeakKeyDictionary()


class Matcher:
    """Matches the requests of one batch.

    A request's own recordings come first. Until one of those is pinned, it shares the versions of
    the same request with a default spelt out, or else of the one other key that was recorded.
    """

    def __init__(self, home: Home, archive: Archive, mode: Mode, *, offline: bool) -> None:
        self._home = home
        self._archive = archive
        self._mode = mode
        self._offline = offline
        self._opening = _openings.get(archive) or _openings.setdefault(archive, _Opening())

    def match(self, job: Job) -> RecordingMatch:
        """A job keeps the turn that it is given the first time."""
        if identity := job.request.identity:
            if job.turn is None and (identity.is_captured or identity.request.method == "POST"):
                job.turn = self._opening.turns.take(identity)
            if identity.credential or not self._offline:
                self._opening.keys_used[identity.name].add(identity.credential)
        match = self._search(job, job.turn.number if job.turn else None)
        self._archive.read(one.name for one in match.versions)  # which raises if one is damaged
        return match

    def _search(self, job: Job, turn: int | None) -> RecordingMatch:
        found: dict[str, tuple[Recording, bool]] = {}
        match, search = None, self._opening.search
        for step in search.steps(self._archive, job.request, turn, offline=self._offline):
            if step or match is None:
                for one, is_own in step:
                    # Only another key's recordings, or a failure, make the other turns matter.
                    if turn and (not is_own or (one.is_failure and one.is_for_turn(turn))):
                        return self._search(job, None)
                    if is_own or one.name not in found:
                        found[one.name] = one, is_own
                match = self._in_turn(job, list(found.values()))
                if is_pinned(match.versions) and not match.with_other_key:
                    break
        assert match
        if not match.versions:
            keys = {one.credential for one, is_own in found.values() if not is_own}
            return match._replace(rival_keys=len(keys))
        return match

    def note_recorded(self, recording: Recording) -> None:
        self._opening.search.note(self._archive, recording)

    def _in_turn(self, job: Job, found: Found) -> RecordingMatch:
        request, turn = job.request, job.turn
        if not (turn and request.identity):
            return self._by_key(request, found)
        number = turn.number
        own = [one for one, is_own in found if is_own]
        if request.identity.credential and is_pinned(own) and len(own) < len(found):
            # Its own recordings serve it in their order, however the keys took turns then.
            turns = sorted({one.turn for one in own})
            is_new = turn.own_number > len(turns)
            number = max(number, turns[-1] + 1) if is_new else turns[turn.own_number - 1]
            found = [(one, True) for one in own]
        request.repeat = number
        # Asking again changes nothing, so the last answer stands. A POST may be a new draw.
        if self._offline and found and request.identity.request.method != "POST":
            number = min(number, max(one.turn for one, _ in found))
        match = self._by_key(request, [pair for pair in found if pair[0].is_for_turn(number)])
        if is_pinned(match.versions) or not (latest := latest_of(match.versions)):
            return match
        same_key = (one for one, _ in found if one.credential == latest.credential)
        later = [one.turn for one in same_key if one.turn > number and is_pinned([one])]
        if later and latest.outcome == "unread":  # the whole reply also serves a look at its head
            return self._by_key(request, [pair for pair in found if pair[0].turn == min(later)])
        return match._replace(was_retried=bool(later) and not match.with_other_key)

    def _by_key(self, request: UserRequest, found: Found) -> RecordingMatch:
        own = self._with_its_options(request, [one for one, is_own in found if is_own])
        if is_pinned(own) or not (identity := request.identity):
            return RecordingMatch(own, [])
        # Two keys that one notebook uses may be two accounts, and so must not share a recording.
        used = self._opening.keys_used.get(identity.name, set()) - {identity.credential}
        if any(used) and not self._offline:
            return RecordingMatch(own, [])
        others: defaultdict[str | None, list[Recording]] = defaultdict(list)
        for one, is_own in found:
            if not is_own and one.credential not in used:
                others[one.credential].append(one)
        by_key = list(filter(None, (self._with_its_options(request, x) for x in others.values())))
        if not self._offline:  # a 404 may only mean that the other key could not see it
            by_key = [one for one in by_key if (pin := pin_of(one)) and pin.outcome != "http_error"]
        elif len(by_key) == 1 and all(one.outcome == "failed" for one in own):
            own = []  # an attempt that never reached the site displaces no answer
        by_key = list(filter(is_pinned, by_key)) or ([] if own else by_key)
        if len(by_key) != 1 or self._was_refused_since(own, by_key[0]):
            return RecordingMatch(own, [])
        return RecordingMatch([*own, *by_key[0]], by_key[0])

    def _with_its_options(self, request: UserRequest, found: list[Recording]) -> list[Recording]:
        if request.identity and request.identity.is_captured:
            return found  # which has none
        if self._mode.need_body:
            return with_original_bytes(found)
        exact = [one for one in found if not _differing_options(request, one)]
        return exact if is_pinned(exact) else exact + self._equivalent(request, found)

    def _equivalent(self, request: UserRequest, found: Iterable[Recording]) -> list[Recording]:
        """Return the versions of one request that differs only in spelling out a default."""
        groups = [
            versions
            for versions in by_request(found)
            if (names := _differing_options(request, versions[0]))
            and all(
                self._is_only_spelling(request, pin_of(versions) or versions[0], name)
                for name in names
            )
        ]
        return next(filter(is_pinned, groups), groups[0] if groups else [])

    def _is_only_spelling(self, request: UserRequest, recording: Recording, name: str) -> bool:
        setting = f"{request.operation.name}.{name}"
        asked, recorded = request.as_recorded().get(name), recording.request.get(name)
        if setting not in GENERAL or None not in (asked, recorded):
            return False
        if asked is None:
            # Offline there may be no settings, and the result must not depend on the reader's.
            settings = None if self._offline else self._home.settings_files.load()
            asked = GENERAL[setting].default if settings is None else settings[setting]
        return bool(asked == (recorded or self._as_answered(recording, name)))

    def _as_answered(self, recording: Recording, name: str) -> Any:
        if name == "provider":
            return recording.provider
        if self._archive.withholds(recording):
            return None
        return getattr(self._archive.snapshot(recording).request, name, None)

    def _was_refused_since(self, own: list[Recording], others: list[Recording]) -> bool:
        """A key that the site refused, after another was recorded, replays that refusal."""
        latest, pin = latest_of(own), pin_of(others)
        if not (self._offline and latest and pin and latest.recorded_at > pin.recorded_at):
            return False
        if self._archive.withholds(latest):
            return False
        return getattr(self._archive.snapshot(latest), "http_status", None) in (401, 403)


def _differing_options(request: UserRequest, recording: Recording) -> list[str]:
    asked, recorded = request.as_recorded(), recording.request
    names = {*asked, *recorded} - {request.operation.subject, *API_OPTIONS}
    return [name for name in names if asked.get(name) != recorded.get(name)]
