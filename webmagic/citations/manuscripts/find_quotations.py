"""The citations and quotations in a run of paragraphs, each with its place and its sentence."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webmagic.citations.manuscripts.attribution import GROUP, CitedParagraph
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
_IN_PARENTHESES = re.compile(rf"\s?(?:\((?=[^()]*{_C})[^()]*\)|\[(?=[^\[\]]*{_C})[^\[\]]*\]|{_C})")
_ATTRIBUTION = re.compile(
    r"(?:\n[ \t]*+(?:[—–―]|--|Source:)[^\n]*+"
    rf"|(?<=[.!?\"”’]) +(?:[—–―]|--?) (?=[^\n—–]{{0,300}}{_C})[^\n]{{0,600}}+)\s*\Z"
)
_IN_MID_SENTENCE = re.compile(rf"{_C}(?=\)?,? [a-z]{{2}})")
_NAMES_A_SOURCE = re.compile(rf"\s*(?:[—–―(\[]|--|Source\b|(?!{_IN_MID_SENTENCE.pattern}){_C})")
_ONLY_A_LINK = re.compile(rf"[^.!?\n]{{1,80}}{_C}")
_OWN_CLAUSE = 300  # characters
_MAX_SENTENCE = 1_000  # characters on either side of a citation


class Quotation(NamedTuple):
    text: str
    place: str
    order: tuple[int, int]  # its paragraph, and its offset there
    sentence: str
    cited: list[Citation]
    before: str = ""  # the writer's own words
    after: str = ""
    lacks: str = ""  # its "opening" or "closing" mark


class Mention(NamedTuple):
    """One citation, where it stands."""

    citation: Citation
    place: str
    order: tuple[int, int]
    sentence: str
    is_listed: bool  # in a reference list or a note


def found_in(
    paragraphs: Sequence[Paragraph], citations: Citations, unit: str
) -> Iterator[Quotation | Mention]:
    """`unit` is what the paragraphs' lines count."""
    paragraphs = list(_joined(paragraphs))
    introduced: list[Citation] = []
    for number, paragraph in enumerate(paragraphs):
        cited = CitedParagraph(paragraph, citations)
        if paragraph.kind == "quote":
            below = "".join(one.text for one in paragraphs[number + 1 : number + 2])
            sources = _cited_for_block(paragraph.text, below, introduced, citations)
        else:  # a lead-in speaks for a list, or for a paragraph that begins with its quotation
            is_led_into = paragraph.kind == "item" or any(one.start == 1 for one in cited.spans)
            sources = introduced if is_led_into else []
        yield from _found_in_one(cited, number, sources, citations, unit)
        introduced = cited.introduces() or (introduced if paragraph.kind == "item" else [])


def _found_in_one(
    cited: CitedParagraph, number: int, sources: list[Citation], citations: Citations, unit: str
) -> Iterator[Quotation | Mention]:
    """`sources` are those of a block quote, or of a quotation whose paragraph cites nothing."""
    paragraph = cited.paragraph
    text, kind = paragraph.text, paragraph.kind
    line_breaks = [found.start() for found in re.finditer("\n", text)] if unit == "line" else []

    def located(at: int) -> tuple[str, tuple[int, int], str]:
        place = f"{paragraph.part} {unit} {paragraph.line + bisect_left(line_breaks, at)}"
        start, end = cited.sentence(at)
        sentence = text[max(start, at - _MAX_SENTENCE) : min(end, at + _MAX_SENTENCE)]
        return place.strip(), (number, at), citations.as_typed(sentence)

    for mark in CITATION.finditer(text):
        (citation,) = citations.in_text(mark[0])
        yield Mention(citation, *located(mark.start()), kind in ("entry", "note"))
    if kind == "quote" and (words := _block_words(text, citations)):
        yield Quotation(words, *located(0), [x for x in sources if x.hashes] or sources)
    for span in cited.spans:
        start, end, lacks = span
        words = _words(_with_addresses(text[start:end], citations, CITATION))
        if len(_WORD.findall(words)) >= MIN_WORDS:
            yield Quotation(
                words,
                *located(end if lacks == "opening" else start),
                cited.sources(span) or sources,
                text[max(0, start - _OWN_CLAUSE) : max(0, start - 1)],
                text[end + 1 : end + _OWN_CLAUSE],
                lacks,
            )


def _joined(paragraphs: Sequence[Paragraph]) -> Iterator[Paragraph]:
    """Join a quotation of several paragraphs: each opens it, and only the last closes it."""
    waiting: list[Paragraph] = []
    for paragraph in paragraphs:
        text = paragraph.text
        reopens = waiting and paragraph.kind != "quote" and text.lstrip()[:1] in ('"', "“")
        if waiting and not reopens:
            yield from waiting
            waiting = []
        waiting.append(paragraph)
        spans = [] if paragraph.kind == "quote" else quoted_spans(text)
        if not (spans and spans[-1].lacks == "closing") or CITATION.search(text, spans[-1].start):
            first, *rest = waiting
            whole = "\n\n".join([first.text, *(one.text.lstrip()[1:] for one in rest)])
            yield first._replace(text=whole)
            waiting = []
    yield from waiting


def _cited_for_block(
    text: str, below: str, introduced: list[Citation], citations: Citations
) -> list[Citation]:
    """A block's source is in it, or just under it, or in the sentence that introduces it."""
    groups = list(GROUP.finditer(text))
    inside = citations.in_text(groups[-1][0]) if groups else []
    if groups and not _IN_MID_SENTENCE.match(text, groups[-1].end() - 1):
        return inside
    if _NAMES_A_SOURCE.match(below) and (group := GROUP.search(below)):
        return citations.in_text(group[0])
    under = citations.in_text(below) if _ONLY_A_LINK.fullmatch(below) else []
    return introduced or under or inside  # a link among its words was copied with them


def _with_addresses(text: str, citations: Citations, marks: re.Pattern[str]) -> str:
    """Put back the addresses among a quotation's own words, and take out the numbered marks.

    Neither makes a citation of the parentheses that it stands in, whose words must be checked.
    """

    def typed(mark: re.Match[str]) -> str:
        (citation,) = citations.in_text(mark[0])
        if citation.is_address:
            return citation.shown
        return "" if citation.is_numbered else mark[0]

    return marks.sub(typed, text)


def _block_words(text: str, citations: Citations) -> str:
    words = _words(_with_addresses(_ATTRIBUTION.sub("", text), citations, _IN_MID_SENTENCE))
    words = re.sub(r"(?<=[.!?\"”»])\.$", "", words)  # the full stop after a citation
    if quoted_spans(words) == [Quoted(1, len(words) - 1)]:
        return words[1:-1].strip()
    return words


def _words(text: str) -> str:
    return one_line(_IN_PARENTHESES.sub("", text).translate(AS_TYPED))
