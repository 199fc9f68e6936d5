"""Recording what `tables` and `links` return, so that a better reader changes no old table."""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, BinaryIO, Self, TypeVar

from webmagic.broker import notebook_state
from webmagic.broker.replay import Replay
from webmagic.broker.runtime.context import Mode
from webmagic.broker.runtime.job import Job, Report
from webmagic.broker.session import Session
from webmagic.documents import reader_version
from webmagic.errors import Code, WebError, warn
from webmagic.request.operation import UserRequest
from webmagic.request.operations import READING
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.reading import ReadingRequest, ReadingSnapshot
from webmagic.request.redaction import SIGN_IN_NOTICE
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.damage import corrupt
from webmagic.storage.objects import WritableObjects
from webmagic.storage.recording import subject_key
from webmagic.storage.snapshot_codec import is_snapshot, read_snapshot, store_snapshot
from webmagic.text import count
from webmagic.text.hashes import hash_of

Result = TypeVar("Result")


class Readings:
    """The readings of one call, on the calling thread. Use it in a `with` block.

    They are no requests to the user, so they pass by the cache, the audit and the status line.
    """

    def __init__(self, session: Session, **options: Any) -> None:
        """`options` are those of `ReadingOptions`. One that is None is left out."""
        self._archive = archive = session.archive
        self._options = {name: value for name, value in options.items() if value is not None}
        self._report = Report([], archive, Mode())
        self._may_record = bool(archive and archive.writable and not session.is_offline)
        self._by_another_reader = 0
        if archive:
            archive.rescan()
            # Offline too, a miss is no error: the page's bytes are there to be read.
            self._replay = Replay(session.home, archive, Mode(), offline=False)
            self._origin_of = lru_cache(maxsize=1)(partial(_snapshot_of, archive))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        if notebook_state.note_answers and self._report.jobs:
            notebook_state.note_answers(self._report)
        if self._archive and self._by_another_reader:
            warn(
                f"{self._archive.name} had only the bytes of "
                f"{count(self._by_another_reader, 'page')}, so today's reader found the "
                f"{self._options['function']}. They may differ from those that an earlier "
                "webmagic gave."
            )

    def of(self, page: str, read: Callable[[], Any], build: Callable[[Any], Result]) -> Result:
        """Build the result from the JSON values that were recorded, or else that `read` gives."""
        archive = self._archive
        if not (archive and archive.objects.has(page)):
            return build(read())
        job = Job(UserRequest(READING, page, None, self._options))
        self._report.jobs.append(job)
        self._replay.replay(job)
        if not job.snapshot:
            values, origin = read(), self._origin_of(page)
            # Online, the reply to a sign-in is read with its real tokens.
            if self._may_record and not (origin and SIGN_IN_NOTICE in origin.notices):
                self._record(job, values)
            self._by_another_reader += _may_read_otherwise(archive, origin, job.archived)
            if job.source != "replayed":  # as it is if another kernel recorded it meanwhile
                return build(values)
        assert job.snapshot
        (body,) = job.snapshot.bodies
        with archive.objects.open(body) as file:
            try:
                return build(json.load(file))
            except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
                raise corrupt(archive.objects.where(body), "is not a well-formed reading") from None

    def is_from_an_earlier_release(self, page: str) -> bool:
        """Say whether the archive has this page from before today's reader."""
        archive = self._archive
        if not (archive and archive.objects.has(page)):
            return False
        origin = self._origin_of(page)
        return bool(origin and _may_read_otherwise(archive, origin, is_recorded=True))

    def _record(self, job: Job, values: Any) -> None:
        source = _InMemory()
        snapshot = ReadingSnapshot(
            request=ReadingRequest(job.request.text, **self._options),
            body_hash=source.put(json.dumps(values, separators=(",", ":")).encode()),
            invocation=job.invocation,
        )
        job.answer(store_snapshot(source, snapshot), "live")
        try:
            self._replay.record(job, source)
        except WebError as error:
            if error.code != Code.STORE_UNWRITABLE:
                raise
            # A folder that is only lent for reading must still replay.
            job.snapshot, self._may_record = None, False
            warn(f"These {self._options['function']} are not recorded. {error.cause}")


class _InMemory(WritableObjects):
    """Objects on their way to an archive. The user's own store has no use for a reading."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def put(self, data: bytes) -> str:
        self._contents[digest := hash_of(data)] = data
        return digest

    def open(self, digest: str) -> BinaryIO:
        return io.BytesIO(self._contents[digest])


def _snapshot_of(archive: Archive, page: str) -> Snapshot | None:
    """For the hash of a body, return the earliest snapshot that names it."""
    if is_snapshot(archive.objects, page):
        return read_snapshot(archive.objects, page)
    naming = (one for one in archive.recordings() if page in one.bodies and not one.withheld)
    first = min(naming, key=lambda one: one.recorded_at, default=None)
    return archive.snapshot(first) if first else None


def _may_read_otherwise(archive: Archive, page: Snapshot | None, is_recorded: bool) -> bool:
    """Say whether the reader may have changed since the page was stored."""
    if isinstance(page, FetchSnapshot):
        return page.original and page.parser != reader_version(page.document)
    # A capture names no reader, so only a first reading that is now recorded is beyond doubt.
    if not (page and is_recorded):
        return True
    filed = archive.about(subject_key(page.kind, page.subject))
    return any(one.hash == page.hash and one.is_earlier for one in filed)
