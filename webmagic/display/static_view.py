"""What this package's tables share in how they display."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

import pandas as pd

from webmagic.display.markup import note
from webmagic.text import count, strip_controls


class StaticView(NamedTuple):
    """A view that is already written out."""

    markup: str
    lines: list[str]
    notes: list[str]

    def html(self) -> str:
        return self.markup + "".join(map(note, self.notes))

    def plain(self) -> str:
        return strip_controls("\n".join([*self.lines, *self.notes]))


def has_only(frame: pd.DataFrame, *layouts: tuple[str, ...]) -> bool:
    """Say whether the columns are still ours, so that a view would hide nothing."""
    return tuple(frame.columns) in layouts and not any(frame.index.names)


def size(number: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if number < 999.5:
            return f"{number:.3g} {unit}"
        number /= 1000
    return f"{number:,.1f} GB"


def extent(shown: int, total: int, noun: str, plural: str | None = None) -> str:
    whole = count(total, noun, plural)
    return whole if shown >= total else f"First {shown} of {whole}"


def highlighted(words: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return `words` as HTML, with the spans marked. They may overlap."""
    joined: list[list[int]] = []
    for start, end in sorted(spans):
        if joined and not words[joined[-1][1] : start].strip():
            joined[-1][1] = max(end, joined[-1][1])
        else:
            joined.append([start, end])
    pieces, done = [], 0
    for start, end in joined:
        pieces.append(f"{escape(words[done:start])}<mark>{escape(words[start:end])}</mark>")
        done = end
    return f"<bdi>{strip_controls(''.join(pieces) + escape(words[done:]))}</bdi>"
