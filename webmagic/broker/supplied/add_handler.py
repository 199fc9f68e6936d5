"""Add: store a supplied file, and read it as a fetched body is read."""

from __future__ import annotations

import math
import mimetypes
import os
from functools import cache

from webmagic.broker.fetch.page_snapshot import add_page, media_type
from webmagic.broker.handler import Handler
from webmagic.broker.runtime.job import Job
from webmagic.broker.supplied.which_file import store_file
from webmagic.documents import reader_version
from webmagic.errors import WebError
from webmagic.request.operation import UserRequest
from webmagic.request.operations.add import SUPPLIED, AddRequest, SuppliedSnapshot
from webmagic.request.operations.supplied import FileRequest
from webmagic.request.snapshot import Failure
from webmagic.storage.store import cache_key

_OFFICE = "application/vnd.openxmlformats-officedocument"
_NOT_IN_EVERY_PYTHON = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".md": "text/markdown",
    ".xhtml": "application/xhtml+xml",
}
_NOT_CONTENT = {
    "blocked": "The file is a challenge, sign-in or consent page. Get past it, and save it again.",
    "empty": "The file has no text. From a browser, save it as a complete page, or print to PDF.",
}


class AddHandler(Handler):
    def expect(self, requests: list[UserRequest]) -> None:
        self.context.reader.expect(len(requests))

    def from_cache(self, job: Job) -> None:
        # The same bytes never go stale, and an entry keeps their hash from changing on each run.
        snapshot = self.context.cached(job.request, _cache_key(job.request), math.inf)
        if not isinstance(snapshot, SuppliedSnapshot):
            return
        if snapshot.parser == reader_version(snapshot.document):
            job.answer(snapshot, "cached")

    def from_providers(self, job: Job) -> None:
        if job.request.error:
            raise job.request.error
        assert isinstance(job.request, FileRequest)
        context, file, request = self.context, job.request.file, _request_of(job.request)
        content_type = _types().get(os.path.splitext(file.name)[1].lower())
        snapshot = SuppliedSnapshot(
            request=request,
            provider=SUPPLIED,
            status="ok",
            http_status=None,
            content_type=media_type(content_type),
            content_type_header=content_type,
            body_hash=store_file(context, file),
            original=True,
        )
        with context.store.objects.open(file.content) as body:
            add_page(snapshot, context.reader.page(body, content_type, request.url))
        if snapshot.status != "ok":  # the usual advice, to try another provider, does not apply
            snapshot.notices = [_NOT_CONTENT[snapshot.status]]
        snapshot.title = snapshot.title or file.name
        unchecked = " Nothing shows that it came from this address." if request.url else ""
        snapshot.notices.insert(0, f"Supplied as a file, not fetched.{unchecked}")
        stored = self.store(job, None, snapshot)
        context.cache(_cache_key(job.request), stored)
        job.answer(stored, "live")

    def failure(self, job: Job, error: WebError) -> SuppliedSnapshot:
        return SuppliedSnapshot(
            request=_request_of(job.request),
            provider=SUPPLIED,
            status="failed",
            http_status=None,
            original=False,
            error=Failure.of(error),
        )

    def has_drifted(self, request: UserRequest, snapshot: SuppliedSnapshot) -> bool:
        return False


def _request_of(request: UserRequest) -> AddRequest:
    return AddRequest(name=request.redacted, **request.options)


def _cache_key(request: UserRequest) -> str:
    return cache_key(request.as_recorded())


@cache
def _types() -> dict[str, str]:
    """Python's own table, since the system's would make a row differ between machines."""
    return mimetypes.MimeTypes().types_map[True] | _NOT_IN_EVERY_PYTHON
