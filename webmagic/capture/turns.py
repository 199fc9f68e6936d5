"""Which recording answers a captured request: by its turn within the cell, and by its key."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from webmagic.request.operations.capture import CAPTURE, CapturedRequest
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording, latest_of, pin_of, subject_key

# The versions of one request, by their repeat's number and their key's fingerprint.
Family = dict[tuple[int, str | None], list[Recording]]


class Turn(NamedTuple):
    taken: set[int]  # the numbers that requests like this one have in this cell
    number: int

    @classmethod
    def take(cls, taken: set[int]) -> Turn:
        number = len(taken) + 1
        if taken and max(taken) >= number:  # one was given back
            number = min(set(range(1, number + 1)) - taken)
        taken.add(number)
        return cls(taken, number)


class CaptureMatch(NamedTuple):
    turns: tuple[Turn, Turn]  # among all such requests, and among those with its key
    own: CapturedRequest  # what it is recorded as, if it is sent
    recorded: CapturedRequest | None = None  # the request whose recording may answer it
    versions: list[Recording] | None = None
    was_retried: bool = False  # it failed, and the recorded run went on to get an answer
    keys: int = 0  # how many were recorded, when that leaves no way to choose

    def give_back(self) -> None:
        """Nothing was recorded under its number, so a retry takes that, and leaves no gap."""
        for turn in self.turns:
            turn.taken.discard(turn.number)

    @property
    def is_borrowed(self) -> bool:
        return bool(self.recorded and self.recorded.fingerprint != self.own.fingerprint)


class CaptureMatcher:
    """Lasts while an archive captures. Threads share it."""

    def __init__(self) -> None:
        self._turns: defaultdict[object, set[int]] = defaultdict(set)
        self._keys_used: defaultdict[object, set[str | None]] = defaultdict(set)
        self._lock = threading.Lock()

    def start_cell(self) -> None:
        self._turns = defaultdict(set)

    def after_fork(self) -> None:
        self._lock = threading.Lock()

    def match(
        self,
        archive: Archive,
        request: CapturedRequest,
        spellings: Iterable[CapturedRequest],
        *,
        offline: bool,
    ) -> CaptureMatch:
        key, name = request.fingerprint, request.key
        with self._lock:
            taken = Turn.take(self._turns[name]), Turn.take(self._turns[name, key])
            turn, own_turn = (one.number for one in taken)
            # Two keys that one kernel uses may well be given different answers.
            others = self._keys_used[name] - {key}
            if key or not offline:
                self._keys_used[name].add(key)
        asked, family = request, _family(archive, request)
        for spelling in () if family else spellings:
            if keyed := {at: one for at, one in _family(archive, spelling).items() if at[1]}:
                asked, family = spelling, keyed
                break
        keys = {one for _, one in family}
        if key and key in keys and len(keys) > 1:
            # Its own recordings serve it in their order, however the keys took turns then.
            turns = sorted(number for number, one in family if one == key)
            turn = turns[own_turn - 1] if own_turn <= len(turns) else max(turn, turns[-1] + 1)
            family = {at: one for at, one in family.items() if at[1] == key}
        else:
            family = {at: one for at, one in family.items() if at[1] not in others}
        match = CaptureMatch(taken, request.numbered(turn, key))
        if not family:
            return match._replace(keys=len(keys))
        if offline:
            turn = min(turn, max(number for number, _ in family))
        return _choose(match, asked, family, turn)


def _family(archive: Archive, request: CapturedRequest) -> Family:
    wanted = request.as_recorded()
    family: Family = {}
    for one in archive.about(subject_key(CAPTURE.name, request.redacted)):
        if one.request.get("body") == wanted.get("body"):  # spares an API's many POSTs the copy
            asked = dict(one.request)
            repeat = asked.pop("repeat", 1)
            if asked == wanted and isinstance(repeat, int):
                family.setdefault((repeat, one.credential), []).append(one)
    return family


def _choose(match: CaptureMatch, asked: CapturedRequest, family: Family, turn: int) -> CaptureMatch:
    own = match.own
    recorded = {key: versions for (number, key), versions in family.items() if number == turn}
    pinned = [key for key, versions in recorded.items() if pin_of(versions)]
    # A 401 from before the key was corrected must not hide the answer that followed.
    keys = pinned or list(recorded)
    if own.fingerprint in keys:
        key = own.fingerprint
    elif len(keys) == 1:
        key = keys[0]
    else:
        return match._replace(keys=len(keys))
    later = []
    if not pinned:
        later = sorted(at for at in family if at[0] > turn and at[1] == key and pin_of(family[at]))
        latest = latest_of(recorded[key])
        if later and latest and latest.outcome == "unread":
            turn = later[0][0]  # the whole reply also serves one who only looks at its head
    was_retried = bool(later) and key == own.fingerprint
    return CaptureMatch(match.turns, own, asked.numbered(turn, key), family[turn, key], was_retried)
