"""The pipeline's steps for a request that another library sends: archive, then store and audit.

The library sends it on its own thread and reads the reply at its own pace, so the steps before
and after are two calls.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from webmagic.broker import notebook_state
from webmagic.broker.recording_matcher import RecordingMatch
from webmagic.broker.replay import Replay
from webmagic.broker.runtime.context import Context, Mode
from webmagic.broker.runtime.job import Job, Report
from webmagic.errors import WebError
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording, latest_of, pin_of, subject_key
from webmagic.storage.snapshot_codec import store_snapshot


class Relay:
    """One such request, which is matched exactly: its caller has chosen among keys and repeats."""

    def __init__(
        self, context: Context, archive: Archive, request: UserRequest, mode: Mode
    ) -> None:
        self._context = context
        self._archive = archive
        self._mode = mode
        self._report = Report([request], archive, mode)
        self.job = self._report.jobs[0]

    def replay(
        self, versions: list[Recording], serve: Callable[[Job], bool], *, as_offline: bool
    ) -> None:
        """Answer the job from these versions, unless `serve` declines the answer or raises."""
        job, home = self.job, self._context.home
        with self._ending():
            replay = Replay(home, self._archive, self._mode, offline=as_offline)
            replay.replay(job, RecordingMatch(versions, []))
            job.done = bool(job.snapshot) and serve(job)

    def record(self, snapshot: Snapshot) -> None:
        """Store and record a reply whose body is in the store, and which its client already has."""
        job, archive, objects = self.job, self._archive, self._context.store.objects
        request = job.request
        with self._ending():
            snapshot.invocation = job.invocation
            job.answer(snapshot := store_snapshot(objects, snapshot), "live")
            key = subject_key(request.operation.name, request.redacted)
            with archive.locked(key):
                asked, credential = request.as_recorded(), request.credential()
                versions = [
                    one
                    for one in archive.about(key)
                    if one.credential == credential and one.request == asked
                ]
                if not self._reuse(versions, snapshot):
                    repin = self._mode.repin
                    new = archive.record(request, snapshot, objects, versions, repin=repin)
                    job.recording = new
                    job.pin_kept = pin_of([*versions, new]) not in (new, None)
            job.done = True

    def _reuse(self, versions: list[Recording], snapshot: Snapshot) -> bool:
        """Let an equal recording stand for it: a sign-in's, a racing kernel's or a failure's."""
        earlier = pin_of(versions) or latest_of(versions)
        if self._mode.refresh or not earlier or self._archive.withholds(earlier):
            return False
        recorded = self._archive.snapshot(earlier)
        if is_equal := recorded.outcome == snapshot.outcome and recorded.has_same_content(snapshot):
            self.job.snapshot, self.job.recording = recorded, earlier
        return is_equal

    @contextlib.contextmanager
    def _ending(self) -> Iterator[None]:
        job = self.job
        try:
            yield
        except WebError as error:
            job.error = error
            raise
        finally:
            if job.done or job.error:
                self._report.finished = True
                if notebook_state.note_answers:
                    notebook_state.note_answers(self._report)
                self._context.audit([job.entry()])
