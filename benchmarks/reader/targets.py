"""Turn a page's expected text, or its phrases, into a target for each block."""

from __future__ import annotations

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np
from dataset import Labelled
from overlap import words

from webmagic.documents.html.main_text.features import Floats

_RUN = 4


class Targets(NamedTuple):
    wanted: Floats  # the share of each block that is main text
    trust: Floats  # each block's weight in the cross-entropy
    words: Floats
    expected_words: int  # 0 for a page labelled with phrases


def targets_of(page: Labelled, texts: list[str]) -> Targets:
    blocks = [words(text) for text in texts]
    sizes = np.array([len(block) for block in blocks], np.float32)
    if page["expected_text"] is None:
        return Targets(*_from_phrases(page, blocks), sizes, 0)
    lines = [tuple(words(line)) for line in page["expected_text"].splitlines()]
    expected = list(chain(*lines))
    trust = np.sqrt(sizes + 1)
    return Targets(_from_text(blocks, lines, expected), trust / trust.sum(), sizes, len(expected))


def _runs(tokens: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(_RUN)), strict=False))


def _from_text(
    blocks: list[list[str]], lines: list[tuple[str, ...]], expected: list[str]
) -> Floats:
    # Runs cross the edges of blocks, so a short block is placed by its neighbours.
    runs = _runs(list(chain(*blocks)))
    on_page, in_expected = Counter(runs), Counter(_runs(expected))
    found = np.array([min(1, in_expected[run] / on_page[run]) for run in runs])
    covered = np.zeros(len(runs) + _RUN)
    for shift in range(_RUN):
        window = covered[shift : shift + len(runs)]
        np.maximum(window, found, out=window)
    whole_lines, copies = Counter(lines), Counter(map(tuple, blocks))
    wanted, position = [], 0
    for block in map(tuple, blocks):
        share = covered[position : position + len(block)].mean() if block else 0
        wanted.append(max(share, min(1, whole_lines[block] / copies[block])) if block else 0)
        position += len(block)
    return np.array(wanted, np.float32)


def _from_phrases(page: Labelled, blocks: list[list[str]]) -> tuple[Floats, Floats]:
    texts = ["".join(block) for block in blocks]

    def holders(phrases: list[str]) -> list[list[int]]:
        keys = ["".join(words(phrase)) for phrase in phrases]
        return [[n for n, text in enumerate(texts) if key in text] for key in keys if key]

    wanted, trust = np.zeros((2, len(blocks)), np.float32)
    if good := [found[0] for found in holders(page["must_have"]) if len(found) == 1]:
        prose = [n for n in range(min(good), max(good)) if len(blocks[n]) > 15]
        wanted[prose], trust[prose] = 1, 0.2 / (len(prose) + 1)
        wanted[good], trust[good] = 1, 0.15
    for found in filter(None, holders(page["must_not_have"])):
        wanted[found], trust[found] = 0, 0.15 / len(found)
    return wanted, trust
