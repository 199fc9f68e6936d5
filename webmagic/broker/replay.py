"""The archive's step in the pipeline: replay what it has, and record what it lacks."""

from __future__ import annotations

from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.job import Job
from webmagic.errors import Code, WebError, warn
from webmagic.inputs.addresses import has_masked_secret
from webmagic.operations.base import UserRequest
from webmagic.spelling import spell
from webmagic.storage.archive import Archive
from webmagic.storage.objects import Objects
from webmagic.storage.pins import check_pin, lost_pin
from webmagic.storage.recording import (
    Recording,
    offline_choice,
    pin_of,
    subject_key,
    with_original_bytes,
)


class Replay:
    """An archive as one batch uses it: `replay` on the calling thread, `record` on workers."""

    def __init__(self, archive: Archive, mode: Mode, *, offline: bool) -> None:
        self.archive = archive
        self.recording = archive.writable and not offline
        self._mode = mode
        self._offline = offline
        self._credentials: dict[str, str | None] = {}
        self._warned = False
        archive.rescan()

    def replay(self, job: Job) -> None:
        """Answer the job if the archive can. Offline, it must."""
        versions = self._versions(job.request)
        if self._offline:
            chosen = offline_choice(versions, latest=self._mode.wants_latest)
            if chosen is None:
                raise self._not_recorded(job.request)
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
        job.answer(self.archive.snapshot(chosen), "replayed")

    def record(self, job: Job, source: Objects) -> None:
        if not (self.recording and job.snapshot):
            return
        request = job.request
        with self.archive.locked(subject_key(request.operation.name, request.redacted)):
            versions = self._versions(request)
            pin = None if self._mode.refresh else pin_of(versions)
            if pin and not self.archive.withholds(pin):
                # Another kernel pinned it meanwhile, and its answer is the one that will replay.
                job.answer(self.archive.snapshot(pin), "replayed")
                job.recording = pin
                return
            new = self.archive.record(
                request.as_recorded(),
                self._credential(request),
                job.snapshot,
                source,
                versions,
                repin=self._mode.repin,
            )
        job.recording = new
        job.pin_kept = pin_of([*versions, new]) not in (new, None)

    def _about(self, request: UserRequest) -> list[Recording]:
        return self.archive.about(subject_key(request.operation.name, request.redacted))

    def _versions(self, request: UserRequest) -> list[Recording]:
        found = self._about(request)
        if self._mode.need_body:
            versions = with_original_bytes(found)
        else:
            recorded = request.as_recorded()
            versions = [one for one in found if one.request == recorded]
        # The masked address, as a table shows it, serves while it can mean only one thing.
        if has_masked_secret(request.text) and len({one.credential for one in versions}) == 1:
            return versions
        return [one for one in versions if one.credential == self._credential(request)]

    def _credential(self, request: UserRequest) -> str | None:
        if request.text not in self._credentials:
            self._credentials[request.text] = request.credential()
        return self._credentials[request.text]

    def _not_recorded(self, request: UserRequest) -> WebError:
        from difflib import get_close_matches

        wanted = request.description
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
            f"Nothing was sent. To record it, open its folder without {spell('offline')}.",
        )
