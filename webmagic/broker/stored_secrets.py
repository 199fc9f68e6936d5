"""Noticing that a value which is already stored is a secret."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator

from webmagic.broker.compressed_file import file_holds_secret
from webmagic.errors import WebError
from webmagic.net.content_decoding import decoded_so_far
from webmagic.request.dummies import LARGEST_SIGN_IN_BYTES
from webmagic.request.identity import Identity
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.request.redactor import Redactor
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording
from webmagic.text.credentials import is_searchable, looks_like_secret
from webmagic.text.hashes import chunks_of

# A token is used soon after it comes, so only the latest answers are searched for it.
_latest: deque[tuple[str, Recording]] = deque(maxlen=100)  # each with its archive's location
_searched: set[tuple[str, str]] = set()


def note_answer(archive: Archive, recording: Recording) -> None:
    _latest.append((archive.location, recording))


def exposures(archive: Archive, identity: Identity) -> Iterator[str]:
    """Flag each recording that holds a credential which is now being sent, and say so."""
    new = {
        token
        for place, key in identity.keys
        if is_searchable(token := key.rpartition(" ")[2])
        and (place == "header:authorization" or looks_like_secret(token))
        and (archive.location, token) not in _searched
    }
    _searched.update((archive.location, token) for token in new)
    latest = {one.hash: one for at, one in list(_latest) if new and at == archive.location}
    for digest, recording in latest.items():
        try:
            if not (archive.writable and _is_small(archive, recording)):
                continue
            if holds(archive, recording, Redactor(new)):
                archive.flag_secret(digest)
                yield (
                    f"A credential sent to {identity.host} came in the reply {digest[:19]}, which "
                    f"is stored as it came. Forget that before you share {archive.name}."
                )
        except WebError:
            continue  # it has been forgotten, or is damaged, which `verify` reports


def holds(archive: Archive, recording: Recording, redactor: Redactor) -> bool:
    redactor.clean(recording.encode())
    for digest in set(recording.hashes) - set(recording.withheld):
        with archive.objects.open(digest) as file:
            if file_holds_secret(file, redactor):
                return True
    is_captured = recording.kind == "capture" and recording.hash not in recording.withheld
    return redactor.is_in(content_of(archive, recording) if is_captured else ())


def content_of(archive: Archive, recording: Recording) -> Iterator[bytes]:
    """Yield its body, less any Content-Encoding that a capture still has."""
    snapshot = archive.snapshot(recording)
    headers = snapshot.headers if isinstance(snapshot, CaptureSnapshot) else {}
    with archive.objects.open(snapshot.bodies[0]) as file:
        yield from decoded_so_far(chunks_of(file), headers.get("content-encoding", ""))


def _is_small(archive: Archive, recording: Recording) -> bool:
    paths = (archive.objects.where(one) for one in recording.bodies)
    return all(os.path.isfile(x) and os.path.getsize(x) <= LARGEST_SIGN_IN_BYTES for x in paths)
