"""The web addresses that a page, a sitemap or a feed leads to."""

from __future__ import annotations

import contextlib
import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import BinaryIO, NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from webmagic.documents.html.dom.parser_limits import check_markup
from webmagic.documents.html.read_html import decode_html
from webmagic.documents.plain import decode
from webmagic.documents.read import format_of
from webmagic.documents.safe_xml import local_name, parse_xml, unreadable
from webmagic.errors import Code
from webmagic.text import one_line
from webmagic.text.dates import find_date
from webmagic.text.urls import is_web_url, resolve

MAX_SITEMAP_BYTES = 50 * 2**20  # uncompressed, as sitemaps.org has it

_SITEMAP = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
_SITEMAP_LINE = re.compile(r"(?i)(sitemap:\s*)?(https?://\S+)")
_YEAR_OR_MONTH = re.compile(r"(?:19|20)[0-9]{2}(?:-(?:0[1-9]|1[0-2]))?")  # W3C Datetime has both
_MARKDOWN_LINK = re.compile(
    r"""\[ (?<![!\\]\[) ((?: [^\[\]\\]++ | \\. | \[[^\[\]]*+\] )*+) \]
        \( ((?: [^()\s]++ | \([^()\s]*+\) )++) [^()\n]*+ \)""",
    re.VERBOSE,
)
_NEEDS_ESCAPING = re.compile(r"[^\w.:-]", re.ASCII)
_NOT_WORDS = re.compile(r"</?su[bp]>|[\W_]+")


class Link(NamedTuple):
    url: str
    text: str | None
    rel: str | None
    in_main: bool
    date: str | None = None  # YYYY-MM-DD from a sitemap or a feed, or a sitemap's YYYY-MM or YYYY


def links_in_body(file: BinaryIO, content_type: str | None, url: str, text: str) -> list[Link]:
    """Return the links in document order. `text` is the body's main text, as it was read."""
    document = format_of(file, content_type, url).name
    if document == "html":
        return _in_html(decode_html(file, content_type, url)[1], url, text)
    if document == "feed":
        return _web_links(_in_feed(file, content_type, url), url)
    listed = _in_sitemap(file, content_type, url) if document in ("text", "data") else ()
    return _web_links(listed, url) or links_in_markdown(text, url)


def links_in_markdown(text: str, url: str) -> list[Link]:
    found = _MARKDOWN_LINK.findall(text)
    return _web_links((Link(target, one_line(label), None, True) for label, target in found), url)


def _absolute(base: str, reference: str) -> str:
    """Resolve as a browser does. Return "" for whatever is no http(s) address."""
    with contextlib.suppress(ValueError):
        if is_web_url(url := resolve(base, reference)):
            return url
    return ""


def _resolver(base: str) -> Callable[[str], str]:
    """Like `_absolute`, but once for each page: most links differ only in their fragments."""
    page_at = cache(partial(_absolute, base.partition("#")[0]))

    def absolute(reference: str) -> str:
        page, mark, fragment = reference.partition("#")
        if page.endswith(" ") or _NEEDS_ESCAPING.search(fragment):
            return _absolute(base, reference)
        return (url := page_at(page)) and url + mark + fragment

    return absolute


def _web_links(links: Iterable[Link], base: str) -> list[Link]:
    return [link._replace(url=url) for link in links if (url := _absolute(base, link.url))]


def _in_html(html: str, url: str, main_text: str) -> list[Link]:
    markup = html.encode(errors="ignore")
    if not main_text:  # a page that was read has passed this already
        check_markup(markup)
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    if declared := tree.css_first("base[href]"):
        url = _absolute(url, declared.attributes["href"] or "") or url
    absolute = _resolver(url)
    labels_in_main: defaultdict[str, set[str]] = defaultdict(set)
    for label, target in _MARKDOWN_LINK.findall(main_text):
        labels_in_main[absolute(target.replace("&amp;", "&"))].add(label.strip("`*"))
    links = []
    for node in tree.css("a[href], area[href]"):
        attributes = node.attributes
        if target := absolute(attributes["href"] or ""):
            label = one_line(node.text()) or _described_as(node)
            rel = one_line(rel.lower()) if (rel := attributes.get("rel")) else None
            # A menu may lead to the same address as the text does, under other words.
            in_main = target in labels_in_main and _is_among(label, labels_in_main[target])
            links.append(Link(target, label or None, rel or None, in_main))
    return links


def _described_as(link: LexborNode) -> str:
    image = link.css_first("img[alt]") or link
    attributes = link.attributes
    described = attributes.get("aria-label") or image.attributes.get("alt")
    return one_line(described or attributes.get("title") or "")


def _is_among(label: str, markdown_labels: set[str]) -> bool:
    if label in markdown_labels:
        return True
    words = _NOT_WORDS.sub("", label)
    # A link around several blocks is written on one of them.
    return any(_NOT_WORDS.sub("", other) in words for other in markdown_labels)


def _in_feed(file: BinaryIO, content_type: str | None, url: str) -> Iterator[Link]:
    from webmagic.documents.feed import date_of_entry, parse_feed, title_of_entry

    parsed = parse_feed(file, content_type, url)
    for part in (parsed.feed, *parsed.entries):
        title, is_entry = title_of_entry(part) or None, part is not parsed.feed
        date = find_date(date_of_entry(part)) if is_entry else None
        for link in filter(lambda link: link.get("href"), part.get("links", ())):
            rel = one_line(link.get("rel") or "") or None
            yield Link(link["href"], title, rel, is_entry, date)


def _in_sitemap(file: BinaryIO, content_type: str | None, url: str) -> Iterator[Link]:
    """Read XML or a plain list of addresses, gzipped or not, or the sitemaps in a robots.txt."""
    content = _sitemap_content(file)
    if _SITEMAP.search(content, 0, 4096):
        for entry in parse_xml(io.BytesIO(content)):
            rel = "sitemap" if local_name(entry.tag) == "sitemap" else None
            when = entry.findtext("{*}lastmod") or entry.findtext("{*}news/{*}publication_date")
            if address := entry.findtext("{*}loc"):
                yield Link(address.strip(), None, rel, True, _sitemap_date((when or "").strip()))
    elif b"\0" not in content[:4096]:
        for line in decode(content, content_type, url)[1].splitlines():
            if listed := _SITEMAP_LINE.fullmatch(line.strip()):
                yield Link(listed[2], None, "sitemap" if listed[1] else None, True)


def _sitemap_date(text: str) -> str | None:
    return text if _YEAR_OR_MONTH.fullmatch(text) else find_date(text)


def _sitemap_content(file: BinaryIO) -> bytes:
    is_gzipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    try:
        content = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(MAX_SITEMAP_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise unreadable("its gzip data is damaged") from None
    if len(content) > MAX_SITEMAP_BYTES:
        raise unreadable("it is over the 50 MB that a sitemap may have", Code.TOO_LARGE)
    return content
