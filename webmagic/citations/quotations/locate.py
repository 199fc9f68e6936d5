"""Whether one quotation is in one text, word for word or with the edits that a writer may make."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from webmagic.citations.quotations.negation import (
    negations_after,
    negations_before,
    negations_between,
    negations_in,
)
from webmagic.citations.quotations.searchable import Searchable, Span
from webmagic.text import one_line
from webmagic.text.sentences import SENTENCE_END
from webmagic.text.typography import fold_typography, long_words_in
from webmagic.text.words import LETTER

_DOTS = r"\.(?: ?\.){2,3}"
# Brackets that touch a word change a letter or an ending, and belong to that word.
_GAP = re.compile(
    rf"(\[ ?{_DOTS} ?\]|\( ?{_DOTS} ?\)|{_DOTS}|(?<!{LETTER})\[[^\[\]]{{1,200}}\](?!{LETTER}))"
)
_ENDINGS = "ies|ied|ing|es|ed|ly|'s|s|d|e|y|n|"
_IN_A_WORD = re.compile(
    rf"(?<!{LETTER})\[(?P<initial>[^\W\d_])\](?={LETTER})"
    rf"|(?<=[^\W\d_]{{2}})\[(?:{_ENDINGS})\](?!{LETTER})"
)
_AROUND_A_GAP = " .,;:!?。、"
_CLOSING = re.compile(r"[ .,;:!?。、]+'?$")
_WORD = re.compile(rf"{LETTER}+")
_WORD_BEFORE = re.compile(r"[^\s.,;:!?]+(?:[.,]\d+)*,? ?$")
_WORD_AFTER = re.compile(r",? ?[^\s.,;:!?]*")
_NUMBER = re.compile(
    r"""\d|\b(?:zero|(?<!\bthis[ ])(?<!\bthat[ ])one|two|three|four|five|six|seven|eight|nine|ten
      |eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|twenty|twice|half
      |(?:thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|[mb]illion|trillion)s?
      |thirds?|quarters?|zwei|drei|vier|fünf|zehn|hundert|tausend|deux|trois|quatre|cinq|dix
      |mille|dos|tres|cuatro|cinco|diez|cien|mil)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_PRONOUN = re.compile(
    "i|me|my|it|its|he|him|his|she|her|they|them|their|we|us|our|you|your|this|that|these|those"
    "|ich|er|sie|es|wir|je|il|elle|ils|elles|nous|él|ella|ellos|ellas"
)
_ENDING = re.compile(rf"(?:{_ENDINGS})$")
_MAX_REPLACED_WORDS = 8  # that one pair of brackets may stand for
_CLAUSE = 300  # characters, within which a negation is looked for
_MAX_GAP = 5_000  # characters, in a text with no paragraphs
_MAX_TRIES = 2_000  # of places for the pieces, however often a text repeats them


class Occurrence(NamedTuple):
    """Where a quotation's words are. With a `fault`, they are there but not fairly quoted."""

    text: Searchable
    start: int
    end: int
    edits: tuple[str, ...] = ()
    fault: str | None = None


class _Piece(NamedTuple):
    """A run of the source's words, between ellipses and brackets."""

    words: str
    anchor: str  # what every match holds, for a quick test
    after: list[str]  # the ellipses and brackets that follow it


