"""Tell which mathematical sign a glyph is from a picture of it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Ink = NDArray[np.bool_]

_LEAST_WIDTH = 0.3  # ems; a narrower shape is a dot, a bullet or a bracket
_TOLERANCE = 0.13  # of the sign's width, by which ink and stroke may lie apart
_RING = [(0.5 + 0.43 * np.cos(a), 0.5 + 0.43 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 13)]
_TOP, _MIDDLE, _BOTTOM = ([(0, y), (1, y)] for y in (0.05, 0.5, 0.95))
# The strokes of each sign, as points in its box from the top left.
_STROKES: dict[str, Sequence[Sequence[tuple[float, float]]]] = {
    "=": [_TOP, _BOTTOM],
    "+": [_MIDDLE, [(0.5, 0), (0.5, 1)]],
    "×": [[(0, 0), (1, 1)], [(0, 1), (1, 0)]],
    "±": [[(0, 0.42), (1, 0.42)], [(0.5, 0), (0.5, 0.84)], _BOTTOM],
    "<": [[(1, 0), (0, 0.5), (1, 1)]],
    ">": [[(0, 0), (1, 0.5), (0, 1)]],
    "≤": [[(1, 0), (0, 0.38), (1, 0.76)], _BOTTOM],
    "≥": [[(0, 0), (1, 0.38), (0, 0.76)], _BOTTOM],
    "∼": [[(0, 0.8), (0.12, 0.25), (0.28, 0.1), (0.72, 0.9), (0.88, 0.75), (1, 0.2)]],
    "°": [_RING],
    "◦": [_RING],
}


def sign_in(ink: Ink, em: float, baseline: float) -> str | None:
    """Return the sign, or None unless just one fits. `em` and `baseline` are in pixels."""
    if not ink.any():
        return None
    points = np.argwhere(ink)[:, ::-1] + 0.5
    corner, size = points.min(axis=0) - 0.5, np.ptp(points, axis=0) + 1
    (width, height), rise = size / em, (baseline - corner[1] - size[1]) / em
    filled = len(points) / size.prod()
    if filled > 0.65 and max(width, height) < 0.2 and abs(width - height) < 0.05:
        return "." if abs(rise) < 0.05 else "·" if 0.1 < rise < 0.35 else None
    if filled > 0.8:
        return "−" if 0.4 < width < 0.9 and height < 0.13 and 0.12 < rise < 0.45 else None
    if rise > 0.025 and 1.5 * width < height < 0.55 and _leans(points):
        return "′"
    if width > _LEAST_WIDTH and rise > -0.2:
        candidates = "=∼" if height < 0.6 * width else "+×±<>≤≥" if height < 1.4 * width else ""
    else:
        candidates = ""
    if rise > 0.025 and abs(width - height) < 0.06:
        candidates += "°" if rise > 0.25 else "◦"  # which TeX raises to make degrees
    misfits = {sign: _misfit(points - corner, size, sign) for sign in candidates}
    fitting = [sign for sign, misfit in misfits.items() if misfit < _TOLERANCE * size[0]]
    return fitting[0] if len(fitting) == 1 and _has_bars(ink, fitting[0], size[0]) else None


def _leans(points: NDArray[np.float64]) -> bool:
    """Is it one straight stroke that leans to the right?"""
    x, y = (points - points.mean(axis=0)).T
    return bool(x @ y < -0.7 * np.linalg.norm(x) * np.linalg.norm(y))


def _misfit(points: NDArray[np.float64], size: NDArray[np.float64], sign: str) -> float:
    """Return the Hausdorff distance between the ink and a sign's strokes."""
    strokes = (np.linspace(*ends, 20) for line in _STROKES[sign] for ends in pairwise(line))
    distances = np.linalg.norm(points[:, None] - np.vstack([*strokes]) * size, axis=2)
    return float(max(distances.min(axis=0).max(), distances.min(axis=1).max()))


def _has_bars(ink: Ink, sign: str, width: float) -> bool:
    """Count the straight bars across it, which tell = from ≈, and < from ≤."""
    is_bar = ink.sum(axis=1) > 0.85 * width
    bars = int(np.count_nonzero(np.diff(is_bar, prepend=False) & is_bar))
    return bars == {"=": 2, "±": 2, "+": 1, "≤": 1, "≥": 1}.get(sign, 0)
