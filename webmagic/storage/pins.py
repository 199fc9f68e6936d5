"""When a request's pin cannot be trusted: a merge gave it a rival, or its file was lost."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from webmagic.errors import Code, WebError, warn
from webmagic.storage.archive import Archive
from webmagic.storage.damage import CorruptFile, corrupt
from webmagic.storage.recording import Recording

PINNING = ("first", "repin")


def is_pinned(versions: Iterable[Recording]) -> bool:
    return any(one.role in PINNING for one in versions)


def rivals_of(
    archive: Archive, chosen: Recording, versions: Sequence[Recording], *, as_bytes: bool = False
) -> list[Recording]:
    """Return the versions that were pinned in ignorance of `chosen`, and say something else.

    With `as_bytes`, as for `open`, any difference in the body counts.
    """
    candidates = [one for one in versions if _was_pinned_apart(chosen, one)]
    if not candidates or archive.withholds(chosen):
        return []
    ours = archive.snapshot(chosen)
    return [
        one
        for one in candidates
        if not archive.withholds(one)
        and (
            one.bodies != chosen.bodies
            if as_bytes and not ours.is_gone
            else not ours.has_same_content(archive.snapshot(one))
        )
    ]


def _was_pinned_apart(chosen: Recording, other: Recording) -> bool:
    if other.hash == chosen.hash or other.role != chosen.role:
        return False
    if chosen.role == "repin":
        return other.version == chosen.version
    # `open` chooses among several requests for one URL, which may each be first in their turn.
    return chosen.role == "first" and (other.key == chosen.key or other.version <= chosen.version)


def conflict(archive: Archive, chosen: Recording, rivals: Sequence[Recording]) -> WebError:
    listed = "; ".join(f"{one.hash[:19]} of {one.recorded_at[:10]}" for one in (chosen, *rivals))
    return WebError(
        Code.PIN_CONFLICT,
        f"{archive.name} has pins that differ for `{chosen.description}`: {listed}.",
        'Choose one with webmagic.pin("sha256:…"), or webmagic pin HASH --archive FOLDER.',
    )


def lost_pin(archive: Archive, chosen: Recording) -> CorruptFile | None:
    """A refresh is only ever recorded beside a pin, so one that stands alone shows a loss."""
    if chosen.role != "refresh":
        return None
    if is_pinned(archive.about(chosen.beside or chosen.subject_key)):
        return None
    return corrupt(
        archive.where(chosen.name),
        "is a refresh, and the pin that it was recorded beside is missing",
        f'Restore the pin\'s file, or accept this version: webmagic.pin("{chosen.hash[:19]}")',
    )


def check_pin(
    archive: Archive, chosen: Recording, versions: Sequence[Recording], *, as_bytes: bool = False
) -> None:
    """Raise unless `chosen` may replay. Nobody can choose within a zip, so that only warns."""
    if rivals := rivals_of(archive, chosen, versions, as_bytes=as_bytes):
        error = conflict(archive, chosen, rivals)
        if archive.is_folder:
            raise error
        warn(f"{error.cause} The first of these is replayed.")
