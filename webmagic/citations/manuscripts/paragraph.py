"""A manuscript's paragraph as its reader would see it, whatever it was written in."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from webmagic.citations.manuscripts.cited_addresses import ADDRESS, url_of
from webmagic.citations.manuscripts.cited_hashes import OURS, hashes_in
from webmagic.errors import Code, WebError
from webmagic.text import one_line
from webmagic.text.hashes import CUT_SHORT, SCHEME
from webmagic.text.urls import is_web_url

# One private-use character stands in the text for each citation, so that no converter moves it.
_FIRST_CITATION = 0xF0000
MAX_CITATIONS = 100_000
CITATION = re.compile("[\U000f0000-\U0010fffd]")

# Within code, a quotation mark or a bracket is a character like any other.
_MARKS = "\"'“”‘’„‚«»‹›「」『』[]"
_STAND_INS = "".join(chr(0xF8E0 + number) for number in range(len(_MARKS)))
AS_CODE = str.maketrans(_MARKS, _STAND_INS)
AS_TYPED = str.maketrans(_STAND_INS, _MARKS)

RAISED = "\uf8df"  # stands on both sides of raised numbers, which may cite the reference list

_HASH = re.compile(rf"{OURS}{SCHEME}\{{?\w+\}}?{CUT_SHORT}", re.IGNORECASE)


class Paragraph(NamedTuple):
    text: str  # with its line breaks, from which a quotation's line is counted
    line: int
    # An "item" is in a list, and an "entry" in the reference list.
    kind: Literal["prose", "quote", "heading", "row", "item", "entry", "note"] = "prose"
    label: str = ""  # the number of an item or an entry, or the name of a note
    part: str = ""  # its file or cell


class Citation(NamedTuple):
    label: str  # as the writer knows it: a hash, an address, a key or a number
    hashes: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    shown: str = ""  # the words that its character replaced
    number: int = 0

    @property
    def is_address(self) -> bool:
        """Whether it was typed as one, bare or as a link."""
        return not self.hashes and self.urls == (url_of(self.label),)

    @property
    def is_numbered(self) -> bool:
        """Whether it was typed as a list's number or a note's mark."""
        return self.label.startswith("[")

    @property
    def is_spelt_out(self) -> bool:
        return self.is_address and self.shown == self.label


class Citations:
    """Those of one manuscript, each with the character that stands for it."""

    def __init__(self, read_keys: Callable[[], dict[str, Citation]]) -> None:
        self._all: list[Citation] = []
        self._typed: dict[int, str | int] = {**AS_TYPED}
        self.by_key = cache(read_keys)  # a bibliography is read only if a key is cited

    def mark(self, citation: Citation) -> str:
        if (number := len(self._all)) == MAX_CITATIONS:
            cause = f"The manuscript has over {MAX_CITATIONS:,} citations."
            raise WebError(Code.TOO_LARGE, cause, "Split it into chapters.")
        self._all.append(citation._replace(number=number))
        self._typed[_FIRST_CITATION + number] = citation.shown
        return chr(_FIRST_CITATION + number)

    def mark_key(self, key: str, shown: str) -> str:
        return self.mark(self.by_key().get(key, Citation(key))._replace(shown=shown))

    def mark_link(self, target: str, title: str = "", shown: str = "") -> str:
        hashes = hashes_in(f"{target} {title}")
        urls = (url_of(target),) if is_web_url(target) or ADDRESS.fullmatch(target) else ()
        if not (hashes or urls):
            return shown
        return self.mark(Citation(hashes[0] if hashes else target, (*hashes,), urls, shown))

    def mark_addresses(self, text: str) -> str:
        return ADDRESS.sub(lambda found: self.mark_link(found[0], shown=found[0]), text)

    def mark_hashes(self, text: str) -> str:
        def marked(found: re.Match[str]) -> str:
            hashes = hashes_in(found[0])
            return self.mark(Citation(hashes[0], (*hashes,), (), found[0])) if hashes else found[0]

        return _HASH.sub(marked, text)

    def in_text(self, text: str) -> list[Citation]:
        return [self._all[ord(mark) - _FIRST_CITATION] for mark in CITATION.findall(text)]

    def as_typed(self, text: str) -> str:
        return one_line(text.translate(self._typed))
