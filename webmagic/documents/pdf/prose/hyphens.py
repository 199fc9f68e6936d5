"""Join lines, and decide whether a hyphen at the end of one belongs to its word."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"(?<![^\W\d_])(?=([^\W\d_]++-[^\W\d_]+))")
_LAST_WORD = re.compile(r"(?<![^\W\d_])[^\W\d_]+(?=-$)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_ADDRESS = re.compile(r"://|www\.")
_SUSPENDED = re.compile(r"(?:and|or|und|oder) ")  # as in "pre- and post-war"
_USUAL_START = re.compile(
    "cross|decision|evidence|follow|full|half|high|large|long|low|non|open|self|short|small|well"
)
_USUAL_END = re.compile("based|dependent|driven|free|level|related|specific|term")
_SUFFIX = re.compile(".{1,2}|able|ally|land|less|ment|ness|ship|ing|est|age")


class LineJoiner:
    """Knows how one document spells its words, for as long as that is being written."""

    def __init__(self, paragraphs: Iterable[list[str]]) -> None:
        whole, broken = [], []
        for lines in paragraphs:
            text = "\n".join(lines).lower()
            whole.append(re.sub(r"\b\w++-(?:\n\w+|$)", " ", text) if "-\n" in text + "\n" else text)
            broken += [halves for pair in pairwise(lines) if (halves := _halves(*pair))]
        text = "\n".join(whole)
        distinct = " ".join(set(text.split()))
        self._words = {*_WORD.findall(distinct), *_COMPOUND.findall(distinct)}
        # A word processor seldom divides words, so that its hyphens are the author's.
        divides = any((left + right).lower() in self._words for left, right in broken)
        self._never_divides = not divides and text.count("\n") > max(60, 30 * len(broken))

    def join(self, before: str, after: str) -> tuple[str, str]:
        """Return two lines as they should be written, with nothing more between them.

        Where a hyphen had to be guessed at, the line breaks after that word. That is how `quote`
        knows to accept either spelling.
        """
        if not (halves := _halves(before, after)):
            is_attached = before[-1] in "-–—/" and bool(before[-2:-1].strip())
            if before[-1] == "." and after[0].islower():
                is_attached = _ADDRESS.search(before.rpartition(" ")[2]) is not None
            is_unspaced = _UNSPACED.match(before[-1]) and _UNSPACED.match(after[0])
            is_closed = (is_attached and not _SUSPENDED.match(after)) or is_unspaced
            return before if is_closed else before + " ", after
        left, right = (half.lower() for half in halves)
        keep, is_joined = f"{left}-{right}" in self._words, left + right in self._words
        if keep == is_joined:
            keep = not is_joined and self._is_compound(before, after, *halves)
            after = after.replace(" ", "\n", 1)
        return before if keep else before[:-1], after

    def join_all(self, lines: list[str]) -> str:
        pieces = lines[:1]
        for line in lines[1:]:
            pieces[-1:] = self.join(pieces[-1], line)
        return "".join(pieces)

    def join_cell(self, cell: str) -> list[str]:
        """Numbers on lines of their own stay apart, or 12 above 700 would read as one."""
        parts = re.split(r"(?<=\d)\n(?=\d)", cell)
        return [self.join_all(part.split("\n")).replace("\n", " ") for part in parts]

    def _is_compound(self, before: str, after: str, left: str, right: str) -> bool:
        if self._never_divides or (right[0].isupper() != left[-1].isupper()):
            return True
        has_another = before.endswith("-", 0, -len(left) - 1) or after.startswith("-", len(right))
        left, right = left.lower(), right.lower()
        if has_another and {left, right} <= self._words:  # as in face-to-face
            return True
        if _SUFFIX.fullmatch(right):
            return False
        are_words = len(left) > 3 and len(right) > 3 and {left, right} <= self._words
        return are_words or bool(_USUAL_START.fullmatch(left) or _USUAL_END.fullmatch(right))


def _halves(before: str, after: str) -> tuple[str, str] | None:
    if not before.endswith("-") or _SUSPENDED.match(after):
        return None
    left, right = _LAST_WORD.search(before[-60:]), _WORD.match(after)
    return (left[0], right[0]) if left and right else None
