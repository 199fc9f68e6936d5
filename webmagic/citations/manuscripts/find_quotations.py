"""The citations and quotations in a run of paragraphs, each with its place and its sentence."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from webmagic.citations.manuscripts.attribution import GROUP, YEAR, CitedParagraph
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
_PAGES = r"pp?\. ?\d[\d–-]*"
# Brackets go with their citations only if they hold no words, which would have to be checked.
_WORDLESS = re.compile(
    rf"\s?(?:[(\[](?:see|cf\.|source:)?\s*{_C}(?:{_C}|[\s,;&]|and|{_PAGES})*+[)\]]|{_C})"
)
_ANEW = "(?! *(?!the )[a-z])"  # a small letter would carry on the quoted sentence
# A block may end in a dashed line, or in a dash or brackets with a citation.
_ATTRIBUTION = re.compile(
    rf"(?:\n[ \t]*+(?:(?:[—–―]|--){_ANEW}|Source:)[^\n]*+"
    rf"|(?<=[.!?\"”’]) +(?:[—–―]|--?) {_ANEW}(?=[^\n—–]{{0,300}}{_C})[^\n]{{0,600}}+"
    rf"|(?<=\S)\s*+[(\[]{_ANEW}(?=[^()\[\]]*{_C})[^()\[\]]*+[)\]])(?=\.?\s*\Z)"
)
_NAME = re.compile(rf"(?:\W|{_PAGES}|The [a-z]+|[A-Z][^\W\d]*|{YEAR}|(?:et al|of|the|and|s)\b)*+")
_BRACKETED = re.compile(r"\A[(\[]([^()\[\]]*)[)\]]\Z")
_IN_MID_SENTENCE = re.compile(rf"{_C}(?=\)?,? [a-z]{{2}})")
_NAMES_A_SOURCE = re.compile(rf"\s*(?:[—–―(\[]|--|Source\b|(?!{_IN_MID_SENTENCE.pattern}){_C})")
_ONLY_A_LINK = re.compile(rf"[^.!?\n]{{1,80}}{_C}")
_OWN_CLAUSE = 300  # characters
_STRETCH = 1_000  # characters, of which three are shown of a longer sentence


class Quotation(NamedTuple):
    text: str
    place: str
    order: tuple[int, int]  # its paragraph, and its offset there
    sentence: str
    cited: list[Citation]
    before: str = ""  # the writer's own words
    after: str = ""
    lacks: str = ""  # its "opening" or "closing" mark
    attribution: str = ""  # a block's last words, which are left unchecked
    unfollowed: str = ""  # an author and a year, which may be its real source

    @property
    def may_hide_words(self) -> bool:
        """Whether its attribution is more than names, years and pages."""
        return not _NAME.fullmatch(self.attribution)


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

    # The citations of one sentence share its text, so that thousands of them take linear time.
    typed = cache(lambda start, end: citations.as_typed(text[start:end]))

    def located(at: int) -> tuple[str, tuple[int, int], str]:
        place = f"{paragraph.part} {unit} {paragraph.line + bisect_left(line_breaks, at)}"
        start, end = cited.sentence(at)
        stretch = at - at % _STRETCH
        sentence = typed(max(start, stretch - _STRETCH), min(end, stretch + 2 * _STRETCH))
        return place.strip(), (number, at), sentence

    for mark in CITATION.finditer(text):
        (citation,) = citations.in_text(mark[0])
        yield Mention(citation, *located(mark.start()), kind in ("entry", "note"))
    if kind == "quote" and (words := _block_words(text, citations)):
        yield Quotation(
            words,
            *located(0),
            [one for one in sources if one.hashes] or sources,
            attribution=_attribution(text),
            unfollowed=cited.author_and_year(0),
        )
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
                unfollowed=cited.author_and_year(start),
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
    """Put back the addresses among a quotation's own words."""

    def typed(mark: re.Match[str]) -> str:
        (citation,) = citations.in_text(mark[0])
        return citation.shown if citation.is_address else mark[0]

    return marks.sub(typed, text)


def _block_words(text: str, citations: Citations) -> str:
    words = _words(_with_addresses(_ATTRIBUTION.sub("", text), citations, _IN_MID_SENTENCE))
    words = re.sub(r"(?<=[.!?\"”»])\.$", "", words)  # the full stop after a citation
    if quoted_spans(words) == [Quoted(1, len(words) - 1)]:
        return words[1:-1].strip()
    return words


def _attribution(block: str) -> str:
    found = _ATTRIBUTION.search(block)
    words = _words(found[0]).strip("—–―- ,;.") if found else ""
    return _BRACKETED.sub(r"\1", words).strip(" ,;.")


def _words(text: str) -> str:
    return one_line(_WORDLESS.sub("", text).translate(AS_TYPED))
