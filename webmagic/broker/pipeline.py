"""validate → archive → permission → cache → providers in turn → store → audit → frame

Validation is in `asks`, and the frame is the caller's to build. The steps between are here.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from webmagic import notebook_state
from webmagic.broker.operations.fetch.operation import FetchOperation
from webmagic.broker.operations.search.operation import SearchOperation
from webmagic.broker.replay import Replay, describe
from webmagic.broker.runtime.context import Context, Mode
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job, Report
from webmagic.errors import Code, Interrupted, WebError, warn
from webmagic.inputs.requests import UserRequest
from webmagic.model import canonical_json
from webmagic.storage.archive import Archive
from webmagic.storage.snapshot import timestamp


def offline_by_environment() -> bool:
    return os.environ.get("WEBMAGIC_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def run(
    home: Home,
    asks: list[UserRequest],
    mode: Mode,
    archive: Archive | None = None,
    *,
    offline: bool = False,
) -> Report:
    """Answer a batch of one kind. Each job ends with a snapshot, an error, or both."""
    if mode.repin or notebook_state.refresh:
        mode = mode._replace(refresh=True)
    offline = offline or offline_by_environment()
    if mode.repin and not (archive and (archive.writable or offline)):
        cause = "--repin moves an archive's pin, and no archive is open for recording."
        raise WebError(Code.INVALID_INPUT, cause, "Open a folder first: %web_archive evidence")
    replay = Replay(archive, mode, offline=offline) if archive else None
    context = Context(home, mode, recording=bool(replay and replay.recording))
    report = Report(asks, archive.name if archive else None, comparing=mode.comparing)
    if asks:
        _Batch(context, report, replay, offline).run()
    return report


class _Batch:
    def __init__(self, context: Context, report: Report, replay: Replay | None, offline: bool):
        self.context = context
        self.report = report
        self.replay = replay
        self.offline = offline
        searching = report.jobs[0].ask.kind == "search"
        self.route = SearchOperation(context) if searching else FetchOperation(context)
        self.changed = (notebook_state.watch and notebook_state.watch(report)) or (lambda: None)

    def run(self) -> None:
        jobs = self.report.jobs
        try:
            if unfinished := self._answer_locally(jobs):
                self.changed()
                self.context.store.check_writable()
                self.context.workers.run(
                    unfinished, self._finish, lambda job: job.ask.host, self.changed
                )
                self.context.store.audit.sync()
        except KeyboardInterrupt:
            kept = sum(job.done and not job.error for job in jobs)
            raise Interrupted(
                f"Interrupted, with {kept:,} of {len(jobs):,} stored. Run it again to resume."
            ) from None
        finally:
            self.report.finished = True
            self.changed()
            for message in list(self.context.warnings):
                warn(message)

    def _answer_locally(self, jobs: list[Job]) -> list[Job]:
        """Take the steps that send nothing, and return the jobs that have work left."""
        try:
            waiting = self._from_archive(jobs) if self.replay else jobs
            if waiting:
                self._from_cache(waiting)
        finally:
            now = timestamp()
            self.context.audit([job.entry(now) for job in jobs if job.done])
        return [job for job in jobs if not job.done]

    def _from_archive(self, jobs: list[Job]) -> list[Job]:
        assert self.replay
        for job in jobs:
            with self._failing(job):
                self.replay.replay(job)
            if job.snapshot:
                job.done = True
                job.drifted = not self.offline and self.route.has_drifted(job.ask, job.snapshot)
        return [job for job in jobs if not job.done]

    def _from_cache(self, jobs: list[Job]) -> None:
        context, route = self.context, self.route
        for ask in {job.ask.provider: job.ask for job in jobs}.values():
            route.prepare(ask)
        subjects = {}
        for job in jobs:
            try:
                subjects[job] = route.permission_for(job.ask)
            except WebError as error:
                job.error = error
        context.permissions.ask_about(subjects.values())
        for job, subject in subjects.items():
            try:
                context.permissions.require(subject)
                route.from_cache(job)
            except WebError as error:
                job.error = error
            job.done = bool(job.snapshot) and not context.recording
        if missed := next((job for job in subjects if not (job.snapshot or job.error)), None):
            with self._failing(missed):
                self._check_may_send(missed.ask)
        if damage := context.settings.load_error:
            context.warn(f"{damage} Until then, only cached results are served.")

    def _check_may_send(self, ask: UserRequest) -> None:
        if damage := self.context.settings.load_error:
            raise WebError(damage.code, damage.cause, damage.fix)
        if self.offline:
            raise WebError(
                Code.NOT_RECORDED,
                f"Offline, with no archive or cache entry for `{describe(ask.request)}`.",
                "Open an archive with %web_archive, or unset WEBMAGIC_OFFLINE.",
            )

    def _finish(self, job: Job) -> None:
        """Take the remaining steps for one job, on a worker thread."""
        context, ask = self.context, job.ask
        with self._failing(job):
            if job.error:
                self._keep_failure(job, job.error)
            elif not job.snapshot:
                key = (ask.text, canonical_json(ask.request), context.mode, context.recording)
                flight = (key, id(context.settings))
                context.home.single_flight.share(flight, job, context.stop, self._ask_providers)
            if self.replay:
                self.replay.record(job, context.store.objects)
        job.done = True
        self.context.audit([job.entry()])

    def _ask_providers(self, job: Job) -> None:
        try:
            # Another thread or kernel may have got the answer while this job was queued.
            self.route.from_cache(job)
            if not job.snapshot:
                self.route.from_providers(job)
        except WebError as error:
            if error.code in STOPS_THE_BATCH:
                raise
            self._keep_failure(job, error)

    def _keep_failure(self, job: Job, error: WebError) -> None:
        job.answer(self.route.store_failure(job, error), "live")

    @contextlib.contextmanager
    def _failing(self, job: Job) -> Iterator[None]:
        """Audit an error that stops the whole batch."""
        try:
            yield
        except WebError as error:
            job.error, error.attempts = error, list(job.attempts)
            self.context.audit([job.entry()])
            raise
