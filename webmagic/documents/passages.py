"""Cutting pages into passages, and ranking those against a question with BM25."""

from __future__ import annotations

import heapq
import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webmagic.text.folding import fold
from webmagic.text.markdown import LINK_TARGET
from webmagic.text.words import QuestionTerm, terms_of

# The formula and the English stop words are Lucene's.
_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75  # k1 and b
_STOP_WORDS = """
a an and are as at be but by for if in into is it no not of on or such that the their then there
these they this to was will with
"""
_SHORTEST, _LONGEST = 200, 900
_CHARACTERS_A_WORD = 6
_TEXT = re.compile(r"\S")
# Where to cut a long paragraph, best first. Each matches up to the last such place. A stricter rule
# for a sentence's end would move the passages that saved notebooks name by their offsets.
_CUTS = [re.compile(rf"(?s:.*){end}") for end in (r"(?:[.!?][\"”’)]?\s|[。！？])", r"\n", r"\s")]


class PassageSource(NamedTuple):
    """One text to cut into passages."""

    text: str
    page_starts: Sequence[int] = ()  # a passage crosses one only within a paragraph


class Ranked(NamedTuple):
    """A passage, as offsets into one of the sources, with its score."""

    source: int
    start: int
    end: int
    score: float | None  # None when there was no question
    words: list[str]


def question_terms(question: str) -> list[QuestionTerm]:
    return terms_of(question, _STOP_WORDS.split())


def unranked(sources: Iterable[PassageSource]) -> Iterator[Ranked]:
    for number, source in enumerate(sources):
        for start, end in _passages(source):
            yield Ranked(number, start, end, None, [])


def rank(sources: Iterable[PassageSource], terms: list[QuestionTerm], limit: int) -> list[Ranked]:
    """Return the best passages that hold any term. Ties keep the order of the pages."""
    # BM25 needs only a passage's length and its counts of the question's terms. So the length is
    # estimated, and millions of other words are never split, hashed or indexed.
    lengths: list[int] = []
    matches: list[tuple[tuple[int, int, int], int, dict[str, int]]] = []
    for number, source in enumerate(sources):
        for start, end in _passages(source):
            text = fold(LINK_TARGET.sub("]", source.text[start:end]))
            counts = {
                word: times
                for word, stem, pattern in terms
                if stem in text and (times := len(pattern.findall(text)))
            }
            lengths.append(max(len(text) // _CHARACTERS_A_WORD, sum(counts.values()) + 1))
            if counts:
                matches.append(((number, start, end), lengths[-1], counts))
    holding = Counter(word for _, _, counts in matches for word in counts)
    rarity = {word: math.log((len(lengths) + 1) / (n + 0.5)) for word, n in holding.items()}
    mean_length = sum(lengths) / max(1, len(lengths))

    def score(length: int, counts: dict[str, int]) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / mean_length)
        return sum(rarity[word] * times / (times + damping) for word, times in counts.items())

    return [
        Ranked(*place, round(score(length, counts), 3), list(counts))
        for place, length, counts in heapq.nlargest(limit, matches, lambda one: score(*one[1:]))
    ]


def _passages(source: PassageSource) -> Iterator[tuple[int, int]]:
    """Yield paragraphs. Short ones, such as headings, join the next; long ones are cut."""
    text, end = source.text, 0
    while first := _TEXT.search(text, end):
        start = first.start()
        least, most = start + _SHORTEST, start + _LONGEST
        end = text.find("\n\n", least, most)
        pages = source.page_starts
        for page in pages[bisect_right(pages, start) : bisect_right(pages, least + 1)][::-1]:
            end = page - 2 if text.endswith("\n\n", start, page) else end
        if end < 0 and most >= len(text):
            end = len(text)
        elif end < 0:
            # Cutting early leaves the rest of the paragraph enough words to stand alone.
            cuts = (cut.match(text, least, most - _SHORTEST) for cut in _CUTS)
            end = next((found.end() for found in cuts if found), most)
        elif (last := text.rfind("\n\n", start, end)) > start and text.startswith("#", last + 2):
            end = last  # a heading belongs with what follows it
        yield start, start + len(text[start:end].rstrip())
