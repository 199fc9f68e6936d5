"""What differs between two texts, in sentences and in words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, groupby

from webmagic.text.sentences import sentences_in

REMOVED, ADDED = "- ", "+ "

# Scripts without spaces are compared a character at a time.
_WORD = re.compile(r"[\u2e80-\ud7ff]|\d+(?:[,.]\d+)+|[^\W\u2e80-\ud7ff]+|\s+|.")
# Aligning takes time in proportion to the product of the lengths, at worst.
_MOST_PAIRS = 4_000_000


def sentence_diff(old: str, new: str) -> list[str]:
    """Return each sentence that went or came, marked with - or +, in reading order."""
    before, after = sentences_in(old), sentences_in(new)
    lines = []
    for same, went, came in _blocks(before, after):
        if not same:
            lines += [*(REMOVED + one for one in went), *(ADDED + one for one in came)]
    return lines


def word_diff(old: str, new: str) -> list[tuple[bool, str, str]]:
    """Return runs of (unchanged, old text, new text)."""
    blocks = _blocks(_WORD.findall(old), _WORD.findall(new), keep_all=True)
    # A lone space between two edits reads better as part of one.
    runs = groupby(blocks, lambda block: block[0] and block[1] != [" "])
    joined = []
    for same, run in runs:
        _, went, came = zip(*run, strict=True)
        joined.append((same, "".join(chain(*went)), "".join(chain(*came))))
    return joined


def _blocks(
    before: Sequence[str], after: Sequence[str], *, keep_all: bool = False
) -> Iterator[tuple[bool, Sequence[str], Sequence[str]]]:
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    went, came = before[start : len(before) - end], after[start : len(after) - end]
    yield True, before[:start], after[:start]
    if len(went) * len(came) <= _MOST_PAIRS:
        for tag, a, b, c, d in SequenceMatcher(None, went, came).get_opcodes():
            yield tag == "equal", went[a:b], came[c:d]
    elif keep_all:
        yield False, went, came
    else:
        yield False, _surplus(went, came), _surplus(came, went)
    yield True, before[len(before) - end :], after[len(after) - end :]


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    unequal = (at for at, (one, two) in enumerate(zip(first, second, strict=False)) if one != two)
    return next(unequal, min(len(first), len(second)))


def _surplus(these: Sequence[str], others: Sequence[str]) -> list[str]:
    return list((Counter(these) - Counter(others)).elements())
