"""Look up the words of class names and of a block's opening, a whole page at a time.

A word is its first seven letters read as one integer, so "comments" and "commentlist" are the
same word, and no Python object is made for any of a page's thousands.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEPARATOR = "|"  # word 0, which opens every bag
SLOTS = 32_749  # no two words of a vocabulary may share one

_BETWEEN = " \0 "  # parsed HTML never holds a NUL
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(8)], np.uint64)
_LOWER_CASE = np.uint64(0x0020_2020_2020_2020)
_WORD_BYTES = bytes(
    code if chr(code).isalnum() and code < 128 else ord(SEPARATOR) if code == 0 else 0
    for code in range(256)
)


class Bags(NamedTuple):
    """Several bags of words, laid end to end."""

    words: NDArray[np.int16]
    starts: NDArray[np.intp]


def key_of(word: str) -> int:
    return int.from_bytes(word.encode(), "little")


def keys_in(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Return the ASCII words of all the texts, with SEPARATOR before those of each."""
    joined = f" \0 {_BETWEEN.join(texts)}        ".encode("ascii", "ignore").translate(_WORD_BYTES)
    codes = np.frombuffer(joined, np.uint8)
    is_letter = codes != 0
    hump = (codes[:-1] > 96) & (codes[1:] - 65 < 26)  # "relatedPosts"
    starts = ((is_letter[1:] > is_letter[:-1]) | hump).nonzero()[0]
    ends = ((is_letter[1:] < is_letter[:-1]) | hump).nonzero()[0]
    windows = np.ndarray(len(joined) - 8, "<u8", joined, offset=1, strides=(1,))
    keys: NDArray[np.uint64] = windows[starts] | _LOWER_CASE
    keys &= _MASKS.take(ends - starts, mode="clip")
    return keys


class Vocabulary:
    """The word stems that the classifier has vectors for. It is part of the model."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._keys = np.array([key_of(word) for word in words], np.uint64)
        self._numbers = np.zeros(SLOTS, np.int16)
        self._numbers[self._keys % SLOTS] = range(len(words))

    def bags(self, texts: Sequence[str]) -> Bags:
        keys = keys_in(texts)
        numbers = self._numbers.take((keys % SLOTS).astype(np.intp))
        numbers = numbers[self._keys.take(numbers) == keys]
        return Bags(numbers, (numbers == 0).nonzero()[0])
