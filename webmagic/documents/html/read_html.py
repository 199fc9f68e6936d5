"""Read the text and the tables of an HTML page."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, BinaryIO

from webmagic.documents.html.dom.parse import Parsed, blocks_of, parse, text_nodes, whole_page
from webmagic.documents.html.dom.parser_limits import check_size
from webmagic.documents.html.html_grids import text_grids
from webmagic.documents.html.main_text.select import choose_blocks
from webmagic.documents.html.metadata.extract import read_metadata
from webmagic.documents.html.stand_ins.bot_challenge import SHORT, is_challenge_page
from webmagic.documents.html.stand_ins.js_required import is_shell, says_something, uncover
from webmagic.documents.html.stand_ins.meta_refresh import forwards_to
from webmagic.documents.html.to_markdown.blocks import write_markdown
from webmagic.documents.html.to_markdown.inline import InlineWriter, Links
from webmagic.documents.page import BLOCKED, NEEDS_SCRIPTS, NO_TEXT, PAYWALLED, UNCOVERED, Page
from webmagic.documents.plain import decode, size_of, with_encoding
from webmagic.documents.tables.text_grid import TextGrid

if TYPE_CHECKING:
    from webmagic.documents.html.stand_ins.wall_phrases import Wall

_TABLE = re.compile("<table", re.IGNORECASE)


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    encoding, html = decode_html(file, content_type, url)
    return with_encoding(read_html(html, url), encoding, file)


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[TextGrid]:
    _, html = decode_html(file, content_type, url)
    if not _TABLE.search(html):
        return []
    parsed = parse(html, only_tables=True)
    return text_grids(parsed.doc, parsed.head.language)


def read_whole_text(file: BinaryIO, content_type: str | None, url: str) -> str:
    """Return all that a page shows as Markdown, with nothing that only an attribute holds."""
    _, html = decode_html(file, content_type, url)
    doc = whole_page(html)
    doc.alts = dict.fromkeys(doc.alts, "")
    return write_markdown(doc, list(range(len(doc.blocks))), InlineWriter(doc, None, html))


def read_text_nodes(file: BinaryIO, content_type: str | None, url: str) -> str:
    return text_nodes(decode_html(file, content_type, url)[1])


def decode_html(file: BinaryIO, content_type: str | None, url: str) -> tuple[str, str]:
    """Return the encoding's name and the text. A file past the size limit is not loaded."""
    check_size(size_of(file))
    return decode(file.read(), content_type, url)


def read_html(html: str, url: str) -> Page:
    parsed = parse(html)
    tree, head, doc = parsed
    is_short = len(doc.texts) < 100 and sum(map(len, doc.texts)) < 4 * SHORT
    if is_short and is_challenge_page(head.title, " ".join(" ".join(doc.texts).split()), html):
        return Page(title=head.title or None, status="blocked", notice=BLOCKED)

    chosen = choose_blocks(doc, head, url)
    is_empty = is_shell(parsed, chosen, html)
    says_little = is_short or sum(len(doc.texts[index]) for index in chosen) < SHORT
    if says_little and (wall := _wall(parsed, chosen, url, is_empty)):
        said = write_markdown(doc, chosen, InlineWriter(doc, None, html)) if wall.explains else ""
        return Page(said, head.title or None, status=wall.status, notice=wall.notice)
    was_hidden = is_empty and "<script" in html and uncover(tree)
    if was_hidden:
        doc = blocks_of(tree, html)
        parsed, chosen = parsed._replace(doc=doc), choose_blocks(doc, head, url)
        is_empty = not says_something(doc, chosen)
    if is_empty:
        cause = NEEDS_SCRIPTS if "<script" in html else NO_TEXT
        return read_metadata(parsed, [], url)._replace(status="empty", notice=cause)

    text = write_markdown(doc, chosen, InlineWriter(doc, Links(url, head.base), html))
    page = read_metadata(parsed, chosen, url)
    if not text:
        return page._replace(status="empty", notice=NO_TEXT)
    notice = PAYWALLED if head.declares_a_paywall() else UNCOVERED if was_hidden else None
    return page._replace(text=text, notice=notice)


def _wall(parsed: Parsed, chosen: list[int], url: str, is_shell: bool) -> Wall | None:
    # Their patterns take time to compile, and most pages are too long to need them.
    from webmagic.documents.html.stand_ins.wall_phrases import FORWARDING
    from webmagic.documents.html.stand_ins.walls import wall_in_html

    if wall := wall_in_html(parsed, chosen, is_shell=is_shell):
        return wall
    return FORWARDING if "refresh" in parsed.head.meta and forwards_to(parsed, url) else None
