"""Read an RSS or Atom feed as one document, with a section for each entry."""

from __future__ import annotations

import io
import re
from html import escape
from typing import Any, BinaryIO
from xml.sax import SAXException

import feedparser

from webmagic.documents.html.converted import markdown_of, title_in
from webmagic.documents.page import Page
from webmagic.documents.safe_xml import refuse_entities, unreadable
from webmagic.errors import WebError
from webmagic.text import count, one_line
from webmagic.text.dates import find_date

_MEDIA_PREFIX = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["']https?://search\.yahoo\.com/mrss""")


def parse_feed(file: BinaryIO, content_type: str | None, url: str) -> Any:
    """Return what feedparser makes of it, with a picture's words as `caption_title` and so on."""
    refuse_entities(file)
    file.seek(0)
    xml = file.read()
    # feedparser would take a picture's title and description for those of its entry.
    prefix = re.escape(found[1]) if (found := _MEDIA_PREFIX.search(xml)) else b"media"
    caption = rb"<(/?)%b:(title|description)(?:\s[^<>]*?)?(/?)>" % prefix
    renamed = io.BytesIO(re.sub(caption, rb"<\1caption_\2\3>", xml))
    headers = {"content-type": content_type or "application/xml", "content-location": url}
    # Our writer drops scripts itself, and the sanitizer would drop formulas too.
    return feedparser.parse(renamed, response_headers=headers, sanitize_html=False)


def title_of_entry(entry: Any) -> str:
    try:
        return title_in(_html(entry.get("title_detail")) or entry.get("caption_title", ""))
    except WebError:  # nested too deeply
        return ""


def date_of_entry(entry: Any) -> str:
    """Return the date as the feed writes it."""
    # `in` comes first, since asking for a missing "updated" prints a deprecation warning.
    return next((entry[name] for name in ("published", "updated") if name in entry), "")


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    parsed = parse_feed(file, content_type, url)
    feed, is_damaged = parsed.feed, isinstance(parsed.get("bozo_exception"), SAXException)
    title = title_of_entry(feed)
    opening = f"<h1>{escape(title)}</h1><div>{_html(feed.get('subtitle_detail'))}</div>"
    sections, left_out = [markdown_of(opening, url)], 0
    for entry in parsed.entries:
        try:  # each on its own, or one's unclosed tag would swallow the rest
            sections.append(markdown_of(_entry_html(entry), entry.get("link") or url))
        except WebError:
            left_out += 1
    if not (text := "\n\n".join(filter(None, sections))) and is_damaged:
        raise unreadable("its XML is damaged")
    notices = [
        is_damaged and "The feed's XML is damaged, so entries may be missing.",
        left_out and f"Left out {count(left_out, 'entry', 'entries')} nested too deeply to read.",
        not (parsed.entries or is_damaged) and "The feed has no entries.",
    ]
    return Page(
        text,
        title or None,
        language=one_line(feed.get("language") or "", 35) or None,
        format="feed",
        notice=" ".join(notice for notice in notices if notice) or None,
        encoding=parsed.get("encoding") or None,
    )


def _entry_html(entry: Any) -> str:
    heading = escape(title_of_entry(entry) or "Untitled")
    if link := entry.get("link"):
        heading = f'<a href="{escape(link)}">{heading}</a>'
    when = date_of_entry(entry)
    authors = "; ".join(filter(None, (one.get("name") for one in entry.get("authors", ()))))
    byline = " · ".join(filter(None, [authors, find_date(when) or when]))
    content = max(map(_html, [*entry.get("content", ()), entry.get("summary_detail")]), key=len)
    content = content or entry.get("caption_description", "")  # all that a video's entry has
    return f"<h2>{heading}</h2><p>{escape(byline)}</p><div>{content}</div>"


def _html(detail: Any) -> str:
    if not detail:
        return ""
    if "html" in detail.type:
        return str(detail.value)
    return escape(detail.value).replace("\n\n", "<p>") if detail.type.startswith("text/") else ""
