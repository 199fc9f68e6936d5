"""Read the text, metadata and tables of a JATS article."""

from __future__ import annotations

import re
from html import escape
from typing import BinaryIO
from xml.etree.ElementTree import Element

from webmagic.documents.html.converted import markdown_of, tables_of
from webmagic.documents.jats.front_matter import read_metadata, text_of
from webmagic.documents.jats.to_html import HtmlWriter
from webmagic.documents.page import NO_FULL_TEXT, Page
from webmagic.documents.safe_xml import local_name, parse_xml, unreadable
from webmagic.documents.tables.text_grid import TextGrid
from webmagic.text import count

_POINTER = re.compile(r"(?:the )?full text\b.{0,40} available as .{0,150}", re.IGNORECASE)


def read_text(file: BinaryIO, content_type: str | None, url: str) -> Page:
    articles, writer = _articles(file), HtmlWriter()
    text = markdown_of("".join(_article_html(one, writer) for one in articles), url)
    notices = []
    if len(articles) == 1:
        page = read_metadata(articles[0])
    else:
        page = Page(format="jats")
        notices.append(f"The file holds {len(articles):,} articles, which follow each other.")
    if not all(map(_has_full_text, articles)):
        notices.append(NO_FULL_TEXT)
    pictured = [count(number, kind) for kind, number in writer.pictured.items()]
    if pictured:
        notices.append(f"Left out, since the file has only pictures: {' and '.join(pictured)}.")
    return page._replace(text=text, notice=" ".join(notices) or None)


def read_tables(file: BinaryIO, content_type: str | None, url: str) -> list[TextGrid]:
    articles, writer = _articles(file), HtmlWriter(notes_in_tables=True)
    html = "".join(_article_html(one, writer) for one in articles)
    if writer.pictured["table"] and "<table" not in html:
        raise unreadable("its tables are only pictures")
    grids = tables_of(html, read_metadata(articles[0]).language or "en")  # JATS's default
    if pictured := writer.pictured["table"]:
        note = f"The file has {count(pictured, 'other table')} as pictures."
        return [grid._replace(notes=[*grid.notes, note]) for grid in grids]
    return grids


def _articles(file: BinaryIO) -> list[Element]:
    """Return the articles, whichever service's envelope they are in, without namespaces."""
    root = parse_xml(file)
    for element in root.iter():
        element.tag = local_name(element.tag)
        element.attrib = {local_name(name): value for name, value in element.attrib.items()}
    if not (articles := list(root.iter("article"))):
        said = text_of(root)[:200].rstrip(".")
        raise unreadable(f"it holds no article{said and f', only “{said}”'}")
    return articles


def _article_html(article: Element, writer: HtmlWriter, level: int = 1) -> str:
    """An article's title and abstracts are in its metadata. So are a sub-article's."""
    front = next((child for child in article if child.tag in ("front", "front-stub")), article)
    meta = next(front.iter("article-meta"), front)
    titles = [*meta.findall("title-group/article-title"), *meta.findall("title-group/subtitle")]
    parts = [f"<h{level}>{': '.join(writer.content(one, level) for one in titles)}</h{level}>"]
    for child in meta:
        if child.tag in ("abstract", "trans-abstract"):
            parts.append(writer.section(child, level + 1, "Abstract"))
    for group in meta.findall("kwd-group"):
        if keywords := "; ".join(writer.content(one, level) for one in group.iter("kwd")):
            label = text_of(group.find("title")).rstrip(":") or "Keywords"
            parts.append(f"<p>{escape(label)}: {keywords}</p>")
    for child in article:
        if child.tag in ("body", "back", "floats-group", "floats-wrap"):
            parts.append(writer.section(child, level + 1))
        elif child.tag in ("sub-article", "response"):
            parts.append(_article_html(child, writer, min(level + 1, 6)))
    return "".join(parts)


def _has_full_text(article: Element) -> bool:
    # The body of a scanned article has only links to the pictures of its pages, or to a PDF.
    paragraphs = [*article.findall("body/p"), *article.findall("body//sec/p")]
    return any(text and not _POINTER.fullmatch(text) for text in map(text_of, paragraphs))
