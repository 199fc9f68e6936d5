"""Choosing the recordings that a paper needs, and no others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from webmagic.archives.runs.recorded_run import FoundRun
from webmagic.archives.verify.check_pins import PinCheck
from webmagic.broker.uses import Use
from webmagic.citations.cited_links import follow_citations
from webmagic.citations.manuscripts.cited_hashes import CitedHash
from webmagic.citations.manuscripts.find_archives import standing_for
from webmagic.citations.manuscripts.given_paths import Sources
from webmagic.errors import Code, WebError, warn
from webmagic.request.operations import READING
from webmagic.storage.archive import Archive
from webmagic.storage.pins import PINNING
from webmagic.storage.recording import Recording, pin_of
from webmagic.text import count
from webmagic.text.hashes import starting_with


def needed_by(
    sources: Sources,
    runs: Mapping[Path, FoundRun],
    archive: Archive,
    recordings: Sequence[Recording],
) -> list[Recording]:
    """Return what the documents and their runs used and cite. Raises if a used one is gone."""
    addresses = follow_citations(sources, sources.resolver([archive]))
    if unread := [one.url for one in addresses if one.status == "unread"]:
        number = count(len(unread), "cited address", "cited addresses")
        lacks = f"The archive has no page for {number}, such as {unread[0]}"
        warn(f"{lacks}. `webmagic verify --links` lists them.")
    pins, chosen, citations = PinCheck(archive), {}, sources.citations
    for use, place in _uses_of(sources, runs, archive):
        if not use.recording:
            citations.append(CitedHash(use.hash, place))
        elif recording := pins.recording_of(use):
            chosen[recording.name] = recording
        else:
            cause = f"{place} used {archive.where(use.recording)}, which is missing."
            raise WebError(Code.NOT_RECORDED, cause, "`webmagic verify` lists each one.")
    # Another request may have had the same answer, and need not be given away with it.
    taken = {digest for one in chosen.values() for digest in one.hashes}
    elsewhere = {use.hash for document in sources.documents.values() for use, _ in document.uses}
    cited = _resolved(citations, recordings, taken, elsewhere) - taken
    chosen |= {one.name: one for one in recordings if one.hash in cited}
    chosen |= {one.name: one for one in _pins_beside(list(chosen.values()), recordings)}
    # A script or a manuscript names only the page, and its tables must not change either.
    pages = {digest for one in chosen.values() for digest in one.hashes}
    chosen |= {x.name: x for x in recordings if x.operation is READING and x.subject in pages}
    return list(chosen.values())


def _uses_of(
    sources: Sources, runs: Mapping[Path, FoundRun], archive: Archive
) -> Iterator[tuple[Use, str]]:
    for document in sources.documents.values():
        ours = standing_for(document, [archive])
        for use, place in document.uses:
            if use.archive and use.recording and ours[use.archive]:
                yield use, place
    for path, found in runs.items():
        yield from ((use, f"the recorded run of {path}") for use in found.run.uses(archive))


def _resolved(
    citations: Iterable[CitedHash],
    recordings: Sequence[Recording],
    taken: set[str],
    listed: set[str],
) -> set[str]:
    """Return the snapshots that carry what is cited. What is `listed` has had its own check."""
    known = sorted({digest for one in recordings for digest in one.hashes})
    cited, absent = set(), []
    for citation in citations:
        matches = starting_with(citation.typed, known)
        if len(matches) == 1:
            cited.add(matches[0])
        elif not (citation.printed or citation.typed in listed):
            absent.append(citation)
    if absent:
        number = count(len({one.typed for one in absent}), "cited hash", "cited hashes")
        first = f"{absent[0].typed} in {absent[0].place}"
        warn(f"The archive lacks {number}, such as {first}. `webmagic verify` lists them.")
    # A cited body needs one recording to carry it, and other requests may have had the same bytes.
    carried = taken | {body for one in recordings if one.hash in cited for body in one.bodies}
    for one in sorted(recordings, key=lambda one: one.recorded_at):
        if not cited.isdisjoint(set(one.bodies) - carried):
            cited.add(one.hash)
            carried.update(one.bodies)
    return cited


def _pins_beside(chosen: list[Recording], recordings: Sequence[Recording]) -> Iterator[Recording]:
    """Yield the pin that each refresh had at the time, or a plain call would be handed that."""
    subjects: defaultdict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        subjects[recording.subject_key].append(recording)
    pinned = {one.key for one in chosen if one.role in PINNING}
    for refresh in chosen:
        if refresh.role == "refresh" and refresh.key not in pinned:
            about = subjects[refresh.beside or refresh.subject_key]
            earlier = [
                one for one in about if one.role in PINNING and one.version < refresh.version
            ]
            if pin := pin_of([one for one in earlier if one.key == refresh.key] or earlier):
                yield pin
