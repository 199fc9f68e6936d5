"""Decide what a body is from its first bytes, since servers often mislabel it."""

from __future__ import annotations

import re
from typing import Literal

SNIFFED_BYTES = 4096

_BOMS = (b"\xff\xfe", b"\xfe\xff")
_PDF = re.compile(rb"%PDF-\d")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOGUE = rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+"
_DOCUMENT = re.compile(_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL)
_FRAGMENT = re.compile(
    _PROLOGUE + rb"<(?:a|article|b|br|div|h[1-6]|main|meta|p|script|style|table|title)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
_JSON = re.compile(rb"""\s*(?:\{\s*"[^"]*"\s*:|\[\s*[\[{"])""")
_DATA_NAME = re.compile(r"[^?#]*\.(?:csv|tsv|json|jsonl|ndjson|geojson)(?:[?#]|$)", re.IGNORECASE)
_DATA_TEXT = ("text/csv", "text/tab-separated-values", "text/xml", "text/json", "text/rtf")
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream", "application/unknown")


def sniff(
    start: bytes, content_type: str | None, url: str
) -> Literal["html", "pdf", "text", "data"]:
    label = (content_type or "").partition(";")[0].strip().lower()
    is_html = label in ("text/html", "application/xhtml+xml")
    # Readers accept junk before the header, but a text may also merely mention it.
    header = _PDF.search(start, 0, 1024)
    if header and (
        label == "application/pdf" or not start[: header.start()].strip(b"\xef\xbb\xbf\0 \t\r\n")
    ):
        return "pdf"
    if start.startswith(_BOMS) or "utf-16" in (content_type or "").lower():
        start = start.lstrip(b"\xff\xfe").replace(b"\0", b"")
    elif len(_BINARY.findall(start)) > (len(start) // 100 if label.startswith("text/") else 0):
        if _DOCUMENT.match(start) or (is_html and _FRAGMENT.match(start)):
            return "html"
        return "pdf" if label == "application/pdf" else "data"
    if _DOCUMENT.match(start) and label not in ("text/plain", "text/markdown"):
        return "html"
    if label in _UNLABELLED and _FRAGMENT.match(start):
        return "html"
    if label == "application/pdf":
        return "pdf"
    if is_html and b"<" in start and not _JSON.match(start):
        return "html"
    if (
        label in _DATA_TEXT
        or _DATA_NAME.match(url)
        or (label != "text/plain" and _JSON.match(start))
    ):
        return "data"
    if is_html:
        return "html"
    return "text" if not label or label.startswith("text/") else "data"
