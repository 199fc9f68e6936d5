"""Cutting pages into passages, and ranking those against a question with BM25."""

from __future__ import annotations

import logging
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import bm25s
import numpy as np

from webmagic.text.markdown import LINK_TARGET
from webmagic.text.words import QuestionTerm, fold, terms_of

# It sets its own level to DEBUG, which would print in any notebook that logs.
logging.getLogger("bm25s").setLevel(logging.NOTSET)

_SHORTEST, _LONGEST = 200, 900
_CHARACTERS_A_WORD = 6
_TEXT = re.compile(r"\S")
# Where to cut a long paragraph, best first. Each matches up to the last such place.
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
    return terms_of(question, bm25s.stopwords.STOPWORDS_EN)


def unranked(sources: Iterable[PassageSource]) -> Iterator[Ranked]:
    for number, source in enumerate(sources):
        for start, end in _passages(source):
            yield Ranked(number, start, end, None, [])


def rank(sources: Iterable[PassageSource], terms: list[QuestionTerm], limit: int) -> list[Ranked]:
    """Return the best passages that hold any term. Ties keep the order of the pages."""
    places: list[tuple[int, int, int]] = []
    corpus: list[list[int]] = []
    # BM25 needs only a passage's length and its counts of the question's terms. So every other
    # word is one filler token, and millions of them are never split, hashed or indexed.
    filler = len(terms)
    for number, source in enumerate(sources):
        for start, end in _passages(source):
            words = fold(LINK_TARGET.sub("]", source.text[start:end]))
            tokens: list[int] = []
            for token, (_, stem, pattern) in enumerate(terms):
                if stem in words:
                    tokens += [token] * len(pattern.findall(words))
            tokens += [filler] * max(1, len(words) // _CHARACTERS_A_WORD - len(tokens))
            places.append((number, start, end))
            corpus.append(tokens)
    if not (corpus and terms):
        return []
    index = bm25s.BM25()
    vocabulary = {str(token): token for token in range(filler + 1)}
    index.index(bm25s.tokenization.Tokenized(corpus, vocabulary), show_progress=False)
    scores = index.get_scores([str(token) for token in range(filler)])
    return [
        Ranked(
            *places[int(best)],
            round(float(scores[best]), 3),
            [terms[token].word for token in sorted(set(corpus[best]) - {filler})],
        )
        for best in np.argsort(-scores, kind="stable")[:limit].tolist()
        if scores[best] > 0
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
