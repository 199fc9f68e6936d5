"""Pairing the quotation marks of a paragraph, in the ways of several languages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from webmagic.text.words import LETTER

# Each kind is paired apart from the others. German closes with “, and Swedish opens with ”.
_DOUBLE, _SINGLE = '"“”„‟＂', "'‘’‚"
_KINDS = [re.compile(f"[{marks}]") for marks in (_DOUBLE, _SINGLE, "«»", "‹›", "「」", "『』")]
_OPENS_ONLY = "„‟‚「『"
_CLOSED_BY = {"„": "“", "‚": "‘", "«": "»", "»": "«", "‹": "›", "›": "‹", "「": "」", "『": "』"}
_LETTER = re.compile(LETTER)
_ELISION = re.compile(
    r"(?:\d\d(?:s|\b(?![ %.,]?\w))|(?:[Tt](?:is|was)|em|n|til|cause|s|t)(?![\w-]))"
)
_LEADS_IN = "([{—–-/:,|，：、。\"“‘'«"


class Quoted(NamedTuple):
    """The words between two marks, or between one and the paragraph's edge."""

    start: int
    end: int
    lacks: str = ""  # "opening" or "closing"


def quoted_spans(text: str) -> list[Quoted]:
    """Return the outermost quotations, and any mark that has no partner."""
    found, done = [], 0
    for span in sorted((span for kind in _KINDS for span in _paired(text, kind)), key=_first_mark):
        if _first_mark(span) >= done:
            found.append(span)
            done = done if span.lacks else span.end
    return found


def _first_mark(span: Quoted) -> int:
    return span.end if span.lacks == "opening" else span.start - 1


def _paired(text: str, kind: re.Pattern[str]) -> Iterator[Quoted]:
    places = [found.start() for found in kind.finditer(text) if not _is_apostrophe(text, found)]
    opened: list[int] = []
    last_end = 0
    for number, at in enumerate(places):
        following = places[number + 1] if number + 1 < len(places) else None
        if opened and _closes(text, at, text[opened[-1]]):
            # In 'the students' marks rose' and "a 5" disk", a later mark closes the quotation.
            if len(opened) > 1 or not _may_be_part_of_a_word(text, at, following):
                yield Quoted(opened.pop() + 1, at)
                last_end = at + 1
        elif _opens(text, at):
            opened.append(at)
        elif text[at] in '"”」』' and text[at - 1 : at].strip() and not text[at - 1].isdigit():
            yield Quoted(last_end, at, "opening")
            last_end = at + 1
    yield from (Quoted(at + 1, end, "closing") for at, end in pairwise([*opened, len(text)]))


def _is_apostrophe(text: str, mark: re.Match[str]) -> bool:
    at = mark.start()
    if mark[0] not in _SINGLE:
        return False
    if at and _LETTER.match(text, at - 1):
        return bool(_LETTER.match(text, at + 1))
    return _stands_before_a_word(text, at) and bool(_ELISION.match(text, at + 1))


def _stands_before_a_word(text: str, at: int) -> bool:
    before, after = text[at - 1 : at], text[at + 1 : at + 2]
    is_unspaced = before.isalpha() and not _LETTER.match(before)
    return bool(after.strip()) and (not before.strip() or before in _LEADS_IN or is_unspaced)


def _opens(text: str, at: int) -> bool:
    mark = text[at]
    if mark in _OPENS_ONLY + "“«‹":
        return True
    if mark == '"' and not text[at - 1 : at].strip():  # with a stray space after it
        return True
    return mark not in "’」』" and _stands_before_a_word(text, at)


def _closes(text: str, at: int, opener: str) -> bool:
    mark = text[at]
    begins_a_word = not text[at - 1].strip() and bool(text[at + 1 : at + 2].strip(" \n.,;:)"))
    if mark == _CLOSED_BY.get(opener):
        return True
    if mark in _OPENS_ONLY + "«‹" or (mark in "“‘" and _stands_before_a_word(text, at)):
        return False
    return not (begins_a_word or (text[at - 1] in "([" and mark in "\"'"))


def _may_be_part_of_a_word(text: str, at: int, following: int | None) -> bool:
    is_possessive = text[at] in "'’" and text[at - 1] in "sn" and text[at + 1 : at + 2].isspace()
    is_inches = text[at] in '"”' and text[at - 1].isdigit()
    if following is None or not (is_possessive or is_inches):
        return False
    return bool(text[following - 1].strip()) and not _LETTER.match(text, following + 1)
