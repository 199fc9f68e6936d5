"""Choose the blocks that are a page's main text."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from webmagic.pages.document import Document
from webmagic.pages.features import Features, Floats, describe
from webmagic.pages.head import Head
from webmagic.pages.network import PageTree, scores

MODEL_FILE = files(__package__) / "model.npz"


class Model(NamedTuple):
    vocabulary: dict[bytes, int]
    weights: dict[str, Floats]


@cache
def shipped_model() -> Model:
    with MODEL_FILE.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        words = arrays["vocabulary"].tolist()
        weights = {name: arrays[name].astype(np.float32) for name in arrays if name != "vocabulary"}
    return Model({word: number for number, word in enumerate(words)}, weights)


def features_of(doc: Document, head: Head, vocabulary: dict[bytes, int]) -> Features:
    title = f"{head.title} {head.first('og.title')}"
    summary = head.first("description", "og.description")
    return describe(doc, title, summary, head.kinds(), vocabulary)


def choose_blocks(doc: Document, head: Head) -> list[int]:
    if not doc.blocks:
        return []
    model = shipped_model()
    odds = scores(PageTree(features_of(doc, head, model.vocabulary)), model.weights)
    return (odds > 0).nonzero()[0].tolist() or list(range(len(odds)))
