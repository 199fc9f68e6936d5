"""Undo the typography that would break up a sentence: line numbers and drop capitals."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from webmagic.documents.pdf.geometry import Word

_FEWEST_LINES = 8


def without_line_numbers(words: list[Word]) -> list[Word]:
    """A manuscript counts its lines in the left margin, beside sentences that run on."""
    edge = min((word.left for word in words if not word.text.isdecimal()), default=0)
    numbers = [word for word in words if word.right < edge and len(word.text) < 6]
    if len(numbers) < _FEWEST_LINES:
        return words
    numbers.sort(key=lambda word: word.baseline)
    counts_up = sum(int(b.text) - int(a.text) in (1, 5) for a, b in pairwise(numbers))
    starts = [word for word in words if edge <= word.left < edge + 2]
    runs_on = sum(word.text[0].islower() for word in starts) > len(numbers) / 5
    if counts_up < 0.8 * len(numbers) or not runs_on or len(words) < 6 * len(numbers):
        return words
    dropped = set(numbers)
    return [word for word in words if word not in dropped]


def with_drop_capitals(words: list[Word]) -> list[Word]:
    """Put a letter that is several lines tall back at the start of its word."""
    result = list(words)
    for at, (capital, rest) in enumerate(pairwise(words)):
        is_tall = (
            capital.size > 1.9 * rest.size and capital.baseline > rest.baseline + rest.size / 2
        )
        if not (is_tall and len(capital.text) == 1 and capital.text.isupper()):
            continue
        if (
            abs(rest.left - capital.right) < rest.size
            and abs(rest.top - capital.top) < capital.size
        ):
            # "A study" is set further from its capital than the rest of "After" is.
            gap = rest.size / 3 if rest.left - capital.right > 0.5 * rest.size else 0
            result[at] = replace(rest, text=capital.text, left=capital.left, right=rest.left - gap)
    return result
