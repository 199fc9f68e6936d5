"""Read the text and the tables of a Word file, through mammoth's HTML."""

from __future__ import annotations

import io
import re
from typing import BinaryIO
from xml.etree.ElementTree import Element, tostring
from zipfile import ZipFile

import mammoth
from selectolax.lexbor import LexborHTMLParser

from webmagic.documents.html.converted import markdown_of, tables_of, title_in
from webmagic.documents.office.package import checked_package, is_xml, xml_part
from webmagic.documents.office.word_body import BodyRewriter
from webmagic.documents.page import Page
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.text import count, one_line

_STYLES = """
p[style-name='Title'] => h1.title:fresh
p[style-name='Caption'] => figcaption:fresh
p[style-name='Table Caption'] => figcaption:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Intense Quote'] => blockquote > p:fresh
br[type='page'] => br
br[type='column'] => br
"""
_BODY_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_BACK_LINK = re.compile(r' <a href="#(?:foot|end)note-ref-\d+">↑</a>')
_CAPTION = re.compile(r"<figcaption>((?:[^<]++|<(?!/figcaption>))*+)</figcaption><table>")
_TRACKED = ("ins", "del", "moveTo")


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    html, properties, notices = _convert(file)
    if not (text := markdown_of(html, url)):
        notices.append("The document has no text.")
    tree = LexborHTMLParser(html)
    printed = tree.css_first("h1.title") or tree.css_first("body > h1:first-child")
    # The title property often comes from a template. The author's is whoever first saved the file.
    title = title_in(printed.html or "") if printed else ""
    title = title or one_line(properties.findtext("{*}title") or "", 500)
    language = one_line(properties.findtext("{*}language") or "", 35) or None
    notice = " ".join(notices) or None
    return Page(text, title or None, language=language, format="docx", notice=notice)


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[TextGrid]:
    # Not by the file's language, which is that of the computer on which it was begun.
    return tables_of(_CAPTION.sub(_as_caption, _convert(file)[0]), None)


def _as_caption(found: re.Match[str]) -> str:
    is_a_figure = re.match(r"(?:<[^>]*>)*Fig", found[1])
    return found[0] if is_a_figure else f"<table><caption>{found[1]}</caption>"


def _convert(file: BinaryIO) -> tuple[str, Element, list[str]]:
    """Return the HTML, the file's properties, and notices."""
    rewritten, tracked, objects = io.BytesIO(), 0, 0
    with checked_package(file) as package, ZipFile(rewritten, "w") as copy:
        rewriter = BodyRewriter(
            xml_part(package, "word/numbering.xml"), xml_part(package, "word/styles.xml")
        )
        for name in filter(is_xml, dict.fromkeys(package.namelist())):
            if _BODY_PART.fullmatch(name):
                root = xml_part(package, name)
                tracked += sum(len(root.findall(f".//{{*}}{tag}")) for tag in _TRACKED)
                objects += sum(
                    len(root.findall(f".//{{*}}{tag}")) for tag in ("object", "altChunk")
                )
                rewriter.rewrite(root)
                copy.writestr(name, tostring(root, encoding="utf-8"))
            else:
                copy.writestr(name, package.read(name))
        properties = xml_part(package, "docProps/core.xml")
    result = mammoth.convert_to_html(
        rewritten,
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    notices = []
    if tracked:
        notices.append("The document has tracked changes, and is read as if all were accepted.")
    if objects:
        notices.append(f"Left out {count(objects, 'embedded object')}, such as an older equation.")
    if drawings := rewriter.drawings_left_out:
        notices.append(f"Left out the words in {count(drawings, 'drawing')}, such as a chart.")
    if symbols := sum("w:sym" in message.message for message in result.messages):
        notices.append(f"Left out {count(symbols, 'symbol')} in a font that webmagic cannot read.")
    return rewriter.complete(_BACK_LINK.sub("", result.value)), properties, notices
