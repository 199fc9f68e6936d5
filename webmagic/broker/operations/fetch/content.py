"""Turning a page's bytes, or a hosted reader's account of it, into a snapshot's fields."""

from __future__ import annotations

from typing import Any

from webmagic.broker.operations.search.rows import iso_day, web_url, whole_number
from webmagic.errors import Code, WebError
from webmagic.model import Reading
from webmagic.storage.objects import Objects
from webmagic.text import one_line, strip_controls
from webmagic.urls import mask

_MAY_BE_A_CHALLENGE = (401, 403, 405, 429, 503)
_CHALLENGE = "The site answered with a challenge page."


def media_type(content_type: str | None) -> str | None:
    return one_line((content_type or "").partition(";")[0].lower(), 100) or None


def fields_from_body(
    objects: Objects, body_hash: str, http_status: int, content_type: str | None, url: str
) -> dict[str, Any]:
    """Read a stored body that is the page's own bytes. `url` is already masked."""
    from webmagic.pages import READER_VERSION, read_body

    fields: dict[str, Any] = {
        "status": "http_error",
        "http_status": http_status,
        "final_url": url,
        "content_type": media_type(content_type),
        "content_type_header": content_type and one_line(content_type, 200),
        "body_hash": body_hash,
        "original": True,
        "parser": READER_VERSION,
        "notices": [],
    }
    succeeded = 200 <= http_status < 300
    if not succeeded and http_status not in _MAY_BE_A_CHALLENGE:
        return fields
    with objects.open(body_hash) as file:
        page = read_body(file, content_type, url)
    if succeeded or page.status == "blocked":
        fields |= {"status": page.status, "notices": [page.notice] if page.notice else []}
    if fields["status"] == "ok":
        known = page._asdict()
        for name in ("format", "status", "notice"):
            del known[name]
        fields |= {name: value for name, value in known.items() if value}
        fields["document"] = page.format
    return fields


def fields_from_hosted(reading: Reading, max_chars: int) -> dict[str, Any]:
    """Check and tidy what a hosted reader says of a page."""
    from webmagic.pages import is_challenge

    if reading.status not in ("ok", "http_error", "blocked"):
        raise ValueError("not a status")
    title = one_line(reading.title or "") or None
    text = strip_controls((reading.text or "").replace("\r\n", "\n")).strip()
    final_url = web_url(reading.final_url)
    fields: dict[str, Any] = {
        "status": reading.status,
        "http_status": whole_number(reading.http_status),
        "final_url": final_url and mask(final_url),
        "content_type": media_type(reading.content_type),
        "original": False,
        "notices": notices_of(reading),
        "captured_at": reading.captured_at and one_line(reading.captured_at),
    }
    may_be_one = reading.status == "ok" or reading.http_status in _MAY_BE_A_CHALLENGE
    if may_be_one and is_challenge(title, text):
        return fields | {"status": "blocked", "notices": [*fields["notices"], _CHALLENGE]}
    if reading.status != "ok":
        return fields
    if not text:
        raise WebError(Code.EMPTY, "it returned no text", "Try --provider direct.")
    published = iso_day(reading.published)
    return fields | {
        "text": text[:max_chars],
        "truncated": len(text) > max_chars,
        "title": title,
        "authors": [one_line(reading.author)] if reading.author else [],
        "published": published,
        "year": published and int(published[:4]),
    }


def notices_of(reading: Reading) -> list[str]:
    return [notice for notice in (mask(one_line(text, 400)) for text in reading.notices) if notice]
