"""Storing a supplied file, and reading it: as a fetched body is read, or into a search's rows."""

from __future__ import annotations

import math
import mimetypes
import os
from functools import cache
from typing import BinaryIO, Generic, TypeVar

import msgspec

from webmagic.broker.base_handler import Handler
from webmagic.broker.fetch.page_snapshot import add_page
from webmagic.broker.runtime.job import Job
from webmagic.broker.search.rows import row_of, web_url
from webmagic.documents import reader_version
from webmagic.errors import Code, WebError
from webmagic.request.operation import UserRequest
from webmagic.request.operations.add import SUPPLIED, AddRequest, SuppliedSnapshot
from webmagic.request.operations.fetch import media_type
from webmagic.request.operations.records import RecordsRequest, RecordsSnapshot
from webmagic.request.operations.supplied import FileRequest, SuppliedFile
from webmagic.request.snapshot import Failure, Snapshot
from webmagic.request.typed.text_files import text_of
from webmagic.storage.snapshot_codec import MAX_BYTES
from webmagic.storage.store import cache_key
from webmagic.text import count
from webmagic.text.hashes import chunks_of
from webmagic.text.urls import mask
from webmagic.works.formats.detect import PARSER_VERSION, read_export
from webmagic.works.record import ExportError
from webmagic.works.work import Hit

FileSnapshot = TypeVar("FileSnapshot", SuppliedSnapshot, RecordsSnapshot)

_OFFICE = "application/vnd.openxmlformats-officedocument"
_NOT_IN_EVERY_PYTHON = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".md": "text/markdown",
    ".xhtml": "application/xhtml+xml",
}
_NOT_CONTENT = {
    "blocked": "The file is a challenge, sign-in or consent page. Get past it, and save it again.",
    "empty": "The file has no text, or is an error page. Save the complete page, or print to PDF.",
}


class FileHandler(Handler, Generic[FileSnapshot]):
    def blank(self, request: UserRequest) -> FileSnapshot:
        """Return the snapshot of a file that has not been read."""
        raise NotImplementedError

    def read(self, snapshot: FileSnapshot, body: BinaryIO, name: str) -> None:
        raise NotImplementedError

    def is_current(self, cached: Snapshot) -> bool:
        """Say whether today's reader would make the same of the file."""
        raise NotImplementedError

    def from_cache(self, job: Job) -> None:
        # The same bytes never go stale, and an entry keeps their hash from changing on each run.
        snapshot = self.context.cached(job.request, cache_key(job.request.as_recorded()), math.inf)
        if snapshot and self.is_current(snapshot):
            job.answer(snapshot, "cached")

    def from_providers(self, job: Job) -> None:
        if job.request.error:
            raise job.request.error
        assert isinstance(job.request, FileRequest)
        file, snapshot = job.request.file, self.blank(job.request)
        snapshot.body_hash = self._copy_to_store(file)
        with self.context.store.objects.open(file.content) as body:
            self.read(snapshot, body, file.name)
        stored = self.store(job, None, snapshot)
        self.context.cache(cache_key(job.request.as_recorded()), stored)
        job.answer(stored, "live")

    def failure(self, job: Job, error: WebError) -> FileSnapshot:
        snapshot = self.blank(job.request)
        snapshot.error = Failure.of(error)
        return snapshot

    def has_drifted(self, request: UserRequest, snapshot: FileSnapshot) -> bool:
        return False

    def _copy_to_store(self, file: SuppliedFile) -> str:
        try:
            with file.open() as opened:
                digest = self.context.store.objects.put_stream(chunks_of(opened))
        except OSError:
            digest = ""
        if digest != file.content:
            cause = f"{file.name} changed while it was being read."
            raise WebError(Code.INVALID_INPUT, cause, "Let its download finish, and try again.")
        return digest


class AddHandler(FileHandler[SuppliedSnapshot]):
    def expect(self, requests: list[UserRequest]) -> None:
        self.context.reader.expect(len(requests))

    def is_current(self, cached: Snapshot) -> bool:
        return isinstance(cached, SuppliedSnapshot) and cached.parser == reader_version(
            cached.document
        )

    def blank(self, request: UserRequest) -> SuppliedSnapshot:
        asked = AddRequest(name=request.redacted, **request.options)
        return SuppliedSnapshot(
            request=asked, provider=SUPPLIED, status="failed", http_status=None, original=False
        )

    def read(self, snapshot: SuppliedSnapshot, body: BinaryIO, name: str) -> None:
        url, content_type = snapshot.request.url, _types().get(os.path.splitext(name)[1].lower())
        snapshot.content_type, snapshot.content_type_header = media_type(content_type), content_type
        snapshot.original = True
        add_page(snapshot, self.context.reader.page(body, content_type, url))
        if snapshot.status != "ok":  # the usual advice, to try another provider, does not apply
            snapshot.notices = [_NOT_CONTENT[snapshot.status]]
        snapshot.title = snapshot.title or name
        unchecked = " Nothing shows that it came from this address." if url else ""
        snapshot.notices.insert(0, f"Supplied as a file, not fetched.{unchecked}")


class RecordsHandler(FileHandler[RecordsSnapshot]):
    def is_current(self, cached: Snapshot) -> bool:
        return isinstance(cached, RecordsSnapshot) and cached.parser == PARSER_VERSION

    def blank(self, request: UserRequest) -> RecordsSnapshot:
        asked = RecordsRequest(name=request.redacted, **request.options)
        return RecordsSnapshot(request=asked, provider=asked.source or SUPPLIED, scholarly=True)

    def read(self, snapshot: RecordsSnapshot, body: BinaryIO, name: str) -> None:
        try:
            export = read_export(text_of(body.read(), name))
        except ExportError as error:
            raise WebError(Code.INVALID_INPUT, f"{name} {error.cause}.", error.fix) from None
        snapshot.parser = PARSER_VERSION
        secrets = self.context.home.known_secrets()
        snapshot.rows = [row_of(hit, mask(web_url(hit.url) or "", secrets)) for hit in export.hits]
        if len(msgspec.json.encode(snapshot.rows)) > 0.99 * MAX_BYTES:
            cause = f"{name} has more records than one snapshot can hold."
            raise WebError(Code.INVALID_INPUT, cause, "Export them in several files.")
        if export.blanks:
            snapshot.total = len(snapshot.rows) + export.blanks
        lead = f"Read from {name} ({export.format})."
        snapshot.notices = [lead, *export.notices, *_gaps(snapshot.rows)]


def _gaps(rows: list[Hit]) -> list[str]:
    """Name what would hinder screening. Databases export abstracts only when asked to."""
    gaps = []
    if untitled := sum(not row.title for row in rows):
        gaps.append(f"No title in {count(untitled, 'record')}.")
    if rows and not any(row.abstract for row in rows):
        gaps.append("It has no abstracts.")
    return gaps


@cache
def _types() -> dict[str, str]:
    """Python's own table, since the system's would make a row differ between machines."""
    return mimetypes.MimeTypes().types_map[True] | _NOT_IN_EVERY_PYTHON
