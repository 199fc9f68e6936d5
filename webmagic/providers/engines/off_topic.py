"""Notice a result page that answers only a query's first word, or something else altogether."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import unquote

from webmagic.text.folding import fold
from webmagic.text.words import HANGUL, LETTER, UNSPACED
from webmagic.works.work import Hit

_LEAST_SHARE = 0.2  # saved decoys score up to 0.13, and good pages from 0.74
_OPERATOR = re.compile(
    r"""(?<![^\s(])(?:
        (?:-|NOT\s+)(?:"[^"]*"|\S+)
        | (?:site|filetype|ext|inurl|url|loc|location|lang|language|contains|before|after):\S+
        | (?:intitle|inbody|intext|inanchor):
        | AND\b
    )""",
    re.VERBOSE,
)
# Scripts that put no space between words, or none before a word's endings.
_UNSPACED = UNSPACED + HANGUL
_HIRAGANA = "[\u3040-\u309f]+"
# Any page in the language has these, so finding them shows nothing.
# fmt: off
_COMMON = {
    "about", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "how",
    "in", "is", "it", "me", "my", "not", "of", "on", "or", "that", "the", "this", "to", "vs", "was",
    "what", "when", "where", "which", "who", "why", "with", "you", "your",
    "das", "de", "del", "der", "des", "die", "du", "el", "en", "est", "et", "ist", "la", "las",
    "le", "les", "los", "que", "un", "und", "une",
}
# fmt: on


def is_off_topic(query: str, rows: Sequence[Hit]) -> bool:
    """Say whether the rows, on average, hold almost none of the query's words after its first.

    A query of one word cannot be judged, and passes.
    """
    terms = [forms for forms in _terms(query)[1:] if not _COMMON.issuperset(forms)]
    terms = [forms for forms in terms if any(len(form) > 1 for form in forms)]
    if not terms:
        return False
    patterns = [re.compile("|".join(map(_pattern, forms))) for forms in terms]
    texts = [fold(f"{row.title or ''} {row.snippet or ''} {unquote(row.url)}") for row in rows]
    found = sum(bool(pattern.search(text)) for pattern in patterns for text in texts)
    return found < _LEAST_SHARE * len(patterns) * len(texts)


def _terms(query: str) -> list[list[str]]:
    """Split a query into terms, each a list of the alternatives that OR joins."""
    terms: list[list[str]] = []
    joining = False
    for chunk in _OPERATOR.sub(" ", query).split():
        if chunk in ("OR", "|"):
            joining = bool(terms)
        elif words := _words(fold(chunk)):
            if joining:
                terms[-1] += words
            else:
                terms += [[word] for word in words]
            joining = False
    return terms


def _words(text: str) -> list[str]:
    words = []
    for run, word in re.findall(rf"([{_UNSPACED}]+)|({LETTER}+)", text):
        if word:
            words.append(word)
            continue
        # Hiragana between other characters is grammar. Pairs of characters stand in for words.
        for part in [part for part in re.split(_HIRAGANA, run) if part] or [run]:
            words += [part[start : start + 2] for start in range(0, len(part), 2)]
    return words


def _pattern(word: str) -> str:
    if re.match(f"[{_UNSPACED}]", word):
        return word
    if len(word) < 4:
        return rf"(?<![a-z]){word}(?:e?s)?(?![a-z])"
    return word[: min(max(4, len(word) - 3), 6)]  # a rough stem, found inside compounds too
