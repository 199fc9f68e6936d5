"""Recognise a page that only forwards the browser to another."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import urldefrag

from webmagic.documents.plain import decode
from webmagic.documents.sniff import SNIFFED_BYTES, Sample, is_html
from webmagic.errors import WebError
from webmagic.text.urls import is_web_url, resolve

if TYPE_CHECKING:
    from webmagic.documents.html.dom.parse import Parsed

MAX_STUB_BYTES = 256 * 1024

_LONGEST_DELAY = 5  # seconds; a page that stays longer is meant to be read
_MOST_TEXT = 500  # characters
_DECLARED = re.compile(rb"""-equiv\s*=\s*["']?\s*refresh""", re.IGNORECASE)
# The HTML standard's "shared declarative refresh steps".
_CONTENT = re.compile(
    r"""\s*(?P<delay>\d{1,9}|(?=\.))[\d.]*(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?
        (?:'(?P<single>[^']*)|"(?P<double>[^"]*)|(?P<bare>.*))""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def refresh_target(body: bytes, content_type: str | None, url: str, header: str = "") -> str | None:
    """Return the address that a whole body, or its Refresh header, forwards to."""
    if not (header or _DECLARED.search(body)):
        return None
    if not is_html(Sample(body[:SNIFFED_BYTES], content_type, url)):
        return None
    from webmagic.documents.html.dom.parse import parse

    try:
        return forwards_to(parse(decode(body, content_type, url)[1]), url, header)
    except WebError:  # past the parser's limits, which reading it will report
        return None


def forwards_to(parsed: Parsed, url: str, header: str = "") -> str | None:
    tree, head, doc = parsed
    if sum(len(text.strip()) for text in doc.texts) > _MOST_TEXT:
        return None
    # One in <noscript> is for browsers with no JavaScript, and leads to a page that says so.
    tags = tree.css("meta[http-equiv=refresh i]:not(noscript *)")
    content = header or next((tag.attributes.get("content") for tag in tags), None)
    found = _CONTENT.match(content or "")
    if not found or int(found["delay"] or 0) > _LONGEST_DELAY:
        return None
    if not (written := (found["single"] or found["double"] or found["bare"] or "").strip()):
        return None
    try:
        target = resolve(resolve(url, head.base or ""), written)
        is_another = urldefrag(target).url != urldefrag(resolve(url, "")).url
    except ValueError:
        return None
    return target if is_another and is_web_url(target) else None
