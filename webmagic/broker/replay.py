"""The archive's step in the pipeline: replay what it has, and record what it lacks."""

from __future__ import annotations

import re

from webmagic.broker import stored_secrets
from webmagic.broker.recording_matcher import Matcher, RecordingMatch
from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import Job
from webmagic.errors import Code, WebError, warn
from webmagic.request.identity_differences import differences
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.objects import Objects
from webmagic.storage.pins import check_pin, lost_pin
from webmagic.storage.recording import (
    Recording,
    filing_key,
    latest_of,
    offline_choice,
    pin_of,
    subject_key,
)
from webmagic.text import count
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

    def replay(self, job: Job) -> None:
        """Answer the job if the archive can. Offline, it must."""
        match = self._matcher.match(job)
        versions = match.versions
        if self._offline:
            chosen = offline_choice(versions, latest=self._mode.wants_latest)
            if chosen is None:
                raise self._not_recorded(job.request, match)
        elif self._mode.refresh or (chosen := match.replaying_online) is None:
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
        if self.recording and not (match.was_retried or self._mode.accepts(snapshot)):
            job.recording = None  # a placeholder was pinned, and the real answer may be there now
            return
        self._answer(job, match, chosen, snapshot)

    def record(self, job: Job, source: Objects, *, repin: bool = False) -> None:
        if not (self.recording and job.snapshot):
            return None
        request, mode, archive = job.request, self._mode, self.archive
        kind, identity = request.operation.name, request.identity
        key = filing_key(kind, identity.parts) if identity else subject_key(kind, request.redacted)
        with archive.locked(key):
            match = self._matcher.match(job)
            versions = match.versions
            pin = pin_of(versions)
            pinned = archive.snapshot(pin) if pin and not archive.withholds(pin) else None
            repin = repin or mode.repin or bool(pinned and not mode.accepts(pinned))
            # Another kernel pinned it meanwhile, and its answer is the one that will replay.
            if pin and pinned and not (mode.refresh or repin):
                if not (identity and identity.is_captured) or pinned.has_same_content(job.snapshot):
                    return self._answer(job, match, pin, pinned)
                job.raced = True  # its client already has the other answer
            transient = not mode.accepts(job.snapshot)
            new = (transient and self._reuse_failure(job, match)) or archive.record(
                request, job.snapshot, source, versions, repin=repin, transient=transient
            )
            self._matcher.note_recorded(new)
        job.recording = new
        job.pin_kept = pin_of([*versions, new]) not in (new, None)
        return stored_secrets.note_answer(archive, new)

    def _answer(
        self, job: Job, match: RecordingMatch, chosen: Recording, snapshot: Snapshot
    ) -> None:
        job.answer(snapshot, "replayed")
        job.recording, job.other_key = chosen, chosen in match.with_other_key
        job.earlier_identity = chosen.is_earlier
        stored_secrets.note_answer(self.archive, chosen)

    def _reuse_failure(self, job: Job, match: RecordingMatch) -> Recording | None:
        """Answer with a recording that failed in the same way, so that none piles up."""
        failures = [x for x in match.versions if x.is_failure and x not in match.with_other_key]
        for last in filter(None, [offline_choice(failures), latest_of(failures)]):
            if job.snapshot and not self.archive.withholds(last):
                earlier = self.archive.snapshot(last)
                if _manner_of(earlier) == _manner_of(job.snapshot):
                    job.snapshot = earlier  # so that the table's hash is one that the archive has
                    return last
        return None

    def _not_recorded(self, request: UserRequest, match: RecordingMatch) -> WebError:
        name, wanted = self.archive.name, request.description
        if match.rival_keys > 1:
            cause = f"{name} is offline, and has `{wanted}` under {match.rival_keys} other keys."
            return WebError(Code.NOT_RECORDED, cause, "They may differ, so give one of those keys.")
        nearest, difference = self._nearest(request)
        listed = "; ".join(f"`{text}`" for text in list(dict.fromkeys(nearest))[:3])
        return WebError(
            Code.NOT_RECORDED,
            f"{name} is offline and has no {request.operation.name} for `{wanted}`. "
            + (f"Nearest: {listed}.{difference}" if listed else ""),
            f"Nothing was sent. To record it, open its folder without {spell('offline', True)}.",
        )

    def _nearest(self, request: UserRequest) -> tuple[list[str], str]:
        """Describe the recordings that are most like it, and say how the first differs."""
        from difflib import get_close_matches

        others = [one for one in self.archive.recordings() if one.operation is request.operation]
        alike = [one.description for one in others if one.subject == request.redacted]
        difference = ""
        if identity := request.identity:
            compared = (
                (differences(identity.parts, x.asks), x) for x in others if not x.is_earlier
            )
            near = [(names, one) for names, one in compared if "address" not in names]
            if near:
                names, one = min(near, key=lambda pair: (len(pair[0]), -pair[1].turn))
                alike.insert(0, one.description)
                difference = _how_it_differs(names, one.turn, request.repeat)
        texts = {one.description for one in others} if not alike else ()
        return alike or get_close_matches(request.description, texts, cutoff=0.3), difference


def _how_it_differs(names: list[str], recorded_turn: int, turn: int) -> str:
    if not names:
        times = count(recorded_turn, "time")
        return f" It was made only {times} in a cell." if recorded_turn < turn else ""
    kind, _, name = names[0].partition(" ")
    advice = f" If that {kind} changes with each run, add {spell('ignore', name)}." if name else ""
    return f" The first differs in {', '.join(f'the {one}' for one in names[:5])}.{advice}"


def _manner_of(failure: Snapshot) -> tuple[object, ...]:
    """Say how a request failed, less the times and ids that differ on every try."""
    said = f"{failure.error and failure.error.cause} {failure.notice}"
    words = [word for word in said.split() if not re.search(r"\d", word)]
    status = getattr(failure, "http_status", None)
    # What accepts a job for later says which job, and an empty reply may start a session.
    headers = getattr(failure, "headers", None) or {}
    given = failure.body_hash, headers.get("location"), headers.get("set-cookie")
    is_accepted = failure.outcome == "ok" and (status == 202 or failure.kind == "capture")
    code = failure.error and failure.error.code
    provider = None if failure.kind == "capture" else failure.provider
    return provider, failure.outcome, status, code, words, is_accepted and given
