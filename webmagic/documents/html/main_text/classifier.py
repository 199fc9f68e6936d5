"""The small neural network that scores blocks by passing messages up and down the page's tree.

`scores` is written against the `BlockTree` protocol, so training differentiates this very function.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from webmagic.documents.html.main_text.features import Features, Floats
from webmagic.documents.html.main_text.vocabulary import Bags

NEAR = 6  # blocks on either side


class BlockTree(Protocol):
    """The ways in which values move about a page."""

    def block_inputs(self, weights: Mapping[str, Any]) -> Any: ...
    def box_inputs(self, weights: Mapping[str, Any]) -> Any: ...

    def layer(self, inputs: list[Any], weights: Any, bias: Any) -> Any:
        """Join the inputs side by side, multiply, add and rectify."""

    def up(self, blocks: Any) -> list[Any]:
        """For each box: the weighted mean of its blocks, and its first block."""

    def above(self, boxes: Any) -> Any:
        """For each block, a quarter of the sum of the boxes that it is in."""

    def around(self, boxes: Any) -> list[Any]:
        """For each block: its innermost box, and the page."""

    def beside(self, blocks: Any) -> list[Any]:
        """For each block: the one before, the one after, and the heading that it is under."""

    def afar(self, blocks: Any) -> list[Any]:
        """For each block, four means: of the NEAR blocks before it, of those after it, of those
        with its own markup, and of the page's prose.
        """


def scores(tree: BlockTree, weights: Mapping[str, Any]) -> Any:
    """Return the log-odds that each block is main text.

    A first round judges each block where it stands. A second compares it with the rest.
    """

    def updated(name: str, values: Any, *context: Any) -> Any:
        return values + tree.layer([values, *context], weights[name], weights[f"{name}+"])

    blocks, boxes = tree.block_inputs(weights), tree.box_inputs(weights)
    boxes = updated("up", boxes, *tree.up(blocks))
    blocks = updated("down", blocks, tree.above(boxes), *tree.around(boxes), *tree.beside(blocks))
    boxes = updated("up again", boxes, *tree.up(blocks))
    blocks = updated("down again", blocks, tree.above(boxes), *tree.afar(blocks))
    return (blocks * weights["out"]).sum(axis=1)


def standardised(measures: Floats, scale: Floats) -> Floats:
    """Centre and scale as in training, and cap what lies far outside anything seen there."""
    result: Floats = measures - scale[0]
    result *= scale[1]
    np.minimum(result, 4, out=result)
    return result


class PageTree:
    """One page. A box is a range of blocks, so most moves are running sums."""

    def __init__(self, page: Features) -> None:
        self.page = page
        starts, ends = page.starts, page.ends
        count, boxes = len(page.weights), len(starts)
        mass = np.zeros(count + 1)
        page.weights.cumsum(out=mass[1:])
        self.box_mass = (mass[ends] - mass[starts]).astype(np.float32)[:, None]
        # Window n ends before block n, so window n + NEAR + 1 begins after it.
        edges = np.maximum(np.minimum(np.arange(-NEAR, count + NEAR + 1), count), 0)
        self.window_edges, mass = edges, mass.take(edges)
        self.window_mass = (mass[NEAR:] - mass[:-NEAR] + 1).astype(np.float32)[:, None]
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

    def up(self, blocks: Floats) -> list[Floats]:
        page = self.page
        # Kept for `afar`, which follows with the same blocks.
        self.weighted = blocks * page.weights[:, None]
        self.running = running = np.zeros((len(blocks) + 1, blocks.shape[1]), np.float32)
        _paired(self.weighted).cumsum(axis=0, out=_paired(running)[1:])
        sums = running.take(page.ends, 0) - running.take(page.starts, 0)
        return [sums / self.box_mass, blocks.take(page.starts, 0)]

    def above(self, boxes: Floats) -> Floats:
        running = _paired(boxes.take(self.tour, 0) * self.signs).cumsum(axis=0)
        sums: Floats = running.take(self.stops, 0).view(np.float32)
        return sums

    def around(self, boxes: Floats) -> list[Floats]:
        return [boxes.take(self.page.parents, 0), boxes[-1:].repeat(len(self.stops), 0)]

    def beside(self, blocks: Floats) -> list[Floats]:
        padded = np.zeros((len(blocks) + 2, blocks.shape[1]), np.float32)
        padded[1:-1] = blocks
        return [padded[:-2], padded[2:], padded[1:].take(self.page.headings, 0)]

    def afar(self, blocks: Floats) -> list[Floats]:
        page, count = self.page, len(blocks)
        running = self.running.take(self.window_edges, 0)
        windows = (running[NEAR:] - running[:-NEAR]) / self.window_mass
        labels = page.block_labels
        sizes = np.bincount(labels)
        by_label = _paired(self.weighted).take(labels.argsort(kind="stable"), 0)
        kin = np.add.reduceat(by_label, sizes.cumsum() - sizes).view(np.float32)
        kin /= np.bincount(labels, page.weights).astype(np.float32)[:, None]
        prose = np.einsum("b,bw->w", page.prose, blocks)[None].repeat(count, 0)
        return [windows[:count], windows[NEAR + 1 :], kin.take(labels, 0), prose]


def _paired(values: Floats) -> NDArray[np.complex64]:
    """NumPy sums down one column at a time, so two columns in one number take half as long."""
    return values.view(np.complex64)


def _embed(bags: Bags, table: Floats) -> Floats:
    """Sum each bag's vectors, scaled so that a long list of classes does not drown the rest."""
    sizes = np.concatenate([bags.starts[1:], [len(bags.words)]]) - bags.starts
    sums: Floats = np.add.reduceat(_paired(table).take(bags.words, 0), bags.starts).view(np.float32)
    sums /= np.sqrt(sizes, dtype=np.float32)[:, None]
    return sums
