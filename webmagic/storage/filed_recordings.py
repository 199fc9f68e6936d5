"""The recordings under one subject key, indexed: a polled or paged API files thousands there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from webmagic.request.identity_differences import without_ignored
from webmagic.storage.recording import Recording


class Repeats:
    """The recordings that ask the same, with whatever key, options or turn."""

    def __init__(self) -> None:
        self.recordings: list[Recording] = []
        self._by_turn: dict[int, list[Recording]] = {}
        self._credentials: set[str | None] = set()
        self._last_turn = 0

    def add(self, recording: Recording) -> None:
        self.recordings.append(recording)
        self._by_turn.setdefault(recording.turn, []).append(recording)
        self._credentials.add(recording.credential)
        self._last_turn = max(self._last_turn, recording.turn)

    def for_turn(self, turn: int, credential: str | None) -> list[Recording]:
        """Return those of this turn and of the last, or all of them if another key took turns."""
        if self._credentials != {credential}:
            return self.recordings
        return [one for number in {turn, self._last_turn} for one in self._by_turn.get(number, ())]


class FiledRecordings:
    """Lasts until one of its files goes, since a file's name has a digest of its content."""

    def __init__(self, ignored: Collection[str]) -> None:
        self.names: Sequence[str] = ()  # the listing that it has caught up with
        self.added: set[str] = set()
        self.last_version = 0
        self.without_identity: list[Recording] = []  # as all of the earlier releases' are
        self.by_request: defaultdict[frozenset[tuple[str, str]], Repeats] = defaultdict(Repeats)
        self._ignored = ignored

    def add(self, recording: Recording) -> None:
        self.added.add(recording.name)
        self.last_version = max(self.last_version, recording.version)
        if not recording.identity:
            self.without_identity.append(recording)
        if not recording.is_earlier:
            asks = recording.asks
            asks = without_ignored(asks, self._ignored) if self._ignored else asks
            self.by_request[frozenset(asks.items())].add(recording)
