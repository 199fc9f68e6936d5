"""Whether each recording that a notebook used is still there, and still the pin."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from webmagic.archives.verify.check_objects import Finding, brief, unusable
from webmagic.broker.uses import Use
from webmagic.request.url_request import API_OPTIONS
from webmagic.storage.archive import Archive
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion
from webmagic.storage.pins import conflict, lost_pin, rivals_of
from webmagic.storage.recording import Recording, by_request, offline_choice, with_original_bytes
from webmagic.storage.recording_index import key_in

_CHOOSE = "`webmagic pin HASH` chooses one"


class PinCheck:
    """One archive, for one check."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._about = functools.cache(archive.about)
        self._calls = functools.cache(self._group_by_call)
        archive.rescan()

    def recording_of(self, use: Use) -> Recording | None:
        """Raises if a recording of the same query or URL cannot be read, as a replay would."""
        # Not by its whole name, whose check digits change when `pack` withholds its content.
        same = (one for one in self._about(key_in(use.recording)) if one.hash == use.hash)
        return next((one for one in same if f".v{one.version}-" in use.recording), None)

    def fault_of(self, use: Use) -> Finding | None:
        try:
            if (used := self.recording_of(use)) is None:
                return Finding("missing", f"{brief(self.archive.where(use.recording))} is missing")
            versions = self._versions(use, used)
            chosen = offline_choice(versions, latest=use.asked == "latest") or used
            if use.asked == "pin" and (loss := lost_pin(self.archive, chosen)):
                return Finding("missing", brief(loss.finding))
            if self.archive.is_folder and (
                rivals := rivals_of(self.archive, chosen, versions, as_bytes=use.as_bytes)
            ):
                return self._conflict(chosen, rivals)
        except (CorruptFile, NeedsNewerVersion) as error:
            return unusable(error)
        if chosen.hash == use.hash:
            return None
        now = f"{chosen.hash[:19]} of {chosen.recorded_at[:10]}"
        if used.is_failure:
            cause = f"that call failed when it was saved, and {self.archive.name} replays {now}"
            return Finding("moved", f"{cause} in its place. Run it again")
        fix = "Run it again" + ", or `pin` this one" * (use.asked == "pin")
        return Finding("moved", f"that call now replays {now} from {self.archive.name}. {fix}")

    def faults(self, recordings: Sequence[Recording]) -> Iterator[tuple[Recording, Finding]]:
        """Yield those whose request has a conflict or has lost its pin, whoever asks."""
        for versions in by_request(recordings):
            chosen = offline_choice(versions) or versions[0]
            try:
                if loss := lost_pin(self.archive, chosen):
                    yield chosen, Finding("missing", brief(loss.finding))
                elif rivals := rivals_of(self.archive, chosen, versions):
                    finding = self._conflict(chosen, rivals)
                    yield from ((one, finding) for one in (chosen, *rivals))
            except (CorruptFile, NeedsNewerVersion):
                continue  # which the check of that file reports

    def _versions(self, use: Use, used: Recording) -> list[Recording]:
        """Return those of the request that was recorded. `open` takes any direct one of them."""
        return self._calls(used.subject_key, use.as_bytes)[_call_of(used, use.as_bytes)] or [used]

    def _group_by_call(
        self, subject_key: str, as_bytes: bool
    ) -> defaultdict[object, list[Recording]]:
        about, calls = self._about(subject_key), defaultdict(list)
        for one in with_original_bytes(about) if as_bytes else about:
            calls[_call_of(one, as_bytes)].append(one)
        return calls

    def _conflict(self, chosen: Recording, rivals: Sequence[Recording]) -> Finding:
        return Finding("moved", f"{conflict(self.archive, chosen, rivals).cause} {_CHOOSE}")


def _call_of(recording: Recording, as_bytes: bool) -> object:
    if not as_bytes:
        return recording.key
    message = [recording.request.get(name) for name in API_OPTIONS]
    return str([message, recording.identity, recording.repeat]), recording.credential
