"""Several pages as one `BlockTree` of sparse matrices, which autograd can differentiate through."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from scipy import sparse

from webmagic.documents.html.main_text.classifier import NEAR, standardised
from webmagic.documents.html.main_text.features import Features
from webmagic.documents.html.main_text.vocabulary import Bags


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


def _means(
    rows: Any, blocks: Any, page: Features, count: int, extra: float = 0
) -> sparse.csr_array:
    """Each row's weighted mean of its blocks; `extra` is the weight of an empty one."""
    weights = page.weights[blocks]
    mass = np.bincount(rows, weights, count) + extra
    return _matrix(rows, blocks, weights / mass[rows], (count, len(page.weights)))


def _picks(chosen: Any, among: int) -> sparse.csr_array:
    """Each row takes one of `among` values, or none if its choice is out of range."""
    rows = ((chosen >= 0) & (chosen < among)).nonzero()[0]
    return _matrix(rows, chosen[rows], 1, (len(chosen), among))


def _windows(page: Features, offsets: range) -> sparse.csr_array:
    count = len(page.weights)
    rows = np.arange(count).repeat(len(offsets))
    blocks = rows + np.tile(offsets, count)
    on_page = (blocks >= 0) & (blocks < count)
    return _means(rows[on_page], blocks[on_page], page, count, extra=1)


class Moves:
    """A page's moves as matrices, made once."""

    def __init__(self, page: Features, words: int) -> None:
        self.page = page
        blocks, boxes = len(page.weights), len(page.starts)
        box = np.repeat(np.arange(boxes), page.ends - page.starts)
        block = np.concatenate(list(map(np.arange, page.starts, page.ends)))
        every, only = np.arange(blocks), np.zeros(blocks, int)
        labels, kinds = _bags(page.labels, words), page.block_labels.max() + 1
        self.links = {
            "up": _means(box, block, page, boxes),
            "first": _picks(page.starts, blocks),
            "above": _matrix(block, box, 0.25, (blocks, boxes)),
            "innermost": _picks(page.parents, boxes),
            "page": _picks(only + boxes - 1, boxes),
            "before": _picks(every - 1, blocks),
            "after": _picks(every + 1, blocks),
            "heading": _picks(page.headings, blocks),
            "earlier": _windows(page, range(-NEAR, 0)),
            "later": _windows(page, range(1, NEAR + 1)),
            "to kin": _means(page.block_labels, every, page, kinds),
            "from kin": _picks(page.block_labels, kinds),
            "to prose": _matrix(only, every, page.prose, (1, blocks)),
            "from prose": _picks(only, 1),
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

    def up(self, blocks: Any) -> list[Any]:
        return self._moved(blocks, "up", "first")

    def above(self, boxes: Any) -> Any:
        return _move(self.links["above"], boxes)

    def around(self, boxes: Any) -> list[Any]:
        return self._moved(boxes, "innermost", "page")

    def beside(self, blocks: Any) -> list[Any]:
        return self._moved(blocks, "before", "after", "heading")

    def afar(self, blocks: Any) -> list[Any]:
        kin, prose = self._moved(blocks, "to kin", "to prose")
        means = self._moved(kin, "from kin") + self._moved(prose, "from prose")
        return self._moved(blocks, "earlier", "later") + means

    def _moved(self, values: Any, *names: str) -> list[Any]:
        return [_move(self.links[name], values) for name in names]
