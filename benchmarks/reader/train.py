"""Train the classifier that picks a page's main text, and write its model.npz.

python benchmarks/reader/train.py DATA               # on every labelled page: the shipped model
python benchmarks/reader/train.py DATA --hold-out 0  # without a fold of sites, for score.py
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from batch import Batch, Moves
from dataset import FOLDS, Labelled, fold_of, labelled_pages, model_without, site_of
from targets import Targets, targets_of
from variants import vary

from webmagic.documents.html.dom.parse import parse
from webmagic.documents.html.main_text.classifier import scores
from webmagic.documents.html.main_text.features import Floats
from webmagic.documents.html.main_text.select import MODEL_FILE, features_of
from webmagic.documents.html.main_text.vocabulary import (
    SEPARATOR,
    SLOTS,
    Vocabulary,
    key_of,
    keys_in,
)

Weights = dict[str, Floats]
Example = list[tuple[Moves, Targets]]  # a page, and then its variants

LEAST_SITES = 10  # a word that fewer sites use in their markup is not generic
VARIANTS = 5
PAGES_PER_STEP = 8


class Recipe(NamedTuple):
    width: int = 24
    word_width: int = 16
    epochs: int = 20
    rate: float = 4e-3
    decay: float = 0.05
    entropy_weight: float = 0.15
    recall_weight: float = 1.4  # to lose text is worse than to keep some clutter
    word_dropout: float = 0.5
    dropout: float = 0.2
    variant_share: float = 0.6
    seed: int = 0


def make_vocabulary(pages: Sequence[Labelled]) -> Vocabulary:
    sites: dict[int, set[str]] = defaultdict(set)
    for page in pages:
        _, head, doc = parse(page["html"])
        for key in set(keys_in([*doc.labels, *doc.own_labels, head.kinds()]).tolist()):
            sites[key].add(site_of(page["url"]))
    slots = {key_of(SEPARATOR) % SLOTS: SEPARATOR}
    for key in sorted(sites, key=lambda key: (-len(sites[key]), key)):
        word = key.to_bytes(7, "little").rstrip(b"\0").decode()
        if len(sites[key]) >= LEAST_SITES and not word.isdigit():
            slots.setdefault(key % SLOTS, word)
    return Vocabulary(list(slots.values()))


def make_example(page: Labelled, vocabulary: Vocabulary, rng: np.random.Generator) -> Example:
    _, head, doc = parse(page["html"])
    if not doc.texts:
        return []
    targets = targets_of(page, doc.texts)
    versions = [(doc, targets), *(vary(doc, targets, rng) for _ in range(VARIANTS))]
    return [
        (Moves(features_of(each, head, page["url"], vocabulary), len(vocabulary.words)), wanted)
        for each, wanted in versions
    ]


def copies_of(page: Labelled) -> int:
    """The news set is small, and its labels are the strictest."""
    return 3 if page["set"] == "aeb" else 1


def measure_scales(examples: Sequence[Example]) -> Weights:
    scales = {}
    for name in ("blocks", "boxes"):
        rows = np.concatenate([getattr(example[0][0].page, name) for example in examples])
        # The floor keeps a rare flag from becoming a huge input.
        spread = np.maximum(rows.std(axis=0), np.minimum(rows.max(axis=0) / 4, 0.25) + 1e-3)
        scales[f"{name} scale"] = np.array([rows.mean(axis=0), 0.5 / spread], np.float32)
    return scales


def first_weights(scales: Weights, words: int, recipe: Recipe, rng: np.random.Generator) -> Weights:
    width, word_width = recipe.width, recipe.word_width
    inputs = {
        "blocks": scales["blocks scale"].shape[1] + 2 * word_width,
        "boxes": scales["boxes scale"].shape[1] + word_width,
        "up": 3 * width,
        "down": 7 * width,
        "up again": 3 * width,
        "down again": 6 * width,
    }
    weights = {name: rng.normal(0, size**-0.5, (size, width)) for name, size in inputs.items()}
    weights |= {f"{name}+": np.zeros(width) for name in inputs}
    weights |= {name: rng.normal(0, 0.03, (words, word_width)) for name in ("labels", "openings")}
    weights["out"] = rng.normal(0, 0.05, width)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def loss(
    weights: Weights, scales: Weights, batch: Batch, targets: list[Targets], recipe: Recipe
) -> Any:
    """Cross-entropy, less the F-score that each page would have if blocks were kept in part."""
    odds = scores(batch, {**weights, **scales})
    wanted, trust, words = (np.concatenate([page[n] for page in targets]) for n in range(3))
    expected = np.array([page.expected_words for page in targets], np.float32)
    by_page = np.eye(len(targets), dtype=np.float32).repeat([len(t.words) for t in targets], 1)
    kept = words * (1 + anp.tanh(odds / 2)) / 2
    hits, returned = anp.dot(by_page, kept * wanted), anp.dot(by_page, kept)
    score = (1 + recipe.recall_weight) * hits / (returned + recipe.recall_weight * expected + 1)
    entropy = anp.sum(trust * (anp.logaddexp(np.float32(0), odds) - wanted * odds))
    return (recipe.entropy_weight * entropy - anp.sum(score * (expected > 0))) / len(targets)


def train(examples: Sequence[Example], words: int, recipe: Recipe) -> Weights:
    """AdamW, returning a running average of the weights."""
    rng = np.random.default_rng(recipe.seed)
    scales = measure_scales(examples)
    weights = first_weights(scales, words, recipe, rng)
    average = {name: values.copy() for name, values in weights.items()}
    momentum, energy = ({name: 0 * values for name, values in weights.items()} for _ in range(2))
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(recipe.epochs)])
    steps = max(1, len(order) // PAGES_PER_STEP)
    for step, chosen in enumerate(np.array_split(order, steps), 1):
        pages = [
            examples[n][rng.integers(VARIANTS) + 1 if rng.random() < recipe.variant_share else 0]
            for n in chosen
        ]
        batch = Batch([moves for moves, _ in pages], rng, recipe.word_dropout, recipe.dropout)
        slopes = grad(loss)(weights, scales, batch, [targets for _, targets in pages], recipe)
        norm = float(np.sqrt(sum((slope**2).sum() for slope in slopes.values())))
        rate = recipe.rate * min(step / 50, 1) * (1 - 0.9 * step / steps)
        for name, values in weights.items():
            slope = slopes[name] / max(norm, 1)
            momentum[name] += 0.1 * (slope - momentum[name])
            energy[name] += 0.01 * (slope**2 - energy[name])
            # Adam alone would let a rare word learn as fast as a common one.
            shared = energy[name].mean() if name in ("labels", "openings") else 0
            size = np.sqrt((energy[name] + shared) / (1 - 0.99**step)) + 1e-6
            values -= rate * (momentum[name] / size + recipe.decay * values)
            average[name] += max(1 / step, 5 / steps) * (values - average[name])
    return average | scales


def write_model(pages: Sequence[Labelled], path: Path, recipe: Recipe) -> None:
    vocabulary = make_vocabulary(pages)
    rng = np.random.default_rng(0)
    examples = []
    for page in pages:
        if example := make_example(page, vocabulary, rng):
            examples += [example] * copies_of(page)
    weights = train(examples, len(vocabulary.words), recipe)
    arrays: dict[str, Any] = {name: values.astype(np.float16) for name, values in weights.items()}
    np.savez_compressed(path, vocabulary=np.array(vocabulary.words, "S7"), **arrays)
    print(f"{len(pages)} pages, {len(vocabulary.words)} words: wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the classifier of main text.")
    parser.add_argument("data", type=Path, help="the folder of labelled pages")
    parser.add_argument("--epochs", type=int, default=Recipe().epochs)
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--hold-out", nargs="+", type=int, choices=range(FOLDS), default=[])
    target.add_argument("--output", type=Path, help="write here, and keep the shipped model")
    args = parser.parse_args()
    pages, recipe = labelled_pages(args.data), Recipe(epochs=args.epochs)
    for fold in args.hold_out:
        write_model([page for page in pages if fold_of(page) != fold], model_without(fold), recipe)
    if not args.hold_out:
        write_model(pages, args.output or Path(str(MODEL_FILE)), recipe)


if __name__ == "__main__":
    main()
