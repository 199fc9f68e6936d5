"""HTML pieces in which remote text stays text.

Every helper returns `Markup`, and escapes whatever it is given that is not `Markup` already.
Combine pieces with `join` or `+`: an f-string or `str.join` gives plain text, which gets escaped.

The pieces use only what survives in an untrusted notebook: inline styles in px, inherited colours
and opacity. They also read well in JupyterLab's HTML export, which drops every style and prints
most tags as text. It keeps table, tr, td, div, span, a, b, strong, em, code, pre and lists.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import LiteralString

from markupsafe import Markup, escape

from webmagic.text import one_line, strip_controls
from webmagic.text.urls import is_web_url

CELL = "text-align:left;vertical-align:top"
# For prose. With "anywhere" in place of "break-word", a table could squeeze it to one letter.
WRAPPED = "min-width:220px;max-width:720px;overflow-wrap:break-word"
REMOVED_TINT, ADDED_TINT = "rgba(248,81,73,{})", "rgba(46,160,67,{})"  # each takes its opacity
_MARKED = "background-color:rgba(255,200,0,0.4);font-weight:normal"

# An address is longer than any word or number, and may break. A date may not, at its hyphens.
_LONG_WORD = 32
_LINE_BREAKING = re.compile(rf"(?P<long>[!-~]{{{_LONG_WORD},}})|\b\d{{4}}-\d\d-\d\d\b")
_MAY_BREAK = Markup('<span style="word-break:break-all">{}</span>')
_UNBROKEN = Markup('<span style="white-space:nowrap">{}</span>')


def text(value: object, limit: int | None = None) -> Markup:
    """Show any value on one line, cut to `limit` characters. `Markup` is returned as it is."""
    return value if isinstance(value, Markup) else _with_breaks(one_line(str(value), limit))


def _with_breaks(words: str) -> Markup:
    if "-" not in words and max(map(len, words.split()), default=0) < _LONG_WORD:
        return escape(words)
    pieces, done = [], 0
    for found in _LINE_BREAKING.finditer(words):
        span = _MAY_BREAK if found["long"] else _UNBROKEN
        pieces += [words[done : found.start()], span.format(found[0])]
        done = found.end()
    return Markup().join([*pieces, words[done:]]) if pieces else escape(words)


def join(pieces: Iterable[str], separator: str = "") -> Markup:
    """Concatenate markup and plain text. Unlike `text`, this keeps the text's white space."""
    return Markup(str(escape(separator)).join(map(_content, pieces)))


def element(tag: LiteralString, content: str = "", **attributes: object) -> Markup:
    """Make one element. Write `class_` for class, and `aria_level` for aria-level."""
    opening = ["<", tag]
    for name, value in attributes.items():
        opening += [" ", name.rstrip("_").replace("_", "-"), '="', escape(str(value)), '"']
    return Markup("".join([*opening, ">", _content(content), "</", tag, ">"]))


def _content(piece: str) -> Markup:
    return piece if isinstance(piece, Markup) else _with_breaks(strip_controls(piece))


def link(url: str, label: str) -> Markup:
    """Link `label` to an http or https URL. Any other URL is not linked."""
    if not is_web_url(url):
        return text(label)
    return element("a", label, href=one_line(url), target="_blank", rel="noopener noreferrer")


def title_link(url: str, title: object, limit: int) -> Markup:
    return link(url, bold(isolated(text(str(title), limit))))


def bold(content: str) -> Markup:
    return Markup(f"<b>{_content(content)}</b>")


def isolated(content: str) -> Markup:
    """Keep right-to-left text from reordering what stands around it."""
    return Markup(f'<span dir="auto">{_content(content)}</span>')


def dim(content: str) -> Markup:
    return Markup(f'<span style="opacity:0.7">{_content(content)}</span>')


def changed(words: str, *, is_added: bool) -> Markup:
    """Pick out words that came or went."""
    tint = (ADDED_TINT if is_added else REMOVED_TINT).format(0.4)
    style = f"background-color:{tint};font-style:normal"
    return element("em", words, class_="added" if is_added else "removed", style=style)


