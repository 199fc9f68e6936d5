"""Put a page's blocks in the order in which they are read."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from webmagic.documents.pdf.characters import RIGHT_TO_LEFT
from webmagic.documents.pdf.geometry import Block, Box, overlap


def in_reading_order(blocks: list[Block], regions: Sequence[Box]) -> list[Block]:
    """Follow liteparse's `regions`, but finish each column of prose before starting the next.

    liteparse cuts across both columns wherever each has a space at the same height.
    """
    sides = np.array(regions).reshape(-1, 4).T
    blocks = sorted(blocks, key=lambda b: (_region(b.box, sides), b.box.top, b.box.left))
    ordered = _by_column(blocks)
    # A caption that is not centred on its table may fall in a later region, and name the next.
    for at in range(len(ordered) - 1):
        table, after = ordered[at : at + 2]
        if table.kind == "table" and _stands_on(after.box, table.box):
            ordered[at : at + 2] = after, table
    return ordered


def _stands_on(upper: Box, lower: Box) -> bool:
    return overlap(upper, lower) > 0 and -4 < lower.top - upper.bottom < 30


def _region(box: Box, sides: NDArray[np.float64]) -> int:
    """Return the number of the smallest region in which a box starts, or of the nearest."""
    if not sides.size:
        return 0
    x, y = box.left + 2, box.top + min(4, (box.bottom - box.top) / 2)
    left, top, right, bottom = sides
    distances = abs(np.minimum(np.maximum(left, x), right) - x)
    distances += abs(np.minimum(np.maximum(top, y), bottom) - y)
    areas = (right - left) * (bottom - top)
    return int(np.where(distances == distances.min(), areas, np.inf).argmin())


def _by_column(blocks: list[Block]) -> list[Block]:
    prose = [block for block in blocks if _is_prose(block)]
    gutters = {
        round((one.box.right + other.box.left) / 2)
        for one in prose
        for other in prose
        if one.box.right < other.box.left - 2
        and one.box.top < other.box.bottom
        and other.box.top < one.box.bottom
    }
    if not gutters:
        return blocks
    crossing = {x: [b for b in blocks if b.box.left < x < b.box.right] for x in sorted(gutters)}
    gutter = min(crossing, key=lambda x: len(crossing[x]))
    dividers = sorted(crossing[gutter], key=lambda block: block.box.top)
    tops = [block.box.top for block in dividers]
    bands: list[list[Block]] = [[] for _ in range(len(dividers) + 1)]
    for block in blocks:
        if block not in dividers:
            bands[bisect(tops, block.box.top)].append(block)
    is_reversed = sum(bool(RIGHT_TO_LEFT.match(b.lines[0])) for b in prose) > len(prose) / 2
    ordered = []
    for at, band in enumerate(bands):
        sides = [[b for b in band if (b.box.left < gutter) is is_left] for is_left in (True, False)]
        if any(map(_is_prose, band)):
            first, second = sides[::-1] if is_reversed else sides
            band = _by_column(first) + _by_column(second)
        ordered += band + dividers[at : at + 1]
    return ordered


def _is_prose(block: Block) -> bool:
    return len(block.lines) > 2 and sum(map(len, block.lines)) > 25 * len(block.lines)
