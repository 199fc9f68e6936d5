"""Records: store a database's export, and read it into a search's rows."""

from __future__ import annotations

import math

import msgspec

from webmagic.broker.handler import Handler
from webmagic.broker.runtime.job import Job
from webmagic.broker.search.rows import row_of, web_url
from webmagic.broker.supplied.which_file import store_file
from webmagic.errors import Code, WebError
from webmagic.request.operation import UserRequest
from webmagic.request.operations.add import SUPPLIED
from webmagic.request.operations.records import RecordsRequest, RecordsSnapshot
from webmagic.request.operations.search import SearchRow
from webmagic.request.operations.supplied import FileRequest
from webmagic.request.snapshot import Failure
from webmagic.request.typed.text_files import text_of
from webmagic.storage.snapshot_codec import MAX_BYTES
from webmagic.storage.store import cache_key
from webmagic.text import count
from webmagic.text.urls import mask
from webmagic.works.formats.detect import PARSER_VERSION, Export, read_export
from webmagic.works.record import ExportError


class RecordsHandler(Handler):
    def from_cache(self, job: Job) -> None:
        # The same bytes never go stale, and an entry keeps their hash from changing on each run.
        snapshot = self.context.cached(job.request, _cache_key(job.request), math.inf)
        if isinstance(snapshot, RecordsSnapshot):
            job.answer(snapshot, "cached")

    def from_providers(self, job: Job) -> None:
        if job.request.error:
            raise job.request.error
        assert isinstance(job.request, FileRequest)
        context, file = self.context, job.request.file
        snapshot = _snapshot_of(job.request)
        snapshot.body_hash, snapshot.parser = store_file(context, file), PARSER_VERSION
        with context.store.objects.open(file.content) as body:
            export = _read(body.read(), file.name)
        secrets = context.home.known_secrets()
        snapshot.rows = [row_of(hit, mask(web_url(hit.url) or "", secrets)) for hit in export.hits]
        if len(msgspec.json.encode(snapshot.rows)) > 0.99 * MAX_BYTES:
            cause = f"{file.name} has more records than one snapshot can hold."
            raise WebError(Code.INVALID_INPUT, cause, "Export them in several files.")
        snapshot.notices = [f"Read from {file.name} ({export.format}).", *_gaps(snapshot.rows)]
        stored = self.store(job, None, snapshot)
        context.cache(_cache_key(job.request), stored)
        job.answer(stored, "live")

    def failure(self, job: Job, error: WebError) -> RecordsSnapshot:
        snapshot = _snapshot_of(job.request)
        snapshot.error = Failure.of(error)
        return snapshot

    def has_drifted(self, request: UserRequest, snapshot: RecordsSnapshot) -> bool:
        return False


def _read(content: bytes, name: str) -> Export:
    try:
        return read_export(text_of(content, name))
    except ExportError as error:
        raise WebError(Code.INVALID_INPUT, f"{name} {error.cause}.", error.fix) from None


def _gaps(rows: list[SearchRow]) -> list[str]:
    """Name what would hinder screening. Databases export abstracts only when asked to."""
    gaps = []
    if untitled := sum(not row.title for row in rows):
        gaps.append(f"No title in {count(untitled, 'record')}.")
    if rows and not any(row.abstract for row in rows):
        gaps.append("It has no abstracts.")
    return gaps


def _snapshot_of(asked: UserRequest) -> RecordsSnapshot:
    request = RecordsRequest(name=asked.redacted, **asked.options)
    return RecordsSnapshot(request=request, provider=request.source or SUPPLIED, scholarly=True)


def _cache_key(request: UserRequest) -> str:
    return cache_key(request.as_recorded(), PARSER_VERSION)
