"""The archive's step in the pipeline: replay what it has, and record what it lacks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.job import Job
from webmagic.errors import Code, WebError, warn
from webmagic.inputs.requests import UserRequest, has_masked_secret
from webmagic.storage.archive import Archive
from webmagic.storage.objects import Objects
from webmagic.storage.recording import Recording, latest_of, pin_of, subject_of, with_original_bytes
from webmagic.text import one_line

_FLAGS = {"sites": "site"}


def describe(request: Mapping[str, Any]) -> str:
    """Write a request as the magic's arguments."""
    flags = [
        f"--{_FLAGS.get(name, name)} {','.join(map(str, value)) if type(value) is list else value}"
        for name, value in request.items()
        if name not in ("kind", "query", "url")
    ]
    return one_line(" ".join([*flags, subject_of(request)]), 160)


class Replay:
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
        versions = self._versions(job.ask)
        if self._offline:
            wants_latest = self._mode.refresh and not self._mode.repin
            chosen = (None if wants_latest else pin_of(versions)) or latest_of(versions)
            if chosen is None:
                raise self._not_recorded(job.ask)
        elif self._mode.refresh or (chosen := pin_of(versions)) is None:
            return
        elif self.archive.withholds(chosen):
            if not self._warned:
                self._warned = True
                warn(f"{self.archive.name} withholds its pages, so these are today's, not its own.")
            return
        job.answer(self.archive.snapshot(chosen), "replayed")
        job.archived = True

    def record(self, job: Job, source: Objects) -> None:
        if not (self.recording and job.snapshot):
            return
        ask = job.ask
        versions = self._versions(ask)
        new = self.archive.record(
            ask.request,
            self._credential(ask),
            job.snapshot,
            source,
            versions,
            repin=self._mode.repin,
        )
        job.archived = True
        job.pin_kept = pin_of([*versions, new]) not in (new, None)

    def _versions(self, ask: UserRequest) -> list[Recording]:
        request = ask.request
        found = self.archive.about(request)
        if self._mode.need_body:
            versions = with_original_bytes(found)
        else:
            versions = [one for one in found if one.request == request]
        # The masked address, as a table shows it, serves while it can mean only one thing.
        if has_masked_secret(ask.text) and len({one.credential for one in versions}) == 1:
            return versions
        return [one for one in versions if one.credential == self._credential(ask)]

    def _credential(self, ask: UserRequest) -> str | None:
        if ask.text not in self._credentials:
            self._credentials[ask.text] = ask.credential()
        return self._credentials[ask.text]

    def _not_recorded(self, ask: UserRequest) -> WebError:
        from difflib import get_close_matches

        wanted = describe(ask.request)
        same_subject = [describe(one.request) for one in self.archive.about(ask.request)]
        others = {
            describe(one.request)
            for one in self.archive.recordings()
            if one.request["kind"] == ask.kind
        }
        nearest = dict.fromkeys([*same_subject, *get_close_matches(wanted, others, cutoff=0.3)])
        listed = "; ".join(f"`{text}`" for text in list(nearest)[:3])
        return WebError(
            Code.NOT_RECORDED,
            f"{self.archive.name} is offline and has no {ask.kind} for `{wanted}`. "
            + (f"Nearest: {listed}." if listed else ""),
            "Nothing was sent. To record it, open the archive's folder without --offline.",
        )
