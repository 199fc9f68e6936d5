"""Turning a page's bytes, or a hosted reader's report on it, into a snapshot."""

from __future__ import annotations

from typing import cast

from webmagic.broker.runtime.body_reader import BodyReader
from webmagic.broker.search.rows import web_url, whole_number
from webmagic.documents import Page, reader_version, stand_in_for
from webmagic.errors import Code, WebError
from webmagic.model import Reading
from webmagic.request.operations.fetch import (
    RENDERED_TYPE,
    FetchRequest,
    FetchSnapshot,
    Status,
    media_type,
)
from webmagic.storage.objects import Objects
from webmagic.text import one_line, strip_controls
from webmagic.text.dates import iso_day
from webmagic.text.option_names import spell
from webmagic.text.urls import mask

_MAY_BE_A_CHALLENGE = (401, 403, 405, 429, 503)


def snapshot_from_body(
    reader: BodyReader,
    request: FetchRequest,
    objects: Objects,
    body_hash: str,
    http_status: int,
    content_type: str | None,
    final_url: str,
    *,
    rendered_hash: str | None = None,
) -> FetchSnapshot:
    """Read a page's own stored bytes, or their rendering. `final_url` is already redacted."""
    snapshot = FetchSnapshot(
        request=request,
        status="http_error",
        http_status=http_status,
        final_url=final_url,
        content_type=media_type(content_type),
        content_type_header=content_type and one_line(content_type, 200),
        body_hash=body_hash,
        rendered_hash=rendered_hash,
        original=True,
    )
    snapshot.parser = reader_version(None)
    succeeded = 200 <= http_status < 300
    if succeeded or http_status in _MAY_BE_A_CHALLENGE:
        with objects.open(rendered_hash or body_hash) as file:
            page = reader.page(file, RENDERED_TYPE if rendered_hash else content_type, final_url)
        if succeeded or page.status == "blocked":
            add_page(snapshot, page)
    return snapshot


def add_page(snapshot: FetchSnapshot, page: Page) -> None:
    snapshot.status = page.status
    snapshot.notices = [page.notice] if page.notice else []
    snapshot.parser = reader_version(page.format if page.status == "ok" else None)
    if page.status != "ok":
        return
    # Field by field, so that renaming one of `Page` cannot change the stored format.
    snapshot.document = page.format
    snapshot.unread = page.unread or None
    snapshot.no_text = page.has_failed or None
    snapshot.encoding = page.encoding
    snapshot.text = page.text or None
    snapshot.page_starts = list(page.page_starts) or None
    snapshot.title = page.title or None
    snapshot.authors = list(page.authors) or None
    snapshot.published = page.published
    snapshot.year = page.year
    snapshot.doi = page.doi
    snapshot.venue = page.venue or None
    snapshot.site = page.site or None
    snapshot.language = page.language or None
    snapshot.publication = page.publication


def snapshot_from_reading(request: FetchRequest, reading: Reading, max_chars: int) -> FetchSnapshot:
    """Check and tidy what a hosted reader says of a page. The caller adds its body."""
    if reading.status not in ("ok", "http_error", "blocked"):
        raise ValueError("not a status")
    title = one_line(reading.title or "") or None
    text = strip_controls((reading.text or "").replace("\r\n", "\n")).strip()
    final_url = web_url(reading.final_url)
    snapshot = FetchSnapshot(
        request=request,
        status=cast(Status, reading.status),
        http_status=whole_number(reading.http_status),
        final_url=final_url and mask(final_url),
        content_type=media_type(reading.content_type),
        original=False,
        notices=notices_of(reading),
        captured_at=reading.captured_at and one_line(reading.captured_at),
    )
    may_be_one = reading.status == "ok" or reading.http_status in _MAY_BE_A_CHALLENGE
    stand_in = stand_in_for(title, text) if may_be_one else None
    if stand_in and (stand_in.status == "blocked" or reading.status == "ok"):
        snapshot.status = stand_in.status
        snapshot.notices += filter(None, [stand_in.notice])
    elif reading.status == "ok":
        if not text:
            raise WebError(Code.EMPTY, "it returned no text", f"Try {spell('provider', 'direct')}.")
        snapshot.text, snapshot.truncated = text[:max_chars], len(text) > max_chars
        snapshot.title = title
        snapshot.authors = [one_line(reading.author)] if reading.author else None
        snapshot.published = iso_day(reading.published)
        snapshot.year = int(snapshot.published[:4]) if snapshot.published else None
    return snapshot


def notices_of(reading: Reading) -> list[str]:
    return [notice for notice in (mask(one_line(text, 400)) for text in reading.notices) if notice]
