"""Which of an archive's recordings answer a request."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.home import Home
from webmagic.config.schema import GENERAL
from webmagic.request.operation import UserRequest
from webmagic.request.typed.addresses import has_masked_secret
from webmagic.request.url_request import API_OPTIONS
from webmagic.storage.archive import Archive
from webmagic.storage.pins import is_pinned
from webmagic.storage.recording import (
    Recording,
    by_request,
    latest_of,
    pin_of,
    subject_key,
    with_original_bytes,
)


class RecordingMatch(NamedTuple):
    versions: list[Recording]
    with_other_key: list[Recording]  # those of `versions` that were not made with this key
    rival_keys: int = 0  # how many keys were recorded, when that is why none of them answers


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
        self._is_indexed = False

    def match(self, request: UserRequest) -> RecordingMatch:
        same_key = list(self._with_same_key(request))
        own = self._exact(request, same_key)
        is_first_key = self._note_key(request)
        if is_pinned(own):
            return RecordingMatch(own, [])
        if equivalent := self._equivalent(request, _other_than(same_key, own)):
            own = [*own, *equivalent]
        if is_pinned(own) or not (is_first_key or self._offline):
            return RecordingMatch(own, [])
        by_key = self._with_other_keys(request, same_key)
        if not self._offline:  # a 404 may only mean that the other key could not see it
            by_key = [one for one in by_key if (pin := pin_of(one)) and pin.outcome != "http_error"]
        by_key = list(filter(is_pinned, by_key)) or ([] if own else by_key)
        if len(by_key) != 1 or self._was_refused_since(own, by_key[0]):
            return RecordingMatch(own, [], len(by_key))
        return RecordingMatch([*own, *by_key[0]], by_key[0])

    def _about(self, request: UserRequest) -> list[Recording]:
        return self._archive.about(subject_key(request.operation.name, request.redacted))

    def _with_same_key(self, request: UserRequest) -> Iterator[Recording]:
        """Yield its recordings under any options but those of its headers and body."""
        seen = set()
        for alias in request.aliases():
            found = [one for one in self._about(alias) if _same_message(alias, one)]
            # The masked address, as a table shows it, serves while it can mean only one thing.
            is_as_shown = has_masked_secret(alias.text) and len({x.credential for x in found}) == 1
            for one in found:
                if (is_as_shown or _same_key(alias, one)) and one.name not in seen:
                    seen.add(one.name)
                    yield one

    def _exact(self, request: UserRequest, found: list[Recording]) -> list[Recording]:
        if self._mode.need_body:
            return with_original_bytes(found)
        return [one for one in found if not _differing_options(request, one)]

    def _equivalent(self, request: UserRequest, found: list[Recording]) -> list[Recording]:
        """Return the versions of one request that differs only in spelling out a default."""
        groups = [
            versions
            for versions in by_request(() if self._mode.need_body else found)
            if all(
                self._is_only_spelling(request, pin_of(versions) or versions[0], name)
                for name in _differing_options(request, versions[0])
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

    def _with_other_keys(
        self, request: UserRequest, same_key: list[Recording]
    ) -> list[list[Recording]]:
        """Return the versions that each other key has. Having no key counts as one."""
        if (keyless := request.keyless()).identity is None:
            return []
        index = self._archive.key_index
        if not self._is_indexed:
            self._is_indexed = True
            index.update()
        found = list(self._with_same_key(keyless)) if keyless is not request else []
        for places in index.layouts(request.host):
            found += index.find(places, request.keyless(places).identity)
        by_key: dict[str | None, list[Recording]] = {}
        for one in _other_than(found, same_key):
            by_key.setdefault(one.credential, []).append(one)
        chosen = (
            (exact := self._exact(request, some))
            + ([] if is_pinned(exact) else self._equivalent(request, _other_than(some, exact)))
            for some in by_key.values()
        )
        return list(filter(None, chosen))

    def _note_key(self, request: UserRequest) -> bool:
        """Say whether this kernel has made the request with no other key.

        Two keys in one notebook may be two accounts, and so must not share a recording.
        """
        if self._offline or (identity := request.keyless().identity) is None:
            return True
        key = request.key_digest if request.key_places else None
        first = self._home.first_keys.setdefault((self._archive.location, identity), key)
        return key in (first, None)

    def _was_refused_since(self, own: list[Recording], others: list[Recording]) -> bool:
        """A key that the site refused, after another was recorded, replays that refusal."""
        latest, pin = latest_of(own), pin_of(others)
        if not (self._offline and latest and pin and latest.recorded_at > pin.recorded_at):
            return False
        if self._archive.withholds(latest):
            return False
        return getattr(self._archive.snapshot(latest), "http_status", None) in (401, 403)


def _other_than(recordings: Iterable[Recording], others: list[Recording]) -> list[Recording]:
    taken = {one.name for one in others}
    return list({one.name: one for one in recordings if one.name not in taken}.values())


def _same_key(request: UserRequest, recording: Recording) -> bool:
    # The first test spares the slow fingerprint of 0.3.0, which never listed a request's keys.
    is_same_scheme = bool(recording.keys) == bool(request.key_places)
    return is_same_scheme and recording.credential == request.credential()


def _same_message(request: UserRequest, recording: Recording) -> bool:
    return all(request.options.get(name) == recording.request.get(name) for name in API_OPTIONS)


def _differing_options(request: UserRequest, recording: Recording) -> list[str]:
    asked, recorded = request.as_recorded(), recording.request
    names = {*asked, *recorded} - {request.operation.subject, *API_OPTIONS}
    return [name for name in names if asked.get(name) != recorded.get(name)]
