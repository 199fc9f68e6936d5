"""Rewriting text while remembering where each character came from."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from operator import itemgetter

Edit = tuple[int, int, str]  # a span, and what replaces it


class OffsetMappedText:
    """A text, and the way back from its offsets to those of the text that it began as."""

    def __init__(self, text: str, source: OffsetMappedText | None = None) -> None:
        self.text = text
        self._source = source
        # For each edit: where its replacement starts here; then its end, and the source's span.
        self._starts: list[int] = []
        self._edits: list[tuple[int, int, int]] = []

    def edited(self, edits: Iterable[Edit]) -> OffsetMappedText:
        """Apply edits that are in order and do not overlap."""
        result = OffsetMappedText("", self)
        pieces, done, length = [], 0, 0
        for start, end, replacement in edits:
            if replacement != self.text[start:end]:
                pieces += [self.text[done:start], replacement]
                length += start - done
                result._starts.append(length)
                length += len(replacement)
                result._edits.append((length, start, end))
                done = end
        result.text = "".join(pieces) + self.text[done:]
        return result

    def sub(
        self, pattern: re.Pattern[str], replace: str | Callable[[str], str]
    ) -> OffsetMappedText:
        return self.edited(
            (*found.span(), replace if isinstance(replace, str) else replace(found[0]))
            for found in pattern.finditer(self.text)
        )

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Return the span of the first text that a non-empty span of this one came from."""
        if self._source is None:
            return start, end
        return self._source.origin(self._character(start)[0], self._character(end - 1)[1])

    def offset_of(self, original: int) -> int:
        """Return where an offset of the first text lies here. Within an edit, that is its end."""
        offset = self._source.offset_of(original) if self._source else original
        if edit := bisect_left(self._edits, offset, key=itemgetter(1)):
            replacement_end, _, end = self._edits[edit - 1]
            return replacement_end + max(0, offset - end)
        return offset

    def _character(self, offset: int) -> tuple[int, int]:
        if edit := bisect_right(self._starts, offset):
            replacement_end, start, end = self._edits[edit - 1]
            if offset < replacement_end:
                return start, end
            offset += end - replacement_end
        return offset, offset + 1
