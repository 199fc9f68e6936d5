"""The small neural network that scores blocks by passing messages up and down the page's tree.

`scores` is written against the `Tree` protocol, so training differentiates this very function.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from webmagic.pages.features import Features, Floats
from webmagic.pages.words import Bags


class Tree(Protocol):
    """The ways in which values move about a page."""

    def block_inputs(self, weights: Mapping[str, Any]) -> Any: ...
    def box_inputs(self, weights: Mapping[str, Any]) -> Any: ...

    def layer(self, inputs: list[Any], weights: Any, bias: Any) -> Any:
        """Join the inputs side by side, multiply, add and rectify."""

    def up(self, blocks: Any) -> Any:
        """For each box, the weighted mean of its blocks."""

    def down(self, boxes: Any) -> list[Any]:
        """For each block: a quarter of the sum of its boxes, its innermost box, and the page."""

    def beside(self, blocks: Any) -> list[Any]:
        """For each block: the one before, and the one after."""


def scores(tree: Tree, weights: Mapping[str, Any]) -> Any:
    """Return the log-odds that each block is main text."""
    blocks, boxes = tree.block_inputs(weights), tree.box_inputs(weights)
    boxes = boxes + tree.layer([boxes, tree.up(blocks)], weights["up"], weights["up+"])
    context = [blocks, *tree.down(boxes), *tree.beside(blocks)]
    blocks = blocks + tree.layer(context, weights["down"], weights["down+"])
    return (blocks * weights["out"]).sum(axis=1)


def standardised(measures: Floats, scale: Floats) -> Floats:
    """Centre and scale as in training, and cap what lies far outside anything seen there."""
    result: Floats = measures - scale[0]
    result *= scale[1]
    np.minimum(result, 4, out=result)
    return result


class PageTree:
    """One page. A box is a range of blocks, so every move is a running sum."""

    def __init__(self, page: Features) -> None:
        self.page = page
        starts, ends = page.starts, page.ends
        count, boxes = len(page.weights), len(starts)
        mass = np.zeros(count + 1)
        page.weights.cumsum(out=mass[1:])
        self.mass = (mass[ends] - mass[starts]).astype(np.float32)[:, None]
        # A tour enters and leaves every box; at one place it leaves first, and enters from outside.
        tour = np.concatenate([ends * 2, starts[::-1] * 2 + 1])
        order = tour.argsort(kind="stable")
        self.tour = np.where(order < boxes, order, 2 * boxes - 1 - order)
        self.signs = np.where(order < boxes, np.float32(-0.25), np.float32(0.25))[:, None]
        self.stops = tour[order].searchsorted(np.arange(count) * 2 + 1, "right") - 1

    def block_inputs(self, weights: Mapping[str, Any]) -> Floats:
        page = self.page
        self.labels = _embed(page.labels, weights["labels"])
        words = [self.labels.take(page.block_labels, 0), _embed(page.openings, weights["openings"])]
        return self.layer(
            [standardised(page.blocks, weights["blocks scale"]), *words],
            weights["blocks"],
            weights["blocks+"],
        )

    def box_inputs(self, weights: Mapping[str, Any]) -> Floats:
        words = self.labels.take(self.page.box_labels, 0)
        return self.layer(
            [standardised(self.page.boxes, weights["boxes scale"]), words],
            weights["boxes"],
            weights["boxes+"],
        )

    def layer(self, inputs: list[Floats], weights: Floats, bias: Floats) -> Floats:
        joined = np.concatenate(inputs, axis=1)
        result = np.empty((len(joined), len(bias)), np.float32)
        # Larger products wake BLAS's threads, which then spin for longer than the work takes.
        step = 250_000 // weights.size
        for row in range(0, len(joined), step):
            np.matmul(joined[row : row + step], weights, out=result[row : row + step])
        result += bias
        return np.maximum(result, 0, out=result)

    def up(self, blocks: Floats) -> Floats:
        running = np.zeros((len(blocks) + 1, blocks.shape[1]), np.float32)
        _paired(blocks * self.page.weights[:, None]).cumsum(axis=0, out=_paired(running)[1:])
        sums = running.take(self.page.ends, 0) - running.take(self.page.starts, 0)
        means: Floats = sums / self.mass
        return means

    def down(self, boxes: Floats) -> list[Floats]:
        running = _paired(boxes.take(self.tour, 0) * self.signs).cumsum(axis=0)
        above = running.take(self.stops, 0).view(np.float32)
        return [above, boxes.take(self.page.parents, 0), boxes[-1:].repeat(len(above), 0)]

    def beside(self, blocks: Floats) -> list[Floats]:
        padded = np.zeros((len(blocks) + 2, blocks.shape[1]), np.float32)
        padded[1:-1] = blocks
        return [padded[:-2], padded[2:]]


def _paired(values: Floats) -> NDArray[np.complex64]:
    """NumPy sums down one column at a time, so two columns in one number take half as long."""
    return values.view(np.complex64)


def _embed(bags: Bags, table: Floats) -> Floats:
    """Sum each bag's vectors, scaled so that a long list of classes does not drown the rest."""
    sizes = np.append(bags.starts[1:], len(bags.words)) - bags.starts
    sums: Floats = np.add.reduceat(_paired(table).take(bags.words, 0), bags.starts).view(np.float32)
    sums /= np.sqrt(sizes, dtype=np.float32)[:, None]
    return sums
