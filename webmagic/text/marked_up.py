"""Turn the marked-up titles and snippets that services send into plain text."""

from __future__ import annotations

import html
import re

from webmagic.text import string

# Only known tags go, because these fields also hold bare text such as "List<T>" or "a<b and c>d".
_ATTRIBUTES = r"""(?:\s+[\w:.-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?"""
_BLOCKS = "p|br|div|h[1-6]|li|ul|ol|sec|title|list|list-item|label|abstract|td|th|tr"
_INLINE = (
    "a|b|i|u|em|strong|span|sub|sup|inf|sc|scp|tt|italic|bold|underline|monospace|ext-link|xref"
    "|inline-formula|tex-math|math|mi|mn|mo|mrow|msub|msup|mtext"
)
_BLOCK_TAG = re.compile(rf"</?(?:\w+:)?(?:{_BLOCKS}){_ATTRIBUTES}>", re.IGNORECASE)
_INLINE_TAG = re.compile(rf"</?(?:\w+:[\w-]+|{_INLINE}){_ATTRIBUTES}>", re.IGNORECASE)
_ESCAPED_PAIR = re.compile(r"&lt;(i|b|em|su[bp]|scp)&gt;(.{0,200}?)&lt;/\1&gt;")
_EXPONENT = re.compile(r"(?<=\d)<(?:\w+:)?sup>(?=[-−+]?\d)")
_ABSTRACT_HEADING = re.compile(r"^<((?:\w+:)?(?:title|h\d))>\s*abstract\W{0,3}</\1>", re.IGNORECASE)
_HIGHLIGHT = re.compile(r'</?strong>|<span class="searchmatch">|</span>')

_MARKDOWN = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        # Looser than `markdown.LINK`, since an excerpt's addresses may hold bare spaces.
        (r"!\[[^\[\]]*\]\((?:[^()]|\([^()]*\))*\)", ""),
        (r"\[([^\[\]]*)\]\((?:https?:|mailto:|[/#.])(?:[^()]|\([^()]*\))*\)", r"\1"),
        (r"(?:^ *|(?<=[.!?|\]] ))#{1,6} ", ""),
        (r"^> |```\w*|\|(?: ?:?-{3,}:? ?\|)+", ""),
        (r"(?<![\w*])\*\*(?=[^\s*])([^*]+)\*\*", r"\1"),
        (r"`([^`]+)`", r"\1"),
        (r"\\([\[\]*_#])", r"\1"),
        (r"\[\.\.\.\]", "…"),
    ]
]
_ENOUGH_FOR_A_SNIPPET = 3000


def from_highlighted(value: object) -> str | None:
    """Read escaped text in which a search engine has marked the matching words."""
    return string(html.unescape(_HIGHLIGHT.sub("", string(value) or "")))


def from_publisher(value: object) -> str | None:
    """Read a title or abstract as publishers deposit it: in JATS, in HTML, or bare."""
    text = _ESCAPED_PAIR.sub(r"<\1>\2</\1>", string(value) or "")
    text = _ABSTRACT_HEADING.sub("", text)
    text = _EXPONENT.sub("^", text)  # or a million would read as 106
    text = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text))
    return " ".join(html.unescape(text).split()) or None


def from_markdown(value: object) -> str | None:
    """Read the start of a Markdown excerpt, leaving alone "C#", "2**8" and "__init__"."""
    text = (string(value) or "")[:_ENOUGH_FOR_A_SNIPPET]
    for pattern, replacement in _MARKDOWN:
        text = pattern.sub(replacement, text)
    return string(text)
