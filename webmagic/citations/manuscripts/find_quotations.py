"""The quotations in a run of paragraphs, each with what is cited for it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webmagic.citations.manuscripts.marks import Quoted, quoted_spans
from webmagic.citations.manuscripts.paragraph import (
    AS_TYPED,
    CITATION,
    Citation,
    Citations,
    Paragraph,
)
from webmagic.text import one_line
from webmagic.text.words import UNSPACED

MIN_WORDS = 4  # fewer are more often a name, a term or irony

_C = CITATION.pattern
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}][^\s{UNSPACED}]*")
# Citations that stand together, as in (a; b, p. 4), are alternatives.
_GROUP = re.compile(rf"{_C}(?:(?:[\s,;()\[\]&]|and\b|pp?\.|\d)*{_C})*")
_IN_PARENTHESES = re.compile(rf"\s?(?:\((?=[^()]*{_C})[^()]*\)|\[(?=[^\[\]]*{_C})[^\[\]]*\]|{_C})")
_ATTRIBUTION = re.compile(
    rf"(?:\n\s*(?:[—–―]|--|Source:)[^\n]*|(?<=[.!?\"”’]) +(?:[—–―]|--?) [^\n—–]*{_C}[^\n]*)\s*\Z"
)
_NAMES_A_SOURCE = re.compile(rf"\s*(?:[—–―(\[]|--|Source\b|{_C})")
_INTRODUCES = re.compile(rf"[:,]\s*(?:[(\[]?{_C}+[)\]]?\s*)?\Z")
_OWN_CLAUSE = 300  # characters


class Quotation(NamedTuple):
    text: str
    place: str
    cited: list[Citation]  # next in its paragraph
    cited_before: list[Citation]
    before: str = ""  # the writer's own words
    after: str = ""
    lacks: str = ""  # its "opening" or "closing" mark


def quotations_in(
    paragraphs: Sequence[Paragraph], citations: Citations, place: str
) -> Iterator[Quotation]:
    """`place` is the file or cell. A quotation's line is added to it."""
    paragraphs = list(_joined(paragraphs))
    for number, paragraph in enumerate(paragraphs):
        text = paragraph.text
        if paragraph.is_block_quote:
            cited = _cited_for_block(paragraphs[max(0, number - 1) : number + 2], paragraph)
            if words := _block_words(text):
                where = f"{place} line {paragraph.line}".strip()
                yield Quotation(words, where, citations.in_text(cited), [])
            continue
        groups = list(_GROUP.finditer(text))
        line_breaks = [found.start() for found in re.finditer("\n", text)]
        for start, end, lacks in quoted_spans(text):
            words = _words(text[start:end])
            if len(_WORD.findall(words)) < MIN_WORDS:
                continue
            line = paragraph.line + bisect_left(line_breaks, end if lacks == "opening" else start)
            passed = bisect_left(groups, start, key=re.Match.start)
            following, earlier = groups[passed : passed + 1], groups[max(0, passed - 1) : passed]
            yield Quotation(
                words,
                f"{place} line {line}".strip(),
                citations.in_text(following[0][0]) if following else [],
                citations.in_text(earlier[0][0]) if earlier else [],
                text[max(0, start - _OWN_CLAUSE) : max(0, start - 1)],
                text[end + 1 : end + _OWN_CLAUSE],
                lacks,
            )


def _joined(paragraphs: Sequence[Paragraph]) -> Iterator[Paragraph]:
    """Join a quotation of several paragraphs: each opens it, and only the last closes it."""
    waiting: list[Paragraph] = []
    for paragraph in paragraphs:
        text = paragraph.text
        reopens = waiting and not paragraph.is_block_quote and text.lstrip()[:1] in ('"', "“")
        if waiting and not reopens:
            yield from waiting
            waiting = []
        waiting.append(paragraph)
        spans = [] if paragraph.is_block_quote else quoted_spans(text)
        if not (spans and spans[-1].lacks == "closing") or CITATION.search(text, spans[-1].start):
            first, *rest = waiting
            whole = "\n\n".join([first.text, *(one.text.lstrip()[1:] for one in rest)])
            yield first._replace(text=whole)
            waiting = []
    yield from waiting


def _cited_for_block(neighbours: Sequence[Paragraph], block: Paragraph) -> str:
    """A block's source is in it, or just under it, or in the sentence that introduces it."""
    if groups := _GROUP.findall(block.text):
        return str(groups[-1])
    at = neighbours.index(block)
    for below in neighbours[at + 1 : at + 2]:
        if _NAMES_A_SOURCE.match(below.text) and (group := _GROUP.search(below.text)):
            return group[0]
    for above in neighbours[:at]:
        if not above.is_block_quote and _INTRODUCES.search(above.text):
            return "".join(_GROUP.findall(above.text)[-1:])
    return ""


def _block_words(text: str) -> str:
    words = _words(_ATTRIBUTION.sub("", text))
    words = re.sub(r"(?<=[.!?\"”»])\.$", "", words)  # the full stop after a citation
    if quoted_spans(words) == [Quoted(1, len(words) - 1)]:
        return words[1:-1].strip()
    return words


def _words(text: str) -> str:
    return one_line(_IN_PARENTHESES.sub("", text).translate(AS_TYPED))
