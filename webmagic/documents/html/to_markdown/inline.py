"""Write the text of one block or cell as Markdown: emphasis, links, code and formulas."""

from __future__ import annotations

import re
from functools import cached_property
from urllib.parse import quote

from webmagic.documents.html.dom.document import (
    END,
    IMAGE,
    LINE_BREAK,
    Formula,
    SegmentedPage,
    Span,
)
from webmagic.text.escaping import (
    backticks,
    delimited,
    escape,
    escape_around_tex,
    may_hold_syntax,
    may_hold_tex,
)
from webmagic.text.urls import is_web_url, mask, resolve

_BREAK = "\x1f"  # white space to str.strip, so emphasis and links close before it
_MARKERS = {"strong": "**", "em": "*", "del": "~~"}
_PERMALINKS = frozenset("#¶§🔗")
_TEX_COMMAND = re.compile(r"\\(?:frac|sum|int|math[a-z]+|alpha|beta|sqrt|cdot|times|left|begin)\b")
_ORIGIN = re.compile(r"https?://[^/?#]+", re.IGNORECASE)
_SCHEME = re.compile(r"[^/?#]*:")
_PLAIN_PATH = re.compile(r"(?:[\w-]+/)*[\w-][\w.-]*(?:#[\w.-]+)?")
_AWKWARD = re.compile(r"""[\x00-\x20\s<>"\\|`()]|&(?=#?\w+;)""")
_ORDINARY = re.compile(r"[A-Za-z0-9/:.?=%#_+-]*")  # much quicker to match than _AWKWARD is to miss
_PAIRED = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")
_MAX_BASE = 2_000  # every relative link repeats it


class Links:
    """Resolves the links of one page against its URL or its <base>."""

    def __init__(self, url: str, declared_base: str) -> None:
        base = mask(url)
        if declared_base and is_web_url(declared := _join(base, declared_base.strip())):
            base = declared
        self.base = base if len(base) <= _MAX_BASE else ""
        origin = _ORIGIN.match(self.base)
        self.origin = origin[0] if origin else ""
        path = re.split("[?#]", self.base)[0][len(self.origin) :]
        self.folder = self.origin and f"{self.origin}{path.rpartition('/')[0]}/"

    def target(self, href: str) -> str:
        """Return "" for a link that leads nowhere, or to a script."""
        href = href.strip()
        if not href.isprintable():
            href = re.sub("[\t\r\n]", "", href)
        # The commonest forms keep the page's spelling, and are spared the time of resolving.
        if href.startswith(("https://", "http://", "mailto:", "ftp://")):
            pass
        elif href in ("", "#") or (_SCHEME.match(href) and not is_web_url(href)):
            return ""
        elif href[0] == "/" and href[1:2] != "/" and "/." not in href and "\\" not in href:
            href = self.origin + href
        elif _PLAIN_PATH.fullmatch(href) and self.folder:
            href = self.folder + href
        elif href[0] == "#":
            href = self.base.partition("#")[0] + href
        elif "://" in self.base:
            href = _join(self.base, href)
        if not _ORDINARY.fullmatch(href):
            safe = "()" if _PAIRED.fullmatch(href) else ""
            href = _AWKWARD.sub(lambda m: "&amp;" if m[0] == "&" else quote(m[0], safe), href)
        return href


def _join(base: str, href: str) -> str:
    try:
        return resolve(base, href)
    except ValueError:  # such as "//[", which no browser could follow either
        return ""


