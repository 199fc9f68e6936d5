"""Several pages as one `Tree` of sparse matrices, which autograd can differentiate through."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from scipy import sparse

from webmagic.pages.features import Features
from webmagic.pages.network import standardised
from webmagic.pages.words import Bags


@primitive
def _move(matrix: sparse.csr_array, values: Any) -> Any:
    return matrix @ values


@primitive
def _rectify(values: Any) -> Any:
    return np.maximum(values, 0)


defvjp(_move, None, lambda _, matrix, __: lambda slope: matrix.T @ slope)
defvjp(_rectify, lambda result, _: lambda slope: slope * (result > 0))


def _matrix(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> sparse.csr_array:
    values = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return sparse.csr_array((values, (rows, columns)), shape=shape)


def _bags(bags: Bags, words: int) -> sparse.csr_array:
    sizes = np.diff(bags.starts, append=len(bags.words))
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return _matrix(rows, bags.words, sizes[rows] ** -0.5, (len(sizes), words))


class Moves:
    """A page's moves as matrices, made once."""

    def __init__(self, page: Features, words: int) -> None:
        self.page = page
        blocks, boxes = len(page.weights), len(page.starts)
        box = np.repeat(np.arange(boxes), page.ends - page.starts)
        block = np.concatenate(list(map(np.arange, page.starts, page.ends)))
        mass = np.bincount(box, page.weights[block])
        every = np.arange(blocks)
        labels = _bags(page.labels, words)
        self.links = {
            "up": _matrix(box, block, page.weights[block] / mass[box], (boxes, blocks)),
            "above": _matrix(block, box, 0.25, (blocks, boxes)),
            "innermost": _matrix(every, page.parents, 1, (blocks, boxes)),
            "page": _matrix(every, np.full(blocks, boxes - 1), 1, (blocks, boxes)),
            "before": _matrix(every[1:], every[:-1], 1, (blocks, blocks)),
            "after": _matrix(every[:-1], every[1:], 1, (blocks, blocks)),
        }
        self.words = {
            "labels": labels[page.box_labels],
            "own": labels[page.block_labels],
            "openings": _bags(page.openings, words),
        }


def _diagonal(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    columns = np.cumsum([0, *(matrix.shape[1] for matrix in matrices)])
    entries = np.cumsum([0, *(matrix.nnz for matrix in matrices)])
    data = np.concatenate([matrix.data for matrix in matrices])
    indices = np.concatenate([m.indices + at for m, at in zip(matrices, columns, strict=False)])
    rows = np.concatenate(
        [[0], *(m.indptr[1:] + at for m, at in zip(matrices, entries, strict=False))]
    )
    return sparse.csr_array((data, indices, rows), shape=(len(rows) - 1, columns[-1]))


class Batch:
    """With an `rng`, each page forgets some words and hidden units, against overfitting."""

    def __init__(
        self,
        pages: Sequence[Moves],
        rng: np.random.Generator | None = None,
        word_dropout: float = 0.25,
        dropout: float = 0.1,
    ) -> None:
        self.rng, self.dropout = rng, dropout
        self.links = {name: _diagonal([p.links[name] for p in pages]) for name in pages[0].links}
        self.words = {
            name: sparse.vstack([p.words[name] for p in pages]) for name in pages[0].words
        }
        self.blocks = np.concatenate([p.page.blocks for p in pages])
        self.boxes = np.concatenate([p.page.boxes for p in pages])
        if rng:
            for name, matrix in self.words.items():
                owner = np.repeat(np.arange(len(pages)), [p.words[name].nnz for p in pages])
                kept = rng.random((len(pages), matrix.shape[1])) > word_dropout
                matrix.data = matrix.data * kept[owner, matrix.indices] / (1 - word_dropout)

    def block_inputs(self, weights: Mapping[str, Any]) -> Any:
        own = _move(self.words["own"], weights["labels"])
        openings = _move(self.words["openings"], weights["openings"])
        measures = standardised(self.blocks, weights["blocks scale"])
        return self.layer([measures, own, openings], weights["blocks"], weights["blocks+"])

    def box_inputs(self, weights: Mapping[str, Any]) -> Any:
        words = _move(self.words["labels"], weights["labels"])
        measures = standardised(self.boxes, weights["boxes scale"])
        return self.layer([measures, words], weights["boxes"], weights["boxes+"])

    def layer(self, inputs: list[Any], weights: Any, bias: Any) -> Any:
        result = _rectify(anp.dot(anp.concatenate(inputs, axis=1), weights) + bias)
        if self.rng is None:
            return result
        kept = self.rng.random(result.shape, np.float32) > self.dropout
        return result * (kept / np.float32(1 - self.dropout))

    def up(self, blocks: Any) -> Any:
        return _move(self.links["up"], blocks)

    def down(self, boxes: Any) -> list[Any]:
        return [_move(self.links[name], boxes) for name in ("above", "innermost", "page")]

    def beside(self, blocks: Any) -> list[Any]:
        return [_move(self.links[name], blocks) for name in ("before", "after")]
