"""Decide how likely a block must be to count as main text, which differs from page to page."""

from __future__ import annotations

import numpy as np

from webmagic.documents.html.main_text.features import Floats


def first_choice(odds: Floats, sizes: Floats) -> list[bool]:
    """Return whether to keep each block, given its log-odds. At least one is kept."""
    bar = _bar(odds, sizes)
    keep: list[bool] = (odds > bar).tolist()
    # A raised bar is for stray blocks, and must take no likely one out of the text itself.
    doubted = np.flatnonzero((odds > 0) & (odds <= bar)).tolist()
    for index in (*doubted, *reversed(doubted)):
        keep[index] = any(keep[max(index - 2, 0) : index + 3])
    return keep


def _bar(odds: Floats, sizes: Floats) -> float:
    """Where the main text stands out, a doubtful block is clutter. Elsewhere it may be text."""
    chances = (1 + np.tanh(odds / 4)) / 2  # softened, since the classifier is too sure on new sites
    expected = sizes * chances
    sureness = float(expected @ chances / (expected.sum() + 1e-9))
    return min(max(10 * (sureness - 0.72), -3), float(odds.max()) - 2)
