"""validate → archive → permission → cache → providers in turn → store → audit → frame

Validation is the operation's, and the frame is the caller's to build. The steps between are here.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from webmagic.broker import notebook_state, stored_secrets, uses
from webmagic.broker.handlers import handler_for
from webmagic.broker.replay import Replay
from webmagic.broker.runtime.context import Context, Mode, offline_by_environment
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job, Report
from webmagic.broker.sending.blame import wrap_bugs
from webmagic.errors import Code, Interrupted, WebError
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import timestamp
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import syncing_folders_once
from webmagic.text.option_names import spell

_PERSONAL = (Code.ABORTED, Code.PERMISSION_DENIED)


def run(
    home: Home,
    requests: list[UserRequest],
    mode: Mode,
    archive: Archive | None = None,
    *,
    offline: bool = False,
) -> Report:
    """Answer a batch of one operation. Each job ends with a snapshot, an error, or both."""
    if mode.repin or notebook_state.refresh:
        mode = mode._replace(refresh=True)
    offline = offline or offline_by_environment()
    if mode.repin and not (archive and (archive.writable or offline)):
        cause = f"{spell('repin')} moves an archive's pin, and no archive is open for recording."
        raise WebError(Code.INVALID_INPUT, cause, "Open a folder first: %web_archive evidence")
    rules = home.rules(archive)
    requests = [request.under(rules) for request in requests]
    if archive:
        archive.rescan()
    replay = Replay(home, archive, mode, offline=offline) if archive else None
    report = Report(requests, archive, mode)
    if requests:
        recording = bool(replay and replay.recording)
        with Context(home, mode, offline=offline, recording=recording) as context:
            _Batch(context, report, replay).run()
    return report


class _Batch:
    def __init__(self, context: Context, report: Report, replay: Replay | None) -> None:
        self.context = context
        self.report = report
        self.replay = replay
        self.handler = handler_for(report.operation, context)
        self.changed = (notebook_state.watch and notebook_state.watch(report)) or (lambda: None)

    def run(self) -> None:
        jobs = self.report.jobs
        try:
            if unfinished := self._answer_locally(jobs):
                self.changed()
                self.context.store.check_writable()
                self.handler.expect([x.request for x in unfinished if not (x.snapshot or x.error)])
                with syncing_folders_once(self.context.store.root):  # before any hash is shown
                    self.context.pool.run(
                        unfinished, self._finish, lambda job: job.request.host, self.changed
                    )
                self.context.store.audit.sync()
        except KeyboardInterrupt:
            kept = sum(job.done and not job.error for job in jobs)
            advice = "Run it again to resume."
            if self.report.mode.refresh:
                advice = "A refresh does not resume: running it again asks for every one."
            stored = f"{kept:,} of {len(jobs):,} stored"
            raise Interrupted(f"Interrupted, with {stored}. {advice}") from None
        finally:
            self.report.finished = True
            if notebook_state.note_answers:
                notebook_state.note_answers(self.report)
            self.changed()

    def _answer_locally(self, jobs: list[Job]) -> list[Job]:
        """Take the steps that send nothing, and return the jobs that have work left."""
        try:
            waiting = self._from_archive(jobs) if self.replay else jobs
            if waiting and self.report.operation.sends:
                self._from_cache(waiting)
        finally:
            now = timestamp()
            self.context.audit([job.entry(now) for job in jobs if job.done])
        return [job for job in jobs if not job.done]

    def _from_archive(self, jobs: list[Job]) -> list[Job]:
        assert self.replay
        online, archive = not self.context.offline, self.replay.archive
        for job in jobs:
            with self._failing(job):
                self.replay.replay(job)
            if job.snapshot:
                job.done = True
                job.drifted = online and self.handler.has_drifted(job.request, job.snapshot)
                if online:
                    self.handler.note_replayed(job.request, job.snapshot, archive.objects)
            elif job.request.identity:
                for message in stored_secrets.exposures(archive, job.request.identity):
                    self.context.warn(message)
        return [job for job in jobs if not job.done]

    def _from_cache(self, jobs: list[Job]) -> None:
        context, handler = self.context, self.handler
        for request in {job.request.variant: job.request for job in jobs}.values():
            handler.prepare(request)
        subjects = {}
        for job in jobs:
            try:
                subjects[job] = handler.permission_for(job.request)
            except WebError as error:
                job.error = error
        context.permissions.ask_about(
            subjects.values(), lambda: handler.describe([job.request for job in subjects])
        )
        for job, subject in subjects.items():
            try:
                context.permissions.require(subject)
                handler.from_cache(job)
            except WebError as error:
                job.error = error
            job.done = bool(job.snapshot) and not context.recording
        if missed := next((job for job in subjects if not (job.snapshot or job.error)), None):
            with self._failing(missed):
                context.check_may_send(
                    f"Offline, with no archive or cache entry for `{missed.request.description}`.",
                    "Open an archive with %web_archive, or unset WEBMAGIC_OFFLINE.",
                )
        if load_error := context.settings.load_error:
            context.warn(f"{load_error} Until then, only cached results are served.")

    def _finish(self, job: Job) -> None:
        """Take the remaining steps for one job, on a worker thread."""
        context = self.context
        with self._failing(job):
            if job.error:
                self._keep_failure(job, job.error)
            elif not job.snapshot:
                key = (job.request.key, context.mode, context.recording, id(context.settings))
                context.home.single_flight.share(
                    key, job, context.stop, self._ask_providers, _follow
                )
            if self.replay:
                self.replay.record(job, context.store.objects)
        job.done = True
        self.context.audit([job.entry()])

    def _ask_providers(self, job: Job) -> None:
        try:
            with wrap_bugs():
                # Another thread or kernel may have got the answer while this job was queued.
                self.handler.from_cache(job)
                if not job.snapshot:
                    self.handler.from_providers(job)
        except WebError as error:
            if error.code in STOPS_THE_BATCH:
                raise
            self._keep_failure(job, error)

    def _keep_failure(self, job: Job, error: WebError) -> None:
        job.answer(self.handler.store(job, None, self.handler.failure(job, error)), "live")

    @contextlib.contextmanager
    def _failing(self, job: Job) -> Iterator[None]:
        """Audit an error that stops the whole batch."""
        try:
            yield
        except WebError as error:
            job.error, error.attempts = error, list(job.attempts)
            uses.note_fault(f"{error.code}: {error}")
            self.context.audit([job.entry()])
            raise


def _follow(job: Job, leader: Job) -> bool:
    # Someone else's interrupt or refusal at a prompt is no answer to this request.
    if not leader.snapshot or (leader.error and leader.error.code in _PERSONAL):
        return False
    job.attempts += leader.failures if leader.error else []
    job.answer(leader.snapshot, "live" if leader.error else "cached")
    return True
