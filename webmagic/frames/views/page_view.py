"""A whole page, typeset. Nothing in it loads, runs or is taken for maths."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from webmagic.frames.views import markup
from webmagic.frames.views.excerpt import FORMULA
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text import one_line, strip_controls
from webmagic.text.urls import is_web_url

# JupyterLab's export prints most tags as text, so these are drawn with the few that it keeps.
# It also drops styles, which uncovers the marks that keep 10^6 from reading as 106.
_MARK = '<span style="display:none">{}</span>'
_SHIFTED = '<span style="vertical-align:{};font-size:75%;line-height:0">'
# The only HTML that our Markdown holds. Any other tag is the page's text.
_OWN_TAGS = {
    "<br>": "<div></div>",
    "<sup>": _SHIFTED.format("super") + _MARK.format("^"),
    "<sub>": _SHIFTED.format("sub") + _MARK.format("_"),
    "</sup>": "</span>",
    "</sub>": "</span>",
}
_FIXED_HTML = {
    # A wide table scrolls, where squeezing it would split its numbers.
    "table_open": '<div style="overflow:auto"><table style="table-layout:auto;margin:8px 0">',
    "table_close": "</table></div>",
    **dict.fromkeys(["thead_open", "thead_close", "tbody_open", "tbody_close"], ""),
    "th_open": f'<td style="{markup.CELL}"><b>',
    "th_close": "</b></td>",
    "td_open": f'<td style="{markup.CELL}">',
    "paragraph_open": '<div style="margin-bottom:12px">',
    "paragraph_close": "</div>",
    "heading_close": "</b></div>",
    "s_open": '<span style="text-decoration:line-through">' + _MARK.format("~~"),
    "s_close": _MARK.format("~~") + "</span>",
    "hardbreak": _OWN_TAGS["<br>"],
    "hr": '<div style="border-top:1px solid #999;margin:12px 0"></div>',
}


class PageView:
    """What `show` returns. It displays as the page, and prints as its stored text."""

    def __init__(self, snapshot: FetchSnapshot, *, is_markdown: bool) -> None:
        self._snapshot = snapshot
        self._is_markdown = is_markdown

    def __repr__(self) -> str:
        page = self._snapshot
        heading = [page.title, page.subject, self._facts(), page.hash, *self._cautions()]
        lines = [one_line(line) for line in heading if line]
        return "\n".join([*lines, "", strip_controls(page.text or "")])

    def _repr_html_(self) -> str:
        page = self._snapshot
        title = markup.title_link(page.subject, page.title or page.subject, 300)
        source = markup.dim(markup.text(f"{self._facts()} ·")) + " " + markup.short_hash(page.hash)
        parts = [
            markup.line(title, "font-size:16px"),
            markup.line(source, "font-size:12px"),
            *map(markup.note, self._cautions()),
            markup.element("div", self._body(), dir="auto", style="margin-top:12px"),
        ]
        style = f"line-height:1.5;{markup.WRAPPED}"
        return str(markup.wrapper(markup.line(markup.join(parts), style)))

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        bundle = {"text/plain": repr(self), "text/html": self._repr_html_()}
        return bundle, {"webmagic": {"hashes": [self._snapshot.hash]}}

    def _body(self) -> Markup:
        stored = strip_controls(self._snapshot.text or "")
        if self._is_markdown:
            return Markup(_typesetter().render(stored))
        return markup.element("div", escape(stored), style="white-space:pre-wrap")

    def _facts(self) -> str:
        page = self._snapshot
        retrieval = f"{page.provider}, {page.retrieved_at[:16].replace('T', ' ')} UTC"
        return " · ".join(filter(None, [page.author, page.published, retrieval]))

    def _cautions(self) -> list[str]:
        page = self._snapshot
        cautions = [
            page.status != "ok" and f"This is not the page: {page.error_text or page.status}",
            page.truncated and "Only the start of this page was stored.",
            page.notice,
        ]
        return [caution for caution in cautions if caution]


@functools.cache
def _typesetter() -> MarkdownIt:
    # Text past the deepest nesting is dropped, and so is a line that reads as a reference.
    parser = MarkdownIt("commonmark", {"maxNesting": 100})
    parser.enable(["table", "strikethrough"]).disable(["html_block", "reference"])
    parser.inline.ruler.before("escape", "formula", _formula)
    rules = {
        "heading_open": _heading,
        "text": _text,
        "html_inline": _tag,
        "link_open": _link,
        "image": _image,
    }
    for name, rule in (rules | dict.fromkeys(_FIXED_HTML, _fixed)).items():
        parser.add_render_rule(name, rule)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    """Take a formula as text, whole, before its stars can be read as emphasis."""
    if not (found := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _fixed(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    return "" if tokens[place].hidden else _FIXED_HTML[tokens[place].type]


def _heading(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    level = int(tokens[place].tag[1])
    style = f"font-size:{max(14, 24 - 3 * level)}px;margin:16px 0 8px 0"
    return f'<div role="heading" aria-level="{level}" style="{style}"><b>'


def _text(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    return str(markup.join([tokens[place].content]))


def _tag(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    tag = tokens[place].content
    return _OWN_TAGS.get(tag) or str(escape(tag))


def _link(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    url = str(tokens[place].attrs["href"])
    if not is_web_url(url):
        return "<a>"
    return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">'


def _image(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    """Name an image. Loading it would tell its site who reads the notebook, and when."""
    description = "".join(part.content for part in tokens[place].children or ())
    return str(markup.dim(f"[image: {description}]" if description else "[image]"))