class Wording:
    """One quotation, folded and cut into pieces, to be tried against any number of texts.

    `before` and `after` are the writer's own words around it, which may supply a negation.
    """

    def __init__(self, quotation: str, before: str = "", after: str = "") -> None:
        self.text = fold_typography(quotation)
        self._own_words = before, after
        self._leading: list[str] = []
        self.pieces: list[_Piece] = []
        parts = _GAP.split(self.text)
        for number, part in enumerate(parts):
            if number % 2:
                (self.pieces[-1].after if self.pieces else self._leading).append(part)
                continue
            words = part.lstrip(_AROUND_A_GAP) if number else part
            words = _CLOSING.sub("", words)
            if words.strip("' "):
                fixed = _IN_A_WORD.sub("\n", words)[1:].split("\n")
                self.pieces.append(_Piece(words, max(fixed, key=len), []))

    def find_in(self, text: Searchable, *, may_be_edited: bool = True) -> Occurrence | None:
        """Return the best match: an exact one, then an edited one, then one with a fault."""
        best = None
        for hit in self._hits(text, may_be_edited):
            if hit.edits and not may_be_edited:
                continue
            if not hit.fault:
                return hit
            best = best or hit
        return best

    def _hits(self, text: Searchable, may_be_edited: bool) -> Iterator[Occurrence]:
        yield from self._exact_hits(text)
        if may_be_edited:
            yield from self._edited_hits(text)
        if plain := text.without_notes:
            edited = self._edited_hits(plain) if may_be_edited else []
            for hit in (*self._exact_hits(plain), *edited):
                start, end = plain.origin(hit.start, hit.end)
                has_mark = any(start < mark[0] < end for mark in plain.removed)
                yield hit._replace(edits=hit.edits + ("leaves out a footnote mark",) * has_mark)

    def may_be_among(self, words: set[str]) -> bool:
        """A quick test that spares most pages a search. Markup may have split one of the words."""
        return len(self._long_words - words) <= 1

    @cached_property
    def _long_words(self) -> set[str]:
        words = " ".join(piece.words for piece in self.pieces).split()
        unbracketed = long_words_in(" ".join(word for word in words if "[" not in word))
        return set(sorted(sorted(unbracketed), key=len, reverse=True)[:6])

    def _exact_hits(self, text: Searchable) -> Iterator[Occurrence]:
        if self.text and self.text in text.text:
            for start, end in islice(text.find(self.text), _MAX_TRIES):
                yield Occurrence(text, start, end, (), self._fault_around(text, start, end))

    def _edited_hits(self, text: Searchable) -> list[Occurrence]:
        if not self.pieces or not all(piece.anchor in text.text for piece in self.pieces):
            return []
        hits = [self._judged(text, spans) for spans in self._placings(text)]
        # A wider placing would pass by borrowing its first or last words from another sentence.
        tightest: list[Occurrence] = []
        for hit in sorted(hits, key=lambda hit: hit.end - hit.start):
            inner = (one for one in tightest if hit.start <= one.start and one.end <= hit.end)
            if all((one.start, one.end) == (hit.start, hit.end) for one in inner):
                tightest.append(hit)
        return tightest

    def _placings(self, text: Searchable) -> Iterator[list[Span]]:
        """Yield the ways to lay the pieces in order, each in the paragraph of the one before."""
        waiting = [[span] for span in islice(text.find(self._patterns[0]), _MAX_TRIES)][::-1]
        for _ in range(_MAX_TRIES + len(waiting) + len(self.pieces)):
            if not waiting:
                return
            spans = waiting.pop()
            if len(spans) == len(self.pieces):
                yield spans
                continue
            end = spans[-1][1]
            last_start = min(text.paragraph(end - 1)[1], end + _MAX_GAP)
            within = end, last_start + len(self.pieces[len(spans)].words) + 8
            marks = self.pieces[len(spans) - 1].after
            following = [
                [*spans, span]
                for span in islice(text.find(self._patterns[len(spans)], within), 20)
                if span[0] < last_start and _may_span(marks, text.text[end : span[0]])
            ]
            waiting += following[::-1]

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        marks_before = [self._leading, *(piece.after for piece in self.pieces)]
        return [
            _pattern(piece.words, any_case=not marks or _is_ellipsis(marks[-1]))
            for piece, marks in zip(self.pieces, marks_before, strict=False)
        ]

    def _judged(self, text: Searchable, spans: list[Span]) -> Occurrence:
        start, end = spans[0][0], spans[-1][1]
        before, after = _around(text, start, end)
        edits, faults = [], [self._fault_around(text, start, end)]
        for piece, ((_, left), (right, _)) in zip(self.pieces, pairwise(spans), strict=False):
            gap = text.text[left:right]
            faults.append(_fault_of_gap(piece.after, gap, text, right))
            dropped = text.as_printed(left, right).strip(_AROUND_A_GAP)
            edits += _described(piece.after, one_line(dropped, 200))
        # At either end, brackets may stand for the source's next word.
        last_word, next_word = _WORD_BEFORE.search(before), _WORD_AFTER.match(after)
        for marks, word in ((self._leading, last_word), (self.pieces[-1].after, next_word)):
            for mark in marks:
                if not (_is_ellipsis(mark) or before.endswith(mark, 0, -1) or mark in after[:40]):
                    replaced = word[0] if word and not _is_remark(mark) else ""
                    faults.append(_fault_of_brackets(mark, replaced))
            edits += _described(marks, "")
        if any(p.words != text.text[slice(*s)] for p, s in zip(self.pieces, spans, strict=True)):
            edits.append("changes a letter’s case or a word’s ending")
        closing = "" if self.pieces[-1].after else self.text.rpartition(self.pieces[-1].words)[2]
        if not (after.startswith(closing) and edits):
            is_same = after.startswith(closing)
            edits.append("marks an omission" if is_same else "changes the closing punctuation")
        return Occurrence(text, start, end, tuple(edits), next(filter(None, faults), None))

    def _fault_around(self, text: Searchable, start: int, end: int) -> str | None:
        before, after = _around(text, start, end)
        if text.text[end - 1] in ".!?" and after[:1].isupper():  # the page left out a space
            after = ""
        elif text.text[end - 1] in _AROUND_A_GAP:
            after = text.text[end - 1] + after
        dropped = Counter(negations_before(before) + negations_after(after))
        if dropped:
            own_before, own_after = map(fold_typography, self._own_words)
            dropped -= Counter(negations_before(own_before) + negations_after(own_after))
        return _dropping(list(dropped))


