"""The pipeline's steps for a request that another library sends: archive, then store and audit.

The library sends it on its own thread and reads the reply at its own pace, so the steps before
and after are two calls.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from webmagic.broker import notebook_state
from webmagic.broker.replay import Replay
from webmagic.broker.runtime.context import Context, Mode
from webmagic.broker.runtime.job import Job, Report
from webmagic.errors import WebError
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.snapshot_codec import store_snapshot


class Relay:
    """One such request, from when a hook sees it until it is replayed or recorded."""

    def __init__(self, context: Context, archive: Archive, request: UserRequest) -> None:
        self._context = context
        mode = Mode(refresh=notebook_state.refresh)
        self._report = Report([request], archive, mode)
        self._replay = Replay(context.home, archive, mode, offline=context.offline)
        self.job = self._report.jobs[0]
        self._repins = False  # its pin can no longer serve, and is to give way

    def replay(self, serve: Callable[[Job], bool]) -> None:
        """Answer the job from the archive, unless `serve` declines the answer or raises."""
        job = self.job
        with self._ending():
            self._replay.replay(job)
            job.done = bool(job.snapshot) and serve(job)
            if job.snapshot and not job.done:
                self._repins = True
                job.snapshot, job.recording, job.attempts = None, None, []
                job.other_key = job.earlier_identity = False

    def record(self, snapshot: Snapshot) -> None:
        """Store and record a reply whose body is in the store, and which its client already has."""
        job, objects = self.job, self._context.store.objects
        with self._ending():
            snapshot.invocation = job.invocation
            job.answer(store_snapshot(objects, snapshot), "live")
            self._replay.record(job, objects, repin=self._repins)
            job.done = True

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
