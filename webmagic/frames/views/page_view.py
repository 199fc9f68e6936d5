"""A whole page, typeset. Nothing in it loads, runs or is taken for maths."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from webmagic.frames.views import markup
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text import one_line, strip_controls
from webmagic.text.urls import is_web_url

# The only HTML that our Markdown holds. Any other tag is the page's text.
_OWN_TAG = re.compile(r"<br>|</?su[bp]>")
_FIXED_HTML = {
    # A wide table scrolls, where squeezing it would split its numbers.
    "table_open": '<div style="overflow:auto"><table style="table-layout:auto;margin:8px 0">',
    "table_close": "</table></div>",
    "th_open": f'<th style="{markup.CELL}">',
    "td_open": f'<td style="{markup.CELL}">',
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
    rules = {"text": _text, "html_inline": _tag, "link_open": _link, "image": _image}
    for name, rule in (rules | dict.fromkeys(_FIXED_HTML, _fixed)).items():
        parser.add_render_rule(name, rule)
    return parser


def _fixed(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    return _FIXED_HTML[tokens[place].type]


def _text(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    return str(markup.join([tokens[place].content]))


def _tag(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    tag = tokens[place].content
    return tag if _OWN_TAG.fullmatch(tag) else str(escape(tag))


def _link(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    url = str(tokens[place].attrs["href"])
    if not is_web_url(url):
        return "<a>"
    return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">'


def _image(renderer: Any, tokens: Sequence[Token], place: int, *_: Any) -> str:
    """Name an image. Loading it would tell its site who reads the notebook, and when."""
    description = "".join(part.content for part in tokens[place].children or ())
    return str(markup.dim(f"[image: {description}]" if description else "[image]"))
