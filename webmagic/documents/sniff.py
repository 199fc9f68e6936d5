"""Decide what a body is from its first bytes, since servers often mislabel it."""

from __future__ import annotations

import re

SNIFFED_BYTES = 4096
ZIP_SIGNATURE = b"PK\x03\x04"
ZIP_LISTING_BYTES = 500_000  # a zip names its files at its end, in about 100 bytes each

_BOMS = (b"\xff\xfe", b"\xfe\xff")
_PDF = re.compile(rb"%PDF-\d")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOGUE = rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+"
_DOCUMENT = re.compile(_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL)
_FRAGMENT = re.compile(
    _PROLOGUE + rb"<(?:a|article|b|br|div|h[1-6]|main|meta|p|script|style|table|title)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
# The name that XML gives its root, in its document type or else in the element itself.
_XML_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!DOCTYPE\s+)?(?:\w+:)?([\w-]+)", re.DOTALL
)
_JATS = re.compile(rb"<front[\s>/]|<processing-meta[\s>]|-//NLM//DTD|jats\.nlm\.nih\.gov")
_LISTED_PART = rb"PK\x01\x02.{42}%s"  # an entry of a zip's central directory
_JSON = re.compile(rb"""\s*(?:\{\s*"[^"]*"\s*:|\[\s*[\[{"])""")
_DATA_NAME = re.compile(r"[^?#]*\.(?:csv|tsv|json|jsonl|ndjson|geojson)(?:[?#]|$)", re.IGNORECASE)
_DATA_TEXT = ("text/csv", "text/tab-separated-values", "text/xml", "text/json", "text/rtf")
_HTML = ("text/html", "application/xhtml+xml")
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream", "application/unknown")


class Sample:
    """The start of one body and what its server calls it, kept while its format is decided."""

    def __init__(self, start: bytes, content_type: str | None, url: str, end: bytes = b"") -> None:
        self.raw = start
        self.end = end  # of a zip only
        self.url = url
        self.media_type = (content_type or "").partition(";")[0].strip().lower()
        is_utf16 = start.startswith(_BOMS) or "utf-16" in (content_type or "").lower()
        # Without its zero bytes, UTF-16 matches the same patterns as ASCII.
        self.start = start.lstrip(b"\xff\xfe").replace(b"\0", b"") if is_utf16 else start
        allowed = len(start) // 100 if self.media_type.startswith("text/") else 0
        self.is_binary = not is_utf16 and len(_BINARY.findall(start)) > allowed


def is_pdf(sample: Sample) -> bool:
    header = _PDF.search(sample.raw, 0, 1024)
    if sample.media_type == "application/pdf":
        return bool(header) or not _DOCUMENT.match(sample.start)
    # Viewers accept junk before the header, but a text may also merely mention it.
    return header is not None and not sample.raw[: header.start()].strip(b"\xef\xbb\xbf\0 \t\r\n")


def is_docx(sample: Sample) -> bool:
    return _has_part(sample, rb"word/document\d*\.xml", "wordprocessingml.document")


def is_xlsx(sample: Sample) -> bool:
    return _has_part(sample, rb"xl/workbook\.xml", "spreadsheetml.sheet")


def _has_part(sample: Sample, name: bytes, media_type: str) -> bool:
    if not sample.raw.startswith(ZIP_SIGNATURE):
        return False
    is_listed = re.search(_LISTED_PART % name, sample.end, re.DOTALL)
    return bool(is_listed) or sample.media_type.endswith(media_type)


def is_jats(sample: Sample) -> bool:
    root = _xml_root(sample)
    if root == b"OAI-PMH" and b"<article" in sample.start:  # PubMed Central's other envelope
        root = b"article"
    return root == b"pmc-articleset" or (root == b"article" and bool(_JATS.search(sample.start)))


def is_feed(sample: Sample) -> bool:
    root = _xml_root(sample)
    if root == b"feed":
        return b"/Atom" in sample.start or b"purl.org/atom" in sample.start
    return root == b"rss" or (root == b"RDF" and b"purl.org/rss/" in sample.start)


def _xml_root(sample: Sample) -> bytes:
    found = _XML_ROOT.match(sample.start)
    return found[1] if found else b""


def is_html(sample: Sample) -> bool:
    start, media_type = sample.start, sample.media_type
    if sample.is_binary:
        return bool(_DOCUMENT.match(start) or (media_type in _HTML and _FRAGMENT.match(start)))
    if _DOCUMENT.match(start):
        return media_type not in ("text/plain", "text/markdown")
    if media_type in _UNLABELLED:
        return bool(_FRAGMENT.match(start))
    if media_type in _HTML:
        return (b"<" in start and not _JSON.match(start)) or not _is_structured(sample)
    return False


def is_text(sample: Sample) -> bool:
    if sample.is_binary or _is_structured(sample):
        return False
    return not sample.media_type or sample.media_type.startswith("text/")


def _is_structured(sample: Sample) -> bool:
    """Tell CSV, JSON and the like from prose."""
    return bool(
        sample.media_type in _DATA_TEXT
        or _DATA_NAME.match(sample.url)
        or (sample.media_type != "text/plain" and _JSON.match(sample.start))
    )
