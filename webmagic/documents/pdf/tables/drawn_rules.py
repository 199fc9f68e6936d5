"""Join drawn strokes into rules, and rules that meet into frames."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from webmagic.documents.pdf.geometry import Box, Rule

NEAR = 3.0  # points within which two strokes are one rule, or meet
_MOST_RULES = 2_000  # in each direction; a page with more is a drawing


class Frame(NamedTuple):
    """Rules that are connected to each other."""

    box: Box
    horizontal: list[Rule]
    vertical: list[Rule]


def joined(strokes: Iterable[Rule]) -> list[Rule]:
    """Make one rule of a double line, a thin box's two edges, or a line drawn cell by cell."""
    levels: list[list[Rule]] = []
    for stroke in sorted(strokes):
        if levels and stroke.at - levels[-1][0].at <= NEAR:
            levels[-1].append(stroke)
        else:
            levels.append([stroke])
    rules = []
    for level in levels:
        at = (level[0].at + level[-1].at) / 2
        (start, end), *rest = sorted(stroke[1:] for stroke in level)
        for next_start, next_end in rest:
            if next_start > end + NEAR:
                rules.append(Rule(at, start, end))
                start = next_start
            end = max(end, next_end)
        rules.append(Rule(at, start, end))
    rules = [rule for rule in rules if rule.end - rule.start > 2 * NEAR]
    return rules if len(rules) <= _MOST_RULES else []


def frames(horizontal: list[Rule], vertical: list[Rule]) -> list[Frame]:
    if not horizontal or not vertical:
        return []
    y, left, right = np.array(horizontal).T[:, :, None]
    x, top, bottom = np.array(vertical).T[:, None, :]
    meets = (left - NEAR <= x) & (x <= right + NEAR) & (top - NEAR <= y) & (y <= bottom + NEAR)
    unseen = meets.any(axis=1)
    found = []
    while unseen.any():
        rows = np.arange(len(horizontal)) == unseen.argmax()
        while (reached := meets[:, meets[rows].any(axis=0)].any(axis=1)).sum() > rows.sum():
            rows = reached
        unseen &= ~rows
        across = [horizontal[at] for at in np.flatnonzero(rows)]
        down = [vertical[at] for at in np.flatnonzero(meets[rows].any(axis=0))]
        box = Box(
            min(rule.start for rule in across),
            min(rule.start for rule in down),
            max(rule.end for rule in across),
            max(rule.end for rule in down),
        )
        found.append(Frame(box, across, down))
    return found


def positions(values: Iterable[float]) -> list[float]:
    """Sort, and drop each that leaves no room for text after the one before it."""
    kept: list[float] = []
    for value in sorted(values):
        if not kept or value - kept[-1] > 1.5 * NEAR:
            kept.append(value)
    return kept
