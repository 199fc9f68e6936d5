"""Read an RSS or Atom feed as one document, with a section for each entry."""

from __future__ import annotations

from html import escape
from typing import Any, BinaryIO
from xml.sax import SAXException

import feedparser
from selectolax.lexbor import LexborHTMLParser

from webmagic.documents.html.converted import markdown_of
from webmagic.documents.page import Page
from webmagic.documents.safe_xml import refuse_entities, unreadable
from webmagic.errors import WebError
from webmagic.text import count, one_line
from webmagic.text.dates import find_date


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    refuse_entities(file)
    file.seek(0)
    headers = {"content-type": content_type or "application/xml", "content-location": url}
    # Our writer drops scripts itself, and the sanitizer would drop formulas too.
    parsed = feedparser.parse(file, response_headers=headers, sanitize_html=False)
    feed, is_damaged = parsed.feed, isinstance(parsed.get("bozo_exception"), SAXException)
    title = _plain(feed.get("title_detail"))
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
    heading = escape(_plain(entry.get("title_detail")) or "Untitled")
    if link := entry.get("link"):
        heading = f'<a href="{escape(link)}">{heading}</a>'
    # `in` comes first, since asking for a missing "updated" prints a deprecation warning.
    when = next((entry[name] for name in ("published", "updated") if name in entry), "")
    authors = "; ".join(filter(None, (one.get("name") for one in entry.get("authors", ()))))
    byline = " · ".join(filter(None, [authors, find_date(when) or when]))
    content = max(map(_html, [*entry.get("content", ()), entry.get("summary_detail")]), key=len)
    return f"<h2>{heading}</h2><p>{escape(byline)}</p><div>{content}</div>"


def _html(detail: Any) -> str:
    if not detail:
        return ""
    if "html" in detail.type:
        return str(detail.value)
    return escape(detail.value).replace("\n\n", "<p>") if detail.type.startswith("text/") else ""


def _plain(detail: Any) -> str:
    return one_line(LexborHTMLParser(_html(detail)).text(), 1000)