def _around(text: Searchable, start: int, end: int) -> tuple[str, str]:
    first, last = text.paragraph(start)[0], text.paragraph(end - 1)[1]
    return text.text[max(first, start - _CLAUSE) : start], text.text[end : min(last, end + _CLAUSE)]


def _pattern(words: str, *, any_case: bool) -> re.Pattern[str]:
    parts, done = [], 0
    # Before another capital, case is meaning: mW and MW.
    if any_case and words[0].isalpha() and not words[1:2].isupper():
        parts, done = [_either_case(words[0])], 1
    for found in _IN_A_WORD.finditer(words):
        letters = _either_case(found["initial"]) if found["initial"] else f"(?:{_ENDINGS})"
        parts += [re.escape(words[done : found.start()]), f"(?:{re.escape(found[0])}|{letters})"]
        done = found.end()
    return re.compile("".join([*parts, re.escape(words[done:])]))


def _either_case(letter: str) -> str:
    return f"(?:{letter}|{letter.swapcase()})"


def _is_ellipsis(mark: str) -> bool:
    return not mark.strip("[]() .")


def _is_remark(mark: str) -> bool:
    return bool(re.match(r"\[(?:sic|(?:my |our )?(?:emphasis|italics))\b", mark, re.IGNORECASE))


def _may_span(marks: list[str], gap: str) -> bool:
    """Brackets stand for a few words of one sentence. Only an ellipsis stands for more."""
    if any(map(_is_ellipsis, marks)):
        return True
    words = _WORD.findall(_without(marks, gap)[1])
    most = 0 if all(map(_is_remark, marks)) else _MAX_REPLACED_WORDS
    return len(words) <= most and not SENTENCE_END.search(gap)


def _without(marks: list[str], gap: str) -> tuple[list[str], str]:
    """Set aside the brackets that are the source's own."""
    added = []
    for mark in marks:
        if mark in gap:
            gap = gap.replace(mark, "", 1)
        else:
            added.append(mark)
    return added, gap


def _fault_of_gap(marks: list[str], gap: str, text: Searchable, end: int) -> str | None:
    added, gap = _without(marks, gap)
    has_ellipsis = any(map(_is_ellipsis, marks))
    if not added and _WORD.search(gap):
        return f"leaves out “{one_line(gap, 60)}” with no ellipsis"
    for mark in added:
        # Beside an ellipsis, there is no telling which of the words the brackets replace.
        words = gap.split()
        replaced = " ".join(words[:1] if mark == marks[0] else words[-1:]) if has_ellipsis else gap
        if not _is_ellipsis(mark) and (fault := _fault_of_brackets(mark, replaced)):
            return fault
    # The next letter shows whether a full stop ends a sentence.
    letter = text.text[end] if text.text[end].isalnum() else "A"
    return _dropping(negations_between(gap + letter) if negations_in(gap) else [])


def _fault_of_brackets(inserted: str, replaced: str) -> str | None:
    """Say why `[inserted]` may not stand for the source's `replaced`, which can be nothing."""
    if negations_in(inserted) or negations_in(replaced):
        return "the brackets add or replace a negation"
    if _NUMBER.search(inserted) or _NUMBER.search(replaced):
        return "the brackets add or replace a number"
    kept = {_ENDING.sub("", word) for word in _WORD.findall(inserted.lower())}
    for word in _WORD.findall(replaced):
        if not (_PRONOUN.fullmatch(word.lower()) or _ENDING.sub("", word.lower()) in kept):
            return f"the brackets replace “{word}”"
    return None


def _dropping(negations: list[str]) -> str | None:
    return f"drops the negation “{negations[0]}”" if negations else None


def _described(marks: list[str], dropped: str) -> list[str]:
    added = " ".join(mark for mark in marks if not _is_ellipsis(mark) and mark not in dropped)
    if dropped and dropped not in marks:
        if added and not any(map(_is_ellipsis, marks)):
            return [f"has {added} for “{dropped}”"]
        return [f"leaves out “{dropped}”"] + [f"adds {added}"] * bool(added)
    return [f"adds {added}"] if added else []
