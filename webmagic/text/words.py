"""The words of a question, and where a text has them, whatever its case, accents or script."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from webmagic.text.folding import fold
from webmagic.text.offsets import OffsetMappedText

# Thai, Lao, Myanmar, Khmer, kana and Han, which put no spaces between words.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
HANGUL = "\uac00-\ud7a3"  # spaced, but with particles joined on to the word
# \w leaves out the vowel signs of Indic scripts, which are the second range.
LETTER = rf"(?:[^\W_{UNSPACED}{HANGUL}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"(?P<run>[{UNSPACED}{HANGUL}]+)|{LETTER}+")
_FOLDABLE = re.compile(r"[^\x00-@\[-\x7f]")


class QuestionTerm(NamedTuple):
    """One word of a question, and the pattern that finds its forms in a text."""

    word: str
    stem: str  # in every form of the word, so a quick test comes before the pattern
    pattern: re.Pattern[str]


def terms_of(question: str, stop_words: Collection[str] = ()) -> list[QuestionTerm]:
    terms: dict[re.Pattern[str], QuestionTerm] = {}
    for found in _WORD.finditer(fold(question)):
        for term in _pairs(found[0]) if found["run"] else [_word(found[0])]:
            terms.setdefault(term.pattern, term)
    return [term for term in terms.values() if term.word not in stop_words] or [*terms.values()]


def _pairs(run: str) -> Iterator[QuestionTerm]:
    # Overlapping pairs of characters find words with no dictionary, as in Lucene.
    for start in range(max(1, len(run) - 1)):
        pair = run[start : start + 2]
        yield QuestionTerm(pair, pair[0], re.compile(r"\n?".join(pair)))  # a PDF wraps anywhere


def _word(word: str) -> QuestionTerm:
    stem, endings = word, ""
    if len(word) > 2 and word.isascii() and word.isalpha():  # English plurals
        if found := re.fullmatch(r"(.{2,}[^aeiou])(?:y|ies)", word):
            stem, endings = found[1], "(?:y|ies)"
        elif found := re.fullmatch(r"(.+(?:ss|x|ch|sh))(?:es)?", word):
            stem, endings = found[1], "(?:es?)?"
        else:
            stem, endings = re.sub(r"(?<=..[^siu])s$", "", word), "s?"
    # The boundary is checked after the stem, since `re` skips ahead only to a leading literal.
    return QuestionTerm(word, stem, re.compile(rf"{stem}(?<!{LETTER}{stem}){endings}(?!{LETTER})"))


def spans_of(terms: list[QuestionTerm], text: str) -> list[tuple[int, int]]:
    folded = OffsetMappedText(text).sub(_FOLDABLE, fold)
    found = (one for term in terms for one in term.pattern.finditer(folded.text))
    return [folded.origin(*one.span()) for one in found]
