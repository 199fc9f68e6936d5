"""The archive's step in the pipeline: replay what it has, and record what it lacks."""

from __future__ import annotations

import re

from webmagic.broker.recording_matcher import Matcher, RecordingMatch
from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import Job
from webmagic.errors import Code, WebError, warn
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.objects import Objects
from webmagic.storage.pins import check_pin, lost_pin
from webmagic.storage.recording import Recording, latest_of, offline_choice, pin_of, subject_key
from webmagic.text.option_names import spell


class Replay:
    """An archive as one batch uses it: `replay` on the calling thread, `record` on workers."""

    def __init__(self, home: Home, archive: Archive, mode: Mode, *, offline: bool) -> None:
        self.archive = archive
        self.recording = archive.writable and not offline
        self._mode = mode
        self._offline = offline
        self._matcher = Matcher(home, archive, mode, offline=offline)
        self._warned = False

    def replay(self, job: Job, match: RecordingMatch | None = None) -> None:
        """Answer the job if the archive can. Offline, it must."""
        match = match or self._matcher.match(job.request)
        versions = match.versions
        if self._offline:
            chosen = offline_choice(versions, latest=self._mode.wants_latest)
            if chosen is None:
                raise self._not_recorded(job.request, match)
        elif self._mode.refresh or (chosen := pin_of(versions)) is None:
            return
        elif self.archive.withholds(chosen):
            if not self._warned:
                self._warned = True
                warn(f"{self.archive.name} withholds its pages, so these are today's, not its own.")
            return
        job.recording = chosen  # first, so that the cell lists even one that turns out damaged
        if not self._mode.wants_latest and (loss := lost_pin(self.archive, chosen)):
            raise loss
        check_pin(self.archive, chosen, versions, as_bytes=self._mode.need_body)
        snapshot = self.archive.snapshot(chosen)
        if self.recording and not self._mode.accepts(snapshot):
            job.recording = None  # a placeholder was pinned, and the real answer may be there now
            return
        job.answer(snapshot, "replayed")
        job.other_key = chosen in match.with_other_key

    def record(self, job: Job, source: Objects) -> None:
        if not (self.recording and job.snapshot):
            return
        request, mode = job.request, self._mode
        with self.archive.locked(subject_key(request.operation.name, request.redacted)):
            match = self._matcher.match(request)
            versions = match.versions
            pin = pin_of(versions)
            pinned = self.archive.snapshot(pin) if pin and not self.archive.withholds(pin) else None
            is_placeholder = bool(pinned and not mode.accepts(pinned))
            if pin and pinned and not (mode.refresh or is_placeholder):
                # Another kernel pinned it meanwhile, and its answer is the one that will replay.
                job.answer(pinned, "replayed")
                job.recording, job.other_key = pin, pin in match.with_other_key
                return
            transient = not mode.accepts(job.snapshot)
            new = (transient and self._reuse_failure(job, match)) or self.archive.record(
                request,
                job.snapshot,
                source,
                versions,
                repin=mode.repin or is_placeholder,
                transient=transient,
            )
        job.recording = new
        job.pin_kept = pin_of([*versions, new]) not in (new, None)

    def _reuse_failure(self, job: Job, match: RecordingMatch) -> Recording | None:
        """Answer with the last recording if it failed in the same way, so that none piles up."""
        last = latest_of([one for one in match.versions if one not in match.with_other_key])
        if not (job.snapshot and last and last.role == "failure") or self.archive.withholds(last):
            return None
        earlier = self.archive.snapshot(last)
        if _manner_of(earlier) != _manner_of(job.snapshot):
            return None
        job.snapshot = earlier  # so that the table's hash is one that the archive has
        return last

    def _about(self, request: UserRequest) -> list[Recording]:
        return self.archive.about(subject_key(request.operation.name, request.redacted))

    def _not_recorded(self, request: UserRequest, match: RecordingMatch) -> WebError:
        from difflib import get_close_matches

        wanted = request.description
        if match.rival_keys > 1:
            keys = f"{match.rival_keys} other keys"
            cause = f"{self.archive.name} is offline, and has `{wanted}` under {keys}."
            return WebError(Code.NOT_RECORDED, cause, "They may differ, so give one of those keys.")
        same_subject = [one.description for one in self._about(request)]
        others = {
            one.description
            for one in self.archive.recordings()
            if one.operation is request.operation
        }
        nearest = dict.fromkeys([*same_subject, *get_close_matches(wanted, others, cutoff=0.3)])
        listed = "; ".join(f"`{text}`" for text in list(nearest)[:3])
        return WebError(
            Code.NOT_RECORDED,
            f"{self.archive.name} is offline and has no {request.operation.name} for `{wanted}`. "
            + (f"Nearest: {listed}." if listed else ""),
            f"Nothing was sent. To record it, open its folder without {spell('offline', True)}.",
        )


def _manner_of(failure: Snapshot) -> tuple[object, ...]:
    """Say how a request failed, less the times and ids that differ on every try."""
    said = f"{failure.error and failure.error.cause} {failure.notice}"
    words = [word for word in said.split() if not re.search(r"\d", word)]
    status = getattr(failure, "http_status", None)
    return failure.provider, failure.outcome, status, failure.error and failure.error.code, words