def highlighted(words: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """Return `words` as HTML, with the spans marked. They may overlap."""
    joined: list[list[int]] = []
    for start, end in sorted(spans):
        if joined and not words[joined[-1][1] : start].strip():
            joined[-1][1] = max(end, joined[-1][1])
        else:
            joined.append([start, end])
    pieces: list[str] = []
    done = 0
    for start, end in joined:
        pieces += [words[done:start], element("strong", words[start:end], style=_MARKED)]
        done = end
    return isolated(join([*pieces, words[done:]]))


def line(content: str, style: str = "") -> Markup:
    if not content:
        return Markup()
    if style:
        return element("div", content, style=style)
    return Markup(f"<div>{_content(content)}</div>")


def note(words: str) -> Markup:
    """A line of small print."""
    return line(text(words), f"font-size:12px;opacity:0.75;{WRAPPED}")


def badge(label: str) -> Markup:
    style = "color:#fff;background-color:#b3372f;border-radius:3px;padding:1px 5px;font-size:12px"
    return element("b", text(label), style=f"{style};white-space:nowrap")


def short_hash(digest: str) -> Markup:
    """Short to the eye, and whole when selected or saved."""
    whole = escape(one_line(str(digest)))
    return Markup(_HASH.format(whole))


# A triple click selects a block, so the inner one keeps it from taking the rest of the line.
_HASH = (
    '<span style="display:inline-block;vertical-align:bottom">'
    '<span style="display:block;width:124px;overflow:hidden;white-space:nowrap;'
    'text-overflow:ellipsis;font-family:monospace;font-size:12px;opacity:0.7" title="{0}">{0}'
    "</span></span>"
)


def row(cells: Iterable[str]) -> Markup:
    drawn = (f'<td style="{CELL}">{_content(_with_room(cell))}</td>' for cell in cells)
    return Markup(f"<tr>{''.join(drawn)}</tr>")


def _with_room(cell: str) -> str:
    """Keep a table from squeezing long text into a few letters a line."""
    return cell if isinstance(cell, Markup) or len(cell) < _LONG_WORD else line(cell, WRAPPED)


def heading_row(heading: str, columns: int) -> Markup:
    """A heading over the rows that follow. An export drops `colspan`, so it skips the labels."""
    cell = element("td", bold(text(heading, 200)), colspan=columns - 1, style=CELL)
    return element("tr", element("td") + cell, class_="group")


def folded(summary: str, content: Markup) -> Markup:
    """Content that scrolls in a short box. An export would print a <details> tag as text."""
    style = "max-height:320px;overflow:auto;margin-bottom:6px"
    style += ";border-left:2px solid #999;padding-left:6px"
    return note(f"{summary}:") + element("div", content, class_="folded", style=style)


def table(headings: Sequence[str], rows: Iterable[Markup]) -> Markup:
    cells = join(element("td", bold(heading), style=CELL) for heading in headings)
    ruled = "background-color:transparent;border-bottom:1px solid #999"
    head = cells and element("tr", cells, class_="headings", style=ruled)
    style = "table-layout:auto;font-size:13px;line-height:1.45;margin:0 0 6px 0"
    return element("table", head + join(rows), style=style)


def wrapper(content: str) -> Markup:
    # JupyterLab honours the first class, and an HTML export the second. Without them,
    # "$5 to $10" is typeset as maths.
    return element("div", content, class_="mathjax_ignore tex2jax_ignore", style="text-align:left")


def status_output(statuses: Sequence[tuple[str, str]], notes: Sequence[str] = ()) -> dict[str, str]:
    """An output of status lines, each with the hash that it cites or "", and then notes."""
    plain = [" · ".join(filter(None, status)) for status in statuses]
    drawn = [
        dim(text(words)) + (" " + dim("·") + " " + short_hash(digest) if digest else "")
        for words, digest in statuses
    ]
    html = wrapper(join(line(one, "font-size:12px") for one in [*drawn, *map(text, notes)]))
    return {"text/plain": "\n".join([*plain, *notes]), "text/html": str(html)}
