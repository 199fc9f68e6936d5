"""A manuscript's paragraph as its reader would see it, whatever it was written in."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from webmagic.citations.manuscripts.cited_hashes import hashes_in
from webmagic.text.hashes import CUT_SHORT, SCHEME

# One private-use character stands in the text for each citation, so that no converter moves it.
_FIRST_CITATION = 0xF0000
CITATION = re.compile("[\U000f0000-\U0010fffd]")

# Within code, a quotation mark is a character like any other.
_MARKS = "\"'“”‘’„‚«»‹›「」『』"
_STAND_INS = "".join(chr(0xF8E0 + number) for number in range(len(_MARKS)))
AS_CODE = str.maketrans(_MARKS, _STAND_INS)
AS_TYPED = str.maketrans(_STAND_INS, _MARKS)

_HASH = re.compile(rf"{SCHEME}\{{?\w+\}}?{CUT_SHORT}", re.IGNORECASE)


class Paragraph(NamedTuple):
    text: str  # with its line breaks, from which a quotation's line is counted
    line: int
    is_block_quote: bool = False


class Citation(NamedTuple):
    label: str  # as the writer knows it: a hash, or a key
    hashes: tuple[str, ...]  # none, for a key that no bibliography of ours has


class Citations:
    """Those of one manuscript, each with the character that stands for it."""

    def __init__(self, read_keys: Callable[[], dict[str, list[str]]]) -> None:
        self.all: list[Citation] = []
        self.hashes_by_key = cache(read_keys)  # a bibliography is read only if a key is cited

    def mark(self, label: str, hashes: list[str]) -> str:
        self.all.append(Citation(label, tuple(hashes)))
        return chr(_FIRST_CITATION + len(self.all) - 1)

    def mark_key(self, key: str) -> str:
        return self.mark(key, self.hashes_by_key().get(key, []))

    def mark_hashes(self, text: str) -> str:
        def marked(found: re.Match[str]) -> str:
            hashes = hashes_in(found[0])
            return self.mark(hashes[0][:19], hashes) if hashes else found[0]

        return _HASH.sub(marked, text)

    def in_text(self, text: str) -> list[Citation]:
        return [self.all[ord(mark) - _FIRST_CITATION] for mark in CITATION.findall(text)]
