"""Choosing the recordings that a paper needs, and no others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from webmagic.archives.documents.cited_hashes import Citation
from webmagic.archives.documents.scan_code import subjects_in_magics, subjects_in_python
from webmagic.archives.documents.sources import Sources
from webmagic.errors import warn
from webmagic.storage.objects import starting_with
from webmagic.storage.recording import (
    Recording,
    by_request,
    latest_of,
    pin_of,
    with_original_bytes,
)
from webmagic.text import count

_PINNING = ("first", "repin")


def needed_by(sources: Sources, recordings: Sequence[Recording]) -> list[Recording]:
    """Return what the documents cite, with what it takes to replay them as they were saved."""
    cited = _resolved(sources.citations, recordings)
    named: set[str] = set()
    refreshed: set[str] = set()
    for document in sources.documents.values():
        # A magic that has run lists its exact hashes, and its text would only add other options.
        for find, cells in (
            (subjects_in_python, document.code),
            (subjects_in_magics, document.unrecorded_code),
        ):
            found = {key for cell in cells for key in find(cell)}
            named |= found
            if any("refresh" in cell or "repin" in cell for cell in cells):
                refreshed |= found
    subjects: defaultdict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        subjects[recording.subject_key].append(recording)
    chosen = {
        one.name: one
        for key, about in subjects.items()
        for one in _of_one_subject(about, cited, named=key in named, refreshed=key in refreshed)
    }
    return list(chosen.values())


def _resolved(citations: Iterable[Citation], recordings: Sequence[Recording]) -> set[str]:
    known = sorted({digest for one in recordings for digest in one.hashes})
    cited, absent = set(), []
    for citation in citations:
        matches = starting_with(citation.typed, known)
        if len(matches) == 1:
            cited.add(matches[0])
        else:
            absent.append(citation)
    if absent:
        number = count(len({one.typed for one in absent}), "cited hash", "cited hashes")
        first = f"{absent[0].typed} in {absent[0].place}"
        warn(f"The archive lacks {number}, such as {first}. `webmagic verify` lists them.")
    # A cited body needs one recording to carry it, and other requests may have had the same bytes.
    carried = {body for one in recordings if one.hash in cited for body in one.bodies}
    for one in sorted(recordings, key=lambda one: one.recorded_at):
        if not cited.isdisjoint(set(one.bodies) - carried):
            cited.add(one.hash)
            carried.update(one.bodies)
    return cited


def _of_one_subject(
    about: Sequence[Recording], cited: set[str], *, named: bool, refreshed: bool
) -> list[Recording]:
    shown = [one for one in about if one.hash in cited]
    # What was recorded after the notebook was saved must not change what it replays.
    newest = max((one.version for one in shown), default=0)
    pinned = {one.key for one in shown if one.role in _PINNING}
    chosen: list[Recording | None] = [*shown]
    for versions in by_request(about):
        seen = [one for one in versions if one.hash in cited]
        if seen and versions[0].key not in pinned:
            chosen.append(pin_of([one for one in versions if one.version <= newest]))
        elif named and not seen:
            chosen.append(pin_of(versions) or latest_of(versions))
        if refreshed and all(one.role == "first" for one in seen):
            chosen.append(latest_of(versions))
    # `open` may have read an earlier recording of the URL, and must not be handed another.
    original = pin_of([one for one in with_original_bytes(about) if one.version <= newest])
    if original and original.key not in pinned and with_original_bytes(shown):
        chosen.append(original)
    return [one for one in chosen if one]