class InlineWriter:
    """Writes the text of one page's blocks as Markdown, with emphasis, links and formulas."""

    def __init__(self, doc: SegmentedPage, links: Links | None, html: str) -> None:
        self.parts, self.marks, self.alts = doc.parts, doc.marks, doc.alts
        self.links = links  # with none, a link is written as its words alone
        self.html = html

    @cached_property
    def typesets_tex(self) -> bool:
        return any(name in self.html for name in ("MathJax", "mathjax", "katex"))

    def lines(
        self, start: int, end: int, spans: tuple[Span, ...] = (), *, heading: bool = False
    ) -> list[str]:
        """Return the lines of a range of parts, which starts inside `spans`."""
        parts, marks = self.parts, self.marks
        plain = "".join(parts[start:end])
        risky = may_hold_syntax(plain)
        if end - start == 1 and not (risky or spans or start in marks):
            return [_single_spaced(plain)]
        brackets = dollars = tex = False
        if risky:
            brackets = "](" in plain or "]:" in plain
            if "$" in plain or "\\" in plain:
                tex = may_hold_tex(plain) and bool(_TEX_COMMAND.search(plain) or self.typesets_tex)
                dollars = plain.count("$") > 1 or any(
                    type(marks.get(at)) is Formula for at in range(start, end)
                )

        out: list[str] = []
        opened: list[tuple[Span, int]] = []
        styles: list[str] = []
        for span in spans:
            opened.append((span, 0))
            styles.append(span[0])
        for at in range(start, end):
            mark = marks.get(at)
            if mark is None:
                text = parts[at]
                if "code" not in styles:
                    if tex:
                        text = escape_around_tex(text, brackets=brackets or "link" in styles)
                    elif (risky and may_hold_syntax(text)) or "[" in text:
                        text = escape(text, brackets=brackets or "link" in styles, dollars=dollars)
                    # Spans that a style sheet sets apart: "<span>Price</span><span>Sale</span>".
                    if out and text[:1].isupper() and _ends_word(parts[at - 1]) and not styles:
                        text = " " + text
                out.append(text)
            elif mark is END:
                if opened:
                    styles.pop()
                    self._close(out, opened.pop(), styles, at + 1, end, heading)
            elif mark is LINE_BREAK:
                out.append(" " if "code" in styles else _BREAK)
            elif isinstance(mark, Formula):
                out.append(mark.tex if "code" in styles else delimited(*mark))
            elif not isinstance(mark, str):
                opened.append((mark, len(out)))
                styles.append(mark[0])
            elif mark is IMAGE and (not plain or plain.isspace()):
                out.append(escape(self.alts[at], brackets=True, dollars=True) + " ")
        while opened:
            styles.pop()
            self._close(out, opened.pop(), styles, end, end, heading)
        if _BREAK not in (whole := "".join(out)):
            return [line] if (line := _single_spaced(whole)) else []
        return [*filter(None, map(_single_spaced, whole.split(_BREAK)))]

    def _close(
        self,
        out: list[str],
        opened: tuple[Span, int],
        outer: list[str],
        after: int,
        end: int,
        heading: bool,
    ) -> None:
        """Put the span's style on all of `out` from where it opened."""
        (style, node), first = opened
        inner = "".join(out[first:])
        core = inner.strip()
        if not core or "code" in outer or (style in outer and style not in ("sup", "sub")):
            return
        lead, _, trail = inner.partition(core)
        before = first - 1
        while before >= 0 and not out[before] and first - before < 30:
            before -= 1
        previous = (out[before] if before >= 0 and not lead else "") or " "

        if style == "link":
            href = node.attributes.get("href") or ""
            in_page = href.startswith("#")
            if core in _PERMALINKS or core == "\u200b":
                core = "" if in_page or heading else core
            elif in_page and (heading or "sup" in outer or core.startswith("<sup>")):
                core = core.replace("\\[", "[").replace("\\]", "]") if len(core) < 16 else core
                if core.endswith("]") and self._next_character(after, end) in "(:":
                    core = core[:-1] + "\\]"
            elif self.links and (target := self.links.target(href)):
                core = f"[{core.replace(_BREAK, ' ')}]({target})"
                if previous.endswith("!"):  # which would make it an image
                    out[before] = previous[:-1] + "\\!"
                elif previous.endswith(")") and previous.startswith("[") and not outer:
                    lead = " "
        elif style == "code":
            if previous.endswith("`"):
                lead = " "
            fence = backticks(core, 1)
            core = f"{fence} {core} {fence}" if len(fence) > 1 else f"`{core}`"
        elif style == "quote":
            core = f"“{core}”"
        elif style in ("sup", "sub"):
            core = f"<{style}>{core}</{style}>"
        elif not (heading and style == "strong"):
            marker = _MARKERS[style]
            following = " " if trail else self._next_character(after, end)
            # Markers hold only where they flank words, and never beside other markers.
            holds = not (
                (previous[-1].isalnum() and not core[0].isalnum())
                or (following.isalnum() and not core[-1].isalnum())
                or previous[-1] == marker[0]
                or (core[0] == marker[0]) != (core[-1] == marker[0])
            )
            if style == "del" and not holds:  # struck text must never read as current
                core = f"<del>{core}</del>"
            elif holds and (style == "del" or any(map(str.isalnum, core))):
                core = f"{marker}{core}{marker}"
        out[first:] = [lead + core + trail]

    def _next_character(self, at: int, end: int) -> str:
        parts = self.parts
        for position in range(at, min(end, at + 30)):
            if parts[position]:
                return parts[position][0]
        return " "


def _single_spaced(line: str) -> str:
    line = line.strip()
    return line if line.isprintable() and "  " not in line else " ".join(line.split())


def _ends_word(text: str) -> bool:
    return len(text) > 2 and text[-3:].islower() and text[-1].isalpha()
