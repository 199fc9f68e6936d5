"""HTML pieces in which remote text stays text.

Every helper returns `Markup`, and escapes whatever it is given that is not `Markup` already.
Combine pieces with `join` or `+`: an f-string or `str.join` gives plain text, which gets escaped.

The pieces use only what survives in an untrusted notebook: inline styles in px, inherited colours
and opacity. They also read well with no styles at all.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import LiteralString

from markupsafe import Markup, escape

from webmagic.text import one_line, strip_controls
from webmagic.urls import is_web_url

CELL = "text-align:left;vertical-align:top"
WRAPPED = "max-width:720px;overflow-wrap:anywhere"


def text(value: object, limit: int | None = None) -> Markup:
    """Show any value on one line, cut to `limit` characters. `Markup` is returned as it is."""
    return value if isinstance(value, Markup) else escape(one_line(str(value), limit))


def join(pieces: Iterable[str], separator: str = "") -> Markup:
    """Concatenate markup and plain text. Unlike `text`, this keeps the text's white space."""
    return escape(separator).join(map(_printable, pieces))


def element(tag: LiteralString, content: str = "", **attributes: object) -> Markup:
    """Make one element. Write `class_` for class, and `aria_level` for aria-level."""
    opening = ["<", tag]
    for name, value in attributes.items():
        opening += [" ", name.rstrip("_").replace("_", "-"), '="', escape(str(value)), '"']
    return Markup("".join([*opening, ">", escape(_printable(content)), "</", tag, ">"]))


def _printable(piece: str) -> str:
    return piece if isinstance(piece, Markup) else strip_controls(piece)


def link(url: str, label: str) -> Markup:
    """Link `label` to an http or https URL. Any other URL is not linked."""
    if not is_web_url(url):
        return text(label)
    return element("a", label, href=one_line(url), target="_blank", rel="noopener noreferrer")


def title_link(url: str, title: object, limit: int) -> Markup:
    return link(url, bold(isolated(text(str(title), limit))))


def bold(content: str) -> Markup:
    return element("b", content)


def isolated(content: str) -> Markup:
    """Keep right-to-left text from reordering what stands around it."""
    return element("bdi", content)


def dim(content: str) -> Markup:
    return element("span", content, style="opacity:0.7")


def line(content: str, style: str = "") -> Markup:
    if not content:
        return Markup()
    return element("div", content, style=style) if style else element("div", content)


def note(words: str) -> Markup:
    """A line of small print."""
    return line(text(words), f"font-size:12px;opacity:0.75;{WRAPPED}")


def badge(label: str) -> Markup:
    style = "color:#fff;background-color:#b3372f;border-radius:3px;padding:1px 5px;font-size:12px"
    return element("b", text(label), style=f"{style};white-space:nowrap")


def short_hash(digest: str) -> Markup:
    """Short to the eye, and whole when selected or saved."""
    style = (
        "display:inline-block;width:124px;overflow:hidden;white-space:nowrap;"
        "text-overflow:ellipsis;vertical-align:bottom;font-family:monospace;font-size:12px;"
        "opacity:0.7"
    )
    whole = one_line(str(digest))
    return element("span", whole, style=style, title=whole)


def row(cells: Iterable[str], tag: LiteralString = "td") -> Markup:
    return element("tr", join(element(tag, cell, style=CELL) for cell in cells))


def heading_row(heading: str, columns: int) -> Markup:
    """A heading over the rows that follow, as wide as the table."""
    return element("tr", element("th", text(heading, 200), colspan=columns, style=CELL))


def table(headings: Sequence[str], rows: Iterable[Markup]) -> Markup:
    head = element("thead", row(headings, "th")) if headings else Markup()
    style = "table-layout:auto;font-size:13px;line-height:1.45;margin:0 0 6px 0"
    return element("table", head + element("tbody", join(rows)), style=style)


def wrapper(content: str) -> Markup:
    # JupyterLab honours the first class, and an HTML export the second. Without them,
    # "$5 to $10" is typeset as maths.
    return element("div", content, class_="mathjax_ignore tex2jax_ignore", style="text-align:left")
