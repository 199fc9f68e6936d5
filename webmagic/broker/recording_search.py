"""Finding the recordings that ask what a request asks, with whatever key, options or turn."""

from __future__ import annotations

import contextlib
import threading
from collections import defaultdict
from collections.abc import Iterator

from webmagic.errors import WebError
from webmagic.model import Request
from webmagic.request.earlier.capture_identity import EarlierCapture
from webmagic.request.earlier.fetch_identity import EarlierFetch
from webmagic.request.identity import PLACEHOLDER, Identity, Rules
from webmagic.request.identity_differences import without_ignored
from webmagic.request.operation import UserRequest
from webmagic.request.typed.addresses import has_masked_secret
from webmagic.request.url_request import API_OPTIONS, UrlRequest
from webmagic.storage.archive import Archive
from webmagic.storage.recording import KEYED, Recording, filing_key, subject_key
from webmagic.text.credentials import MASK, fingerprint, looks_like_secret
from webmagic.text.urls import host_of, mask_as_format_1

Found = list[tuple[Recording, bool]]  # each with whether it was made with the request's own key
Places = tuple[str, ...]


class RecordingSearch:
    """Lasts while an archive is open. Threads share it.

    A file's name leads to most recordings. Those that it may not lead to are read once, when a
    request first has no pin, and indexed here.
    """

    def __init__(self) -> None:
        self._listing: object = None
        self._seen: set[str] = set()
        self._layouts: defaultdict[str, set[Places]] = defaultdict(set)  # of keys, by host
        self._filed: defaultdict[str, set[str]] = defaultdict(set)  # other keys to look under
        self._lock = threading.Lock()

    def steps(
        self, archive: Archive, request: UserRequest, turn: int | None, *, offline: bool
    ) -> Iterator[Found]:
        """Yield what ever wider searches find, for as long as the caller wants more.

        Given a `turn`, it may leave out the request's own recordings of other turns but the last.
        """
        kind, identity = request.operation.name, request.identity
        if identity is None:
            for alias in request.aliases():
                yield [(one, True) for one in archive.about(subject_key(kind, alias.redacted))]
            return
        yield self._asking(archive, kind, identity, turn)
        self._update(archive)
        for other in self._other_readings(identity, offline):
            yield self._asking(archive, kind, other, turn)
        if isinstance(request, UrlRequest):
            yield _as_shown(archive, request)
            yield list(self._earlier_fetches(archive, request))
        else:
            yield _earlier_captures(archive, identity, offline)

    def note(self, archive: Archive, recording: Recording) -> None:
        """Index a recording, as this process does with each that it makes."""
        places, alias = _earlier_keys(recording)
        if recording.identity and KEYED in recording.name:
            places = tuple(recording.keys or ())
        if archive.ignored and not recording.is_earlier:
            alias = filing_key(recording.kind, without_ignored(recording.asks, archive.ignored))
        with self._lock:
            if places:
                self._layouts[host_of(recording.subject)].add(places)
            if alias:
                self._filed[alias].add(recording.subject_key)
            self._seen.add(recording.name)  # last, as other threads then rely on the index

    def _update(self, archive: Archive) -> None:
        if (listing := archive.listing) is self._listing:
            return
        for name in archive.listed_names() - self._seen:
            if archive.ignored or name.startswith("fetch-") or KEYED in name:
                # A damaged file is reported to whoever asks for it, and stops no other request.
                with contextlib.suppress(WebError):
                    self.note(archive, archive.recording(name))
        self._listing = listing

    def _asking(self, archive: Archive, kind: str, identity: Identity, turn: int | None) -> Found:
        key, credential = filing_key(kind, identity.parts), identity.credential
        places, found = set(identity.rules.key_places), []
        for other in sorted({key, *self._filed.get(key, ())}):
            filed = archive.filed_under(other, identity.rules.ignored)
            if repeats := filed.by_request.get(frozenset(identity.name)):
                if turn and not places:
                    found += repeats.for_turn(turn, credential)
                else:
                    found += [one for one in repeats.recordings if places <= set(one.keys or ())]
        return [(one, one.credential == credential) for one in found]

    def _other_readings(self, identity: Identity, offline: bool) -> Iterator[Identity]:
        """Yield it as one would have seen it who knew other secrets, or ignored nothing."""
        if identity.rules.ignored:
            yield identity  # again, now that the index has what ignoring makes equal
            yield identity.under(ignored=())
        if identity.keys and identity.rules.known:
            yield identity.under(known=())
        for places in sorted(self._layouts.get(identity.host, ())):
            other = identity.under(key_places=places)
            in_path = (key for place, key in other.keys if place.startswith("path:"))
            # Online, a real word in a key's place in the path is another request.
            if offline or all(PLACEHOLDER.fullmatch(x) or looks_like_secret(x) for x in in_path):
                yield other

    def _earlier_fetches(
        self, archive: Archive, request: UrlRequest
    ) -> Iterator[tuple[Recording, bool]]:
        url, known = request.text, request.rules.known
        earlier = EarlierFetch(url, *request.message, known)
        readings = [earlier, EarlierFetch(url, *request.message)] if known else [earlier]
        for one in [*readings, earlier.keyless()] if earlier.key_places else readings:
            for found in _without_identity(archive, "fetch", one.subject):
                options = {
                    name: found.request[name] for name in API_OPTIONS if name in found.request
                }
                # The test of `keys` spares the slow fingerprint where they cannot be equal.
                is_alike = options == one.options and bool(found.keys) == bool(one.key_places)
                # What 0.4.0 took for a key, such as a cookie, may count for a plain recording.
                may_serve = found.is_earlier or one in readings
                if is_alike and may_serve and found.credential == one.credential:
                    yield found, one in readings
        subject = mask_as_format_1(url)
        for found in () if request.is_api_call else _without_identity(archive, "fetch", subject):
            if found.format == 1 and found.credential == (
                None if subject == url else fingerprint(url, subject)
            ):
                yield found, True
        for places in sorted(self._layouts.get(request.host, ())):
            digest = earlier.keyless(places).digest
            for key in sorted(self._filed.get(digest, ())):
                for found in archive.filed_under(key).without_identity:
                    if _earlier_keys(found) == (places, digest):
                        yield found, False


