"""HTML pieces in which remote text stays text.

They use only what survives in an untrusted notebook: inline styles in px, inherited colours and
opacity. They also read well with no styles at all.
"""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from webmagic.text import one_line
from webmagic.urls import is_web_url

CELL = "text-align:left;vertical-align:top"
WRAPPED = "max-width:720px;overflow-wrap:anywhere"


def text(value: object, limit: int | None = None) -> str:
    return html.escape(one_line(str(value), limit))


def link(url: str, label: str) -> str:
    """Link `label`, which is markup, to a web address. Any other address is not linked."""
    if not is_web_url(url):
        return label
    return f'<a href="{text(url)}" target="_blank" rel="noopener noreferrer">{label}</a>'


def dim(markup: str) -> str:
    return f'<span style="opacity:0.7">{markup}</span>'


def line(markup: str, style: str = "") -> str:
    if not markup:
        return ""
    return f'<div style="{style}">{markup}</div>' if style else f"<div>{markup}</div>"


def note(words: str) -> str:
    """A line of small print."""
    return line(text(words), f"font-size:12px;opacity:0.75;{WRAPPED}")


def badge(label: str) -> str:
    style = "color:#fff;background-color:#b3372f;border-radius:3px;padding:1px 5px;font-size:12px"
    return f'<b style="{style};white-space:nowrap">{text(label)}</b>'


def short_hash(digest: str) -> str:
    """Short to the eye, and whole when selected or saved."""
    style = (
        "display:inline-block;width:124px;overflow:hidden;white-space:nowrap;"
        "text-overflow:ellipsis;vertical-align:bottom;font-family:monospace;font-size:12px;"
        "opacity:0.7"
    )
    whole = text(digest)
    return f'<span style="{style}" title="{whole}">{whole}</span>'


def row(cells: Iterable[str], tag: str = "td") -> str:
    return "<tr>" + "".join(f'<{tag} style="{CELL}">{cell}</{tag}>' for cell in cells) + "</tr>"


def table(headings: Sequence[str], rows: Iterable[str]) -> str:
    head = f"<thead>{row(headings, 'th')}</thead>" if headings else ""
    return (
        '<table style="table-layout:auto;font-size:13px;line-height:1.45;margin:0 0 6px 0">'
        f"{head}<tbody>{''.join(rows)}</tbody></table>"
    )


def wrapper(markup: str) -> str:
    # JupyterLab honours the first class, and an HTML export the second. Without them,
    # "$5 to $10" is typeset as maths.
    return f'<div class="mathjax_ignore tex2jax_ignore" style="text-align:left">{markup}</div>'
