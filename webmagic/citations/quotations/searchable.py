"""One text of a page, as it is searched: where a match may start and stop, and what it spans."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from webmagic.text import one_line
from webmagic.text.markdown import LINK_TARGET, rendered
from webmagic.text.offsets import Edit, OffsetMappedText
from webmagic.text.sentences import SENTENCE_END
from webmagic.text.typography import fold_with_offsets
from webmagic.text.words import LETTER

Span = tuple[int, int]
# In "lines", such as JSON, each line stands alone. In "csv", so does each field.
Syntax = Literal["markdown", "prose", "lines", "csv"]

_SCALES = (
    "hundred|thousand|[mb]illion|trillion|lakh|crore|per ?cent|percentage"
    "|Mill?ion|Milliard|milliard|mill[oó]n|Prozent"
)
_UNITS = "(?:one|two|three|four|five|six|seven|eight|nine)"
_TENS = "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_BELOW_100 = rf"{_UNITS}|ten|eleven|twelve|\w+teen|{_TENS}"
_HUNDREDS = "(?:hundred|thousand|[mb]illion)"
_PARTS = "(?:half|(?:third|quarter|fourth|fifth|sixth|seventh|eighth|ninth|tenth)s?)"
# Places where a match would start or stop inside a word or a number.
_INSIDE = re.compile(
    rf"""(?<={LETTER})(?={LETTER}|'t\b) | (?<=n')(?=t\b)            # un|safe, can|'t
       | (?<={LETTER})(?=-{LETTER}) | (?<={LETTER}-)(?={LETTER})    # risk|-free, non-|toxic
       | (?<=\d[.,^:/⁄'–·])(?=\d) | (?<=\d)(?=[.,:/⁄'–·]\d|\^)      # 2.|5, 1|/2, 10–|20, 10|^6
       | (?<=\^) | (?<=\^[-−+]) | (?<=\d[eE][-−+]) | (?<=\d[eE])(?=[−+]\d)
       | (?<=\d)(?=[ ]?[×x*][ ]?10\^|[ ]\d⁄|[ ]?[%‰]|\+|[万萬亿億千百]|[ ](?:{_SCALES}))
       | (?<=[-−–+.])(?<!\w.)(?<!\.\.)(?=[$£€¥]?\d) | (?<=[-−][$£€¥])(?=\d)  # -|4, .|5, -$|4
       | (?:(?<=[<>≤≥±~≈−])|(?<=[<>≤≥±~≈−][ ]))(?=[$£€¥]?\.?\d)     # <|5
       | (?<=\d)(?<!\d{{4}})(?=[ ]\d{{3}}\b) | (?<=\d[ ])(?<!\d{{4}}[ ])(?=\d{{3}}\b)  # 1| 000
       | (?<=[零一二三四五六七八九十百千万])(?=[零一二三四五六七八九十百千万亿])""",
    re.VERBOSE,
)
# The same, for what a look behind of fixed width cannot see: two| hundred, two |thirds,
# half |a million, twenty |five, 5 mg|/kg.
_INSIDE_A_QUANTITY = (
    (re.compile(rf"\b(?:{_BELOW_100})$"), re.compile(rf" (?:{_SCALES}|{_PARTS}\b)")),
    (re.compile(rf"\b(?:{_BELOW_100}) $"), re.compile(rf"(?:{_HUNDREDS}|{_PARTS})\b")),
    (re.compile(rf"\b{_PARTS} (?:of )?(?:a )?$"), re.compile(rf"(?:a )?{_HUNDREDS}\b")),
    (re.compile(rf"\b{_TENS}$"), re.compile(rf" {_UNITS}\b")),
    (re.compile(rf"\b{_TENS} $"), re.compile(rf"{_UNITS}\b")),
    (re.compile(rf"{_HUNDREDS}$"), re.compile(rf" (?:and )?(?:{_BELOW_100})\b")),
    (re.compile(rf"{_HUNDREDS} (?:and )?$"), re.compile(rf"(?:{_BELOW_100})\b")),
    (re.compile(r"\d ?[^\W\d]{0,5}$"), re.compile(r"/\w")),
)
_PARAGRAPH_BREAK = re.compile(r"\n(?=[ \t>]*+(?:\n|[-*+] |\d{1,3}[.)] |\||#{1,6} |```))")
_TABLE_ROW = re.compile(r"^\| .* \|$", re.MULTILINE)
_BETWEEN_CELLS = re.compile(r"(?<= )\|(?= )")
_BLANK_LINE = re.compile(r"\n(?=[ \t]*+\n)")
_NEWLINE = re.compile("\n")
# Between digits it stays, or 12 above 700 would read as one number.
_CELL_BREAK = re.compile(r"<br>(?<!\\<br>)(?!(?<=\d<br>)\d)")
# Struck text, and the alternative text of a hosted reader's images. Code is passed over.
_NOT_SAID = re.compile(
    r"""\\. | ^```(?s:.*?)^``` | `[^`\n]++`
      | (?P<span> ~~(?=[^\s~])(?:\\.|[^\\~\n]|~(?!~)|\n(?!\n))++~~
                | <del>(?:[^<\n]|<(?!/?del>)|\n(?!\n))*+</del> | !\[[^\[\]]*+\](?=\() )""",
    re.VERBOSE | re.MULTILINE,
)
_SUPERSCRIPT = re.compile(r"(?<!\\)<sup>((?:[^<]|<(?!/?sup>)){1,2000}+)</sup>")
_BRACKETED_NOTE = re.compile(r"(?:\[[^\[\]]{1,30}\],? ?)+")
_NUMBERED_NOTE = re.compile(r"[1-9]\d{0,2}(?:[,–-] ?\d{1,3})*|[*†‡]+")
_TAKES_A_NOTE = re.compile(r"(?:[.,;:!?”’\"]|[a-z]{4})[*_\[]*$")
_CONTEXT = 2_000  # characters, for a text that has no sentences


class Searchable:
    """A stored text, folded. Spans are in `text`, and `origin` leads back to `stored`."""

    def __init__(self, stored: str, syntax: Syntax, removed: Sequence[Edit] = ()) -> None:
        self.stored, self.syntax, self.removed = stored, syntax, removed
        shown = OffsetMappedText(stored).edited(removed)
        if syntax == "markdown":
            shown = OffsetMappedText(_TABLE_ROW.sub(_without_pipes, shown.text), shown)
            shown = rendered(shown.sub(_CELL_BREAK, " "))
        self._shown, self._folded = shown, fold_with_offsets(shown)
        self.text = self._folded.text

    def origin(self, start: int, end: int) -> Span:
        return self._folded.origin(start, end)

    def find(self, pattern: str | re.Pattern[str], within: Span | None = None) -> Iterator[Span]:
        """Yield the matches that are whole words and numbers, and that the page does say."""
        at, stop = within or (0, len(self.text))
        while span := self._next(pattern, at, stop):
            if self._may_cut(span[0]) and self._may_cut(span[1]) and self._is_said(span):
                yield span
            at = span[0] + 1

    def find_markup(self, markdown: str) -> Span | None:
        """Return the stored span of Markdown that was copied with its marks."""
        raw = fold_with_offsets(OffsetMappedText(self.stored))
        targets = [found.span() for found in LINK_TARGET.finditer(self.stored)]
        start = -1
        while (start := raw.text.find(markdown, start + 1)) >= 0:
            end = start + len(markdown)
            span = raw.origin(start, end)
            # With marks in the way, only what a reader sees can tell "un**safe**" from "**safe**".
            is_whole = all(self._may_cut(self._folded.offset_of(edge)) for edge in span)
            if is_whole and not _splits(span, targets) and not _splits(span, self._not_said):
                return span
        return None

    def paragraph(self, offset: int) -> Span:
        breaks, offset_of = self._breaks, self._folded.offset_of
        after = bisect_right(breaks, offset, key=offset_of)
        start = offset_of(breaks[after - 1]) if after else 0
        return start, offset_of(breaks[after]) if after < len(breaks) else len(self.text)

    def sentences(self, start: int, end: int) -> Span:
        """Widen a span to the sentences that hold it, whose other words may change its sense."""
        first, last = self.paragraph(start)[0], self.paragraph(end - 1)[1]
        if first < start - _CONTEXT:
            first = self.text.find(" ", start - _CONTEXT, start) + 1 or start
        if last > end + _CONTEXT:
            last = max(end, self.text.rfind(" ", end, end + _CONTEXT))
        for found in SENTENCE_END.finditer(self.text, first, start + 1):
            first = found.end() if found.end() <= start else first
        closing = SENTENCE_END.search(self.text, max(start, end - 2), last)
        return first, max(end, closing.end()) if closing else last

    def as_printed(self, start: int, end: int) -> str:
        """Return a span in the page's own typography, with no Markdown."""
        if start >= end:
            return ""
        start, end = map(self._shown.offset_of, self.origin(start, end))
        return one_line(self._shown.text[start:end])

    @cached_property
    def without_notes(self) -> Searchable | None:
        """The same text with no footnote marks, if it has any."""
        marks = [
            (*found.span(), "")
            for found in (_SUPERSCRIPT.finditer(self.stored) if "<sup>" in self.stored else ())
            if self.syntax == "markdown" and _is_note(found)
        ]
        return Searchable(self.stored, self.syntax, marks) if marks else None

    def _next(self, pattern: str | re.Pattern[str], start: int, stop: int) -> Span | None:
        if isinstance(pattern, str):
            at = self.text.find(pattern, start, stop)
            return (at, at + len(pattern)) if at >= 0 else None
        found = pattern.search(self.text, start, stop)
        return found.span() if found else None

    def _may_cut(self, at: int) -> bool:
        text = self.text
        for before, after in _INSIDE_A_QUANTITY:
            if after.match(text, at) and before.search(text[max(0, at - 16) : at].lower()):
                return False
        if not _INSIDE.match(text, at):
            return True
        if self.paragraph(at + 1)[0] >= at:
            return True
        # A style sheet may set "**Heading**The text" on two lines.
        if text[at - 1].islower() and text[at].isupper():
            return self.stored.endswith("**", 0, self.origin(at, at + 1)[0])
        if self.syntax == "csv" and "," in text[max(0, at - 1) : at + 1]:
            place = self.origin(at - 1, at)[1]
            line = self.stored[self.stored.rfind("\n", 0, place) + 1 : place]
            return line.count('"') % 2 == 0
        return False

    def _is_said(self, span: Span) -> bool:
        return not (self._not_said and _splits(self.origin(*span), self._not_said))

    @cached_property
    def _breaks(self) -> list[int]:
        """Where each paragraph or cell starts in the stored text."""
        by_syntax = {"markdown": _PARAGRAPH_BREAK, "prose": _BLANK_LINE}
        found = by_syntax.get(self.syntax, _NEWLINE).finditer(self.stored)
        starts = [one.end() for one in found]
        for row in _TABLE_ROW.finditer(self.stored) if self.syntax == "markdown" else ():
            starts += [one.end() + 1 for one in _BETWEEN_CELLS.finditer(self.stored, *row.span())]
        return sorted(starts)

    @cached_property
    def _not_said(self) -> list[Span]:
        stored = self.stored
        if self.syntax != "markdown" or not ("~~" in stored or "<del>" in stored or "![" in stored):
            return []
        return [found.span() for found in _NOT_SAID.finditer(stored) if found["span"]]


def _without_pipes(row: re.Match[str]) -> str:
    """Between two numbers the pipe stays, or they would read as one."""
    return re.sub(r"(?<=\D )\|(?= )|(?<= )\|(?= \D)", " ", row[0])


def _splits(span: Span, wholes: list[Span]) -> bool:
    """Say whether a span starts or ends strictly inside one of `wholes`, which are in order."""
    for edge in span:
        before = bisect_left(wholes, (edge, 0))
        if before and edge < wholes[before - 1][1]:
            return True
    return False


def _is_note(superscript: re.Match[str]) -> bool:
    mark = rendered(superscript[1]).text.strip()
    if _BRACKETED_NOTE.fullmatch(mark):
        return True
    before = superscript.string[max(0, superscript.start() - 8) : superscript.start()]
    is_unit = mark in ("2", "3") and before[-1:].isalpha()  # as in miles²
    return bool(_NUMBERED_NOTE.fullmatch(mark) and _TAKES_A_NOTE.search(before) and not is_unit)
