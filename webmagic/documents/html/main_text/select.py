"""Choose the blocks that are a page's main text."""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from webmagic.documents.html.dom.document import SegmentedPage
from webmagic.documents.html.dom.head import Head
from webmagic.documents.html.main_text.classifier import PageTree, scores
from webmagic.documents.html.main_text.features import Features, Floats, describe
from webmagic.documents.html.main_text.postprocess import postprocess
from webmagic.documents.html.main_text.repeats import without_copies
from webmagic.documents.html.main_text.vocabulary import Vocabulary

MODEL_FILE = files(__package__) / "model.npz"
_PAGE_KIND = re.compile(
    r"forum|thread|topic|community|question|discuss|product|collection|docs|blog|news"
)


class Model(NamedTuple):
    """The classifier's vocabulary and weights, loaded once for the process."""

    vocabulary: Vocabulary
    weights: dict[str, Floats]


@cache
def shipped_model() -> Model:
    with MODEL_FILE.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        words = arrays["vocabulary"].astype(str).tolist()
        weights = {name: arrays[name].astype(np.float32) for name in arrays if name != "vocabulary"}
    return Model(Vocabulary(words), weights)


def features_of(doc: SegmentedPage, head: Head, url: str, vocabulary: Vocabulary) -> Features:
    title = f"{head.title} {head.first('og.title')}"
    summary = head.first("description", "og.description")
    kinds = " ".join([head.kinds(), *_PAGE_KIND.findall(url.lower())[:4]])
    return describe(doc, title, summary, kinds, vocabulary)


def choose_blocks(doc: SegmentedPage, head: Head, url: str) -> list[int]:
    if not doc.blocks:
        return []
    model = shipped_model()
    features = features_of(doc, head, url, model.vocabulary)
    odds = scores(PageTree(features), model.weights)
    keep = _first_choice(odds, features.weights**2)
    return without_copies(doc, postprocess(doc, keep, odds.tolist(), features.parents.tolist()))


def _first_choice(odds: Floats, sizes: Floats) -> list[bool]:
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
