"""What a direct fetch keeps of a reply besides its page: headers, and why it is no answer."""

from __future__ import annotations

import re
from collections.abc import Mapping

from webmagic.documents import read_page
from webmagic.errors import WebError
from webmagic.request.operations.fetch import EXPLANATION, FetchSnapshot
from webmagic.request.redaction import ReplyRedactor
from webmagic.request.url_request import UrlRequest
from webmagic.storage.objects import Objects
from webmagic.text import one_line, strip_controls
from webmagic.text.urls import mask, mask_in_text, without_parameters

_EXPLANATION_CHARS = 200
_EXPLANATION_BYTES = 65_536
_LINK_TARGET = re.compile(r"<([^<>]*)>")


def shown_headers(
    headers: Mapping[str, str], request: UrlRequest, redactor: ReplyRedactor
) -> dict[str, str]:
    # A fetch keeps no cookies from one call to the next, and follows no link by itself.
    kept = {name: value for name, value in headers.items() if name != "set-cookie"}
    if "link" in kept:
        kept["link"] = _LINK_TARGET.sub(
            lambda found: f"<{_without_own_keys(found[1], request)}>", kept["link"]
        )
    if "location" in kept:
        kept["location"] = mask(kept["location"])
    lines = redactor.issue([*kept.items()])
    clean = redactor.for_text().clean_text
    return {name: strip_controls(clean(value)) for name, value in lines}


def _without_own_keys(url: str, request: UrlRequest) -> str:
    """So the same arguments fetch the next page. A cursor may look secret too, and stays."""
    identity = request.identity
    keys = {*identity.secrets, *request.rules.known} if identity else ()
    return without_parameters(url, lambda _, value: value in keys)


def explain(snapshot: FetchSnapshot, objects: Objects) -> None:
    """Have a snapshot that is no real answer say so, in the site's own words if it has any."""
    if snapshot.is_placeholder and snapshot.request.is_post:
        return  # which may well say what job was accepted
    if snapshot.is_placeholder and snapshot.status in ("ok", "empty"):
        what = "is not ready yet (HTTP 202)" if snapshot.http_status == 202 else "is empty"
        snapshot.status, snapshot.text, snapshot.page_starts = "empty", None, None
        snapshot.notices = [f"The reply {what}, so it is asked for again next time."]
    elif snapshot.status != "http_error":
        return
    if words := _start_of(snapshot, objects):
        snapshot.notices.append(EXPLANATION + words)


def _start_of(snapshot: FetchSnapshot, objects: Objects) -> str:
    with objects.open(snapshot.body_hash or "") as file:
        start = file.read(_EXPLANATION_BYTES)
    if b"\0" in start or start.startswith(b"%PDF"):
        return ""
    text = start.decode(errors="replace").lstrip("\ufeff \t\r\n")
    if text.startswith("<") and "html" in (snapshot.content_type or "html"):
        try:
            page = read_page(start)
        except WebError:
            return ""
        body = (page.text or "").lstrip("# ")
        text = body if body.startswith(page.title or "") else f"{page.title}. {body}"
    elif text.startswith("<"):
        text = re.sub(r"<[^<>]*>", " ", text)
    return one_line(mask_in_text(text[: 20 * _EXPLANATION_CHARS]), _EXPLANATION_CHARS)
