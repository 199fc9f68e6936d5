"""Noticing that a value which is already stored is a secret."""

from __future__ import annotations

import os
from collections import defaultdict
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

# Few programs have more credentials than this. One that has uses each soon after it comes.
_THOROUGH_SEARCHES = 10
_LATEST_ANSWERS = 100

# Both are by the archive's location.
_answers: defaultdict[str, dict[str, Recording]] = defaultdict(dict)  # of this process, by hash
_searched: defaultdict[str, set[str]] = defaultdict(set)


def note_answer(archive: Archive, recording: Recording) -> None:
    if archive.writable:
        _answers[archive.location][recording.hash] = recording


def exposures(archive: Archive, identity: Identity) -> Iterator[str]:
    """Flag each recording that holds a credential which is now being sent, and say so."""
    searched = _searched[archive.location]
    new = set(_tokens_of(identity)) - searched
    if not (new and archive.writable):
        return
    answers = list(_answers[archive.location].items())
    is_thorough = len(searched) < _THOROUGH_SEARCHES
    searched |= new
    for digest, recording in answers if is_thorough else answers[-_LATEST_ANSWERS:]:
        try:
            if _is_small(archive, recording) and holds(archive, recording, Redactor(new)):
                archive.flag_secret(digest)
                yield (
                    f"A credential sent to {identity.host} came in the reply {digest[:19]}, which "
                    f"is stored as it came. Forget that before you share {archive.name}."
                )
        except WebError:
            continue  # it has been forgotten, or is damaged, which `verify` reports


def _tokens_of(identity: Identity) -> Iterator[str]:
    for place, key in identity.keys:
        token = key.rpartition(" ")[2]
        if place == "header:authorization" and is_searchable(token):
            yield token
        yield from filter(looks_like_secret, token.split(":"))  # as Basic credentials have two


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
