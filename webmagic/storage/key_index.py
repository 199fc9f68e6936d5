"""Finding the recordings that were made with a key, for a request that has another or none."""

from __future__ import annotations

import contextlib
import threading
from collections import defaultdict
from typing import TYPE_CHECKING

from webmagic.errors import WebError
from webmagic.request.operations.fetch import FETCH
from webmagic.storage.recording import Recording
from webmagic.text.credentials import MASK
from webmagic.text.urls import host_of

if TYPE_CHECKING:
    from webmagic.storage.archive import Archive

Places = tuple[str, ...]


class KeyIndex:
    """An open archive's recordings by what is left without their keys. Threads share it.

    A file's name does not tell this, so each is read once, when a request first has no pin.
    """

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._seen: set[str] = set()
        self._layouts: defaultdict[str, set[Places]] = defaultdict(set)
        self._names: defaultdict[tuple[Places, str], dict[str, str]] = defaultdict(dict)
        self._lock = threading.Lock()

    def update(self) -> None:
        for name in self._archive.listed_names() - self._seen:
            # A damaged file is reported to whoever asks for it, and stops no other request.
            with contextlib.suppress(WebError):
                self.add(self._archive.recording(name))

    def add(self, recording: Recording) -> None:
        places, identity = _keyless(recording)
        with self._lock:
            self._seen.add(recording.name)
            if identity:
                self._layouts[host_of(recording.subject)].add(places)
                self._names[places, identity][recording.name] = recording.subject_key

    def layouts(self, host: str) -> list[Places]:
        """Return each set of places in which a recording for this host had its keys."""
        with self._lock:
            return sorted(self._layouts.get(host, ()))

    def find(self, places: Places, identity: str | None) -> list[Recording]:
        with self._lock:
            names = dict(self._names.get((places, identity or ""), {}))
        about = (one for key in sorted({*names.values()}) for one in self._archive.about(key))
        return [one for one in about if one.name in names]


def _keyless(recording: Recording) -> tuple[Places, str | None]:
    if recording.keys:
        return tuple(recording.keys), recording.keyless
    if recording.operation is FETCH and recording.credential and recording.format == 1:
        # 0.3.0 did not say where its keys stood, but their names do, unless one is ambiguous.
        for request in FETCH.requests([recording.subject.replace(" ", "%20")], {}):
            if request.key_places and MASK not in request.keyless().text:
                return tuple(request.key_places), request.keyless().identity
    return (), None
