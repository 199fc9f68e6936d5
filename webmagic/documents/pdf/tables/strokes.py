"""Tell the edges that a reader sees from all those that a page draws."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from liteparse.types import VectorGraphics, VectorShape
from numpy.typing import NDArray

from webmagic.documents.pdf.geometry import Rule

_SLANT = 1.0  # points by which the two ends of a rule may differ
_THIN = 3.0  # a filled shape up to this thick is a rule, and a thicker one is shading
_BESIDE = 0.8  # how far from an edge its two colours are compared
_MOST_SHADES = 2_000  # a page with more is a drawing
_WHITE = "ffffffff"


def visible_strokes(graphics: VectorGraphics) -> tuple[list[Rule], list[Rule]]:
    """Return the horizontal ones and the vertical ones."""
    strokes: tuple[list[Rule], list[Rule]] = [], []
    outlines: defaultdict[tuple[int, str | None, int, int], list[Rule]] = defaultdict(list)
    for line in graphics.lines:
        (left, right), (top, bottom) = sorted((line.x1, line.x2)), sorted((line.y1, line.y2))
        if bottom - top <= _SLANT < right - left:
            axis, rule = 0, Rule(top, left, right)
        elif right - left <= _SLANT < bottom - top:
            axis, rule = 1, Rule(left, top, bottom)
        else:
            continue
        if line.stroke:
            strokes[axis].append(rule)
        elif line.fill_color != _WHITE:
            outlines[axis, line.fill_color, round(rule.start), round(rule.end)].append(rule)
    for (axis, *_), edges in outlines.items():  # a thin box shows as two equal edges
        edges.sort()
        strokes[axis].extend(a for a, b in pairwise(edges) if 0.1 < b.at - a.at <= _THIN)
    filled = [shape for shape in graphics.shapes if shape.fill and not shape.has_curve]
    for shape in filled:
        left, top, width, height = shape.bbox
        if min(width, height) <= _THIN < max(width, height) and shape.fill_color != _WHITE:
            across = Rule(top, left, left + width)
            strokes[width < height].append(
                Rule(left, top, top + height) if width < height else across
            )
    shades = [shape for shape in filled if min(shape.bbox[2:]) > _THIN]
    if 0 < len(shades) <= _MOST_SHADES:
        for axis, rule in _edges_of_shading(shades):
            strokes[axis].append(rule)
    return strokes


def _edges_of_shading(shades: list[VectorShape]) -> Iterator[tuple[int, Rule]]:
    """Word shades one cell with several boxes, so only a change of colour makes an edge."""
    left, top, width, height = np.array([shade.bbox for shade in shades]).T
    right, bottom = left + width, top + height
    colours = np.array([shade.fill_color or "" for shade in shades])

    def colour_at(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.str_]:
        x, y = x[:, None], y[:, None]
        covers = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        topmost = colours[::-1][covers[:, ::-1].argmax(axis=1)]
        return np.where(covers.any(axis=1), topmost, _WHITE)

    x, y = left + width / 2, top + height / 2
    for at in top, bottom:
        for n in np.flatnonzero(colour_at(x, at - _BESIDE) != colour_at(x, at + _BESIDE)):
            yield 0, Rule(float(at[n]), float(left[n]), float(right[n]))
    for at in left, right:
        for n in np.flatnonzero(colour_at(at - _BESIDE, y) != colour_at(at + _BESIDE, y)):
            yield 1, Rule(float(at[n]), float(top[n]), float(bottom[n]))
