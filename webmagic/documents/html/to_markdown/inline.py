"""Write the text of one block or cell as Markdown: emphasis, links, code and formulas."""

from __future__ import annotations

import re
from functools import cached_property

from webmagic.documents.html.dom.document import (
    END,
    IMAGE,
    LINE_BREAK,
    Formula,
    SegmentedPage,
    Span,
)
from webmagic.documents.html.to_markdown.link_targets import Links
from webmagic.text.escaping import (
    backticks,
    delimited,
    escape,
    escape_around_tex,
    may_hold_syntax,
    may_hold_tex,
)

_BREAK = "\x1f"  # white space to str.strip, so emphasis and links close before it
_MARKERS = {"strong": "**", "em": "*", "del": "~~"}
_PERMALINKS = frozenset("#¶§🔗")
_TEX_COMMAND = re.compile(r"\\(?:frac|sum|int|math[a-z]+|alpha|beta|sqrt|cdot|times|left|begin)\b")


class InlineWriter:
    """Writes the text of one page's blocks as Markdown, with emphasis, links and formulas."""

    def __init__(self, doc: SegmentedPage, links: Links, html: str) -> None:
        self.parts, self.marks, self.alts = doc.parts, doc.marks, doc.alts
        self.links = links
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
            elif target := self.links.target(href):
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