def captured_subjects(request: Request, rules: Rules) -> set[str]:
    """Return the addresses under which a request is captured now, and was by 0.4.0."""
    return {
        Identity(request, rules, is_captured=True).parts["url"],
        EarlierCapture(request, rules).url,
    }


def _without_identity(archive: Archive, kind: str, subject: str) -> list[Recording]:
    return archive.filed_under(subject_key(kind, subject)).without_identity


def _as_shown(archive: Archive, request: UrlRequest) -> Found:
    """The masked address, as a table shows it, serves while it can mean only one thing."""
    if not (request.identity and has_masked_secret(request.text)):
        return []
    keys = {subject_key("fetch", request.text), filing_key("fetch", request.identity.parts)}
    found = [
        one
        for key in sorted(keys)
        for one in archive.about(key)
        if one.subject == request.text
        and all(one.request.get(name) == request.options.get(name) for name in API_OPTIONS)
    ]
    meanings = {(one.credential, str(one.identity)) for one in found}
    return [(one, True) for one in found] if len(meanings) == 1 else []


def _earlier_keys(recording: Recording) -> tuple[Places, str | None]:
    """Return where an earlier release's fetch had its keys, and its digest without them."""
    if recording.kind == "fetch" and recording.keyless:
        return tuple(recording.keys or ()), recording.keyless
    if recording.kind == "fetch" and recording.credential and recording.format == 1:
        # 0.3.0 did not say where its keys stood, but their names do, unless one is ambiguous.
        earlier = EarlierFetch(recording.subject.replace(" ", "%20"), {}, None)
        if earlier.key_places and MASK not in earlier.keyless().subject:
            return tuple(earlier.key_places), earlier.keyless().digest
    return (), None


def _earlier_captures(archive: Archive, identity: Identity, offline: bool) -> Found:
    earlier = EarlierCapture(identity.request, identity.rules)
    for url in earlier.addresses(any_segment=offline):
        found = [
            (one, one.credential == earlier.credential)
            for one in _without_identity(archive, "capture", url)
            if one.is_earlier
            and {**one.request, "repeat": 1} == earlier.options | {"url": url, "repeat": 1}
            and (one.credential or url == earlier.url)
        ]
        if found:
            return found
    return []
