"""Whether each call that a notebook made would still replay the answer that it was given."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from webmagic.archives.verify.check_objects import Finding, brief, unusable
from webmagic.broker.uses import Use
from webmagic.errors import warn
from webmagic.request.url_request import API_OPTIONS
from webmagic.storage.archive import Archive
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion
from webmagic.storage.pins import conflict, lost_pin, rivals_of
from webmagic.storage.recording import Recording, by_request, offline_choice, with_original_bytes
from webmagic.storage.recording_index import key_in

_CHOOSE = "`webmagic pin HASH` chooses one"


class PinCheck:
    """One archive, for one check. With `only`, it is as if no other recording were in it."""

    def __init__(self, archive: Archive, only: Collection[str] | None = None) -> None:
        self.archive = archive
        self._only = only
        self._about = functools.cache(self._read_about)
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
            self._warn_of_namesakes(used)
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

    def _warn_of_namesakes(self, used: Recording) -> None:
        """No fault, since a reader who has the file replays it by its content."""
        if not (content := used.request.get("content")):
            return
        others = (one for one in self._about(used.subject_key) if not one.is_failure)
        if any(
            one.request["content"] != content
            and {**one.request, "content": content} == used.request
            for one in others
        ):
            warn(
                f"{self.archive.name} has different files called {used.subject}, so it replays "
                "only for a reader who has the file. `pack --for` leaves out those not used."
            )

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

    def _read_about(self, subject_key: str) -> list[Recording]:
        about = self.archive.about(subject_key)
        return [one for one in about if self._only is None or one.name in self._only]


def _call_of(recording: Recording, as_bytes: bool) -> object:
    if not as_bytes:
        return recording.key
    message = [recording.request.get(name) for name in API_OPTIONS]
    return str([message, recording.identity, recording.repeat]), recording.credential
