"""A view made of ready pieces, and helpers that several tables' views share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from webmagic.frames.views.markup import element, folded, isolated, join, note
from webmagic.frames.views.row_limits import drawn_rows, plain_rows, unfolded_rows
from webmagic.text import count, strip_controls


class StaticView(NamedTuple):
    """A view that is already written out."""

    markup: Markup
    lines: list[str]
    notes: list[str]

    def html(self) -> Markup:
        return self.markup + join(map(note, self.notes))

    def plain(self) -> str:
        return strip_controls("\n".join([*self.lines, *self.notes]))


def problems_html(problems: list[str]) -> Markup:
    """List what went wrong, a line each. A long list folds as a table does."""
    drawn, unfolded = _at_most(drawn_rows(), problems), unfolded_rows()
    listed = join(map(note, drawn[:unfolded]))
    if len(drawn) <= unfolded:
        return listed
    more = f"Show {len(problems) - unfolded:,} more"
    return listed + folded(more, join(map(note, drawn[unfolded:])))


def problems_plain(problems: list[str]) -> list[str]:
    return _at_most(plain_rows(), problems)


def _at_most(limit: int, problems: list[str]) -> list[str]:
    if len(problems) <= limit:
        return problems
    more = f"{len(problems) - limit:,} more like these: raise display.max_rows in pandas."
    return [*problems[:limit], more]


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
    return whole if shown >= total else f"First {shown:,} of {whole}"


def highlighted(words: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """Return `words` as HTML, with the spans marked. They may overlap."""
    joined: list[list[int]] = []
    for start, end in sorted(spans):
        if joined and not words[joined[-1][1] : start].strip():
            joined[-1][1] = max(end, joined[-1][1])
        else:
            joined.append([start, end])
    pieces: list[str] = []
    done = 0
    for start, end in joined:
        pieces += [words[done:start], element("mark", words[start:end])]
        done = end
    return isolated(join([*pieces, words[done:]]))
