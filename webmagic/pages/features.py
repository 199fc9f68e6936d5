"""Describe a page's blocks and boxes in numbers, for the network that picks the main text."""

from __future__ import annotations

from collections import Counter
from itertools import repeat
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from webmagic.pages.document import Document

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

SEPARATOR = b"|"  # word 0 of the vocabulary, which opens every bag
_OPENING = 36  # characters of a block whose words count: "Share this", "Related posts"


class Bags(NamedTuple):
    """Several bags of words, laid end to end."""

    words: Indices
    starts: Indices


class Features(NamedTuple):
    blocks: Floats  # a row of measures for each block
    boxes: Floats
    starts: Indices  # each box's range of blocks
    ends: Indices
    weights: Floats  # how much each block counts in an average
    labels: Bags  # each distinct name of a box or of a block's inline lead
    box_labels: Indices
    lead_labels: Indices
    openings: Bags  # each block's first words


def _character_table() -> NDArray[np.int64]:
    """Pack four 16-bit counts a character, so that one pass sums them all."""
    table = np.ones(1 << 16, np.int64)
    table[0x2E80:0xD800] = 3  # an ideograph says as much as three letters
    table[[*range(33), 0xA0, 0x200B, 0x3000]] = 0
    table[[ord(mark) for mark in ".,;?!。，、；？！،؟।"]] += 1 << 16
    table[ord("0") : ord("9") + 1] += 1 << 32
    table[ord("A") : ord("Z") + 1] += 1 << 48
    return table


_CHARACTERS = _character_table()
_ENDINGS = np.zeros(1 << 16, np.intp)
for _number, _marks in enumerate(['.。।!！"”“»’', "?？؟", ":：", "…]>›→", "0123456789"], 1):
    _ENDINGS[[ord(mark) for mark in _marks]] = _number
_ONE_HOT = np.eye(6, dtype=np.float32)[1:]
_LETTERS = bytes(
    code | 32 if chr(code).isalpha() and code < 128 else 124 if code == 0 else 32
    for code in range(256)
)


def words_of(texts: list[str], *, split_humps: bool) -> list[bytes]:
    """Return the ASCII words of all texts, with SEPARATOR before those of each."""
    joined = (" \0 " + " \0 ".join(texts)).encode("ascii", "ignore")
    if split_humps:  # "relatedPosts"
        codes = np.frombuffer(joined, np.uint8)
        humps = ((codes[1:] - 65 < 26) & (codes[:-1] >= 97)).nonzero()[0]
        if len(humps):
            joined = np.insert(codes, humps + 1, 32).tobytes()
    return joined.translate(_LETTERS).split()


def _bags(texts: list[str], vocabulary: dict[bytes, int], *, split_humps: bool) -> Bags:
    words = words_of(texts, split_humps=split_humps)
    numbers = np.fromiter(map(vocabulary.get, words, repeat(-1)), np.intp, len(words))
    numbers = numbers[numbers >= 0]
    return Bags(numbers, (numbers == 0).nonzero()[0])


def describe(
    doc: Document, title: str, summary: str, kinds: str, vocabulary: dict[bytes, int]
) -> Features:
    """`title`, `summary` and `kinds` are what the page's head says about it."""
    texts = [text.strip() for text in doc.texts]
    count = len(texts)
    raw = np.fromiter(map(len, doc.texts), np.float32, count)
    # Cut so that no 16-bit count overflows.
    heads = [text[:10_000] or " " for text in texts]
    lengths = np.fromiter(map(len, heads), np.intp, count)
    stops = lengths.cumsum()
    codes = np.frombuffer("".join(heads).encode("utf-32-le"), np.uint32)
    sums = np.add.reduceat(_CHARACTERS.take(codes, mode="clip"), stops - lengths)
    size, marks, digits, capitals = (sums >> np.array([[0], [16], [32], [48]]) & 0xFFFF).astype(
        np.float32
    )
    size += 1
    link_share = np.minimum(np.array(doc.linked, np.float32) / lengths, 1)
    link_share = np.minimum(link_share, np.array(doc.linked, np.float32) / raw * 1.5)
    ending = _ONE_HOT.take(_ENDINGS.take(codes[stops - 1], mode="clip"), axis=1)
    prose = size * (1 - link_share) * np.minimum(size / 80, 1)

    repeats = Counter(texts)
    first_seen = dict(zip(reversed(texts), range(count - 1, -1, -1), strict=True))
    position = np.arange(count)
    copies = np.fromiter(map(repeats.__getitem__, texts), np.float32, count)
    is_repeat = np.fromiter(map(first_seen.__getitem__, texts), np.intp, count) < position
    summary = summary[:40] if len(summary) > 30 else "\0"
    is_title = np.array([len(text) > 8 and text in title for text in texts]) * np.minimum(
        2 * lengths / (len(title) + 1), 1
    )
    is_summary = np.array([summary in text for text in heads])

    starts, ends = np.array(doc.starts), np.array(doc.ends)
    is_h1 = np.zeros(count)
    is_h1[starts[[label.startswith("h1") for label in doc.labels]]] = 1
    images = np.minimum(np.bincount(np.array(doc.images, np.intp), minlength=count + 1), 2)
    times = np.bincount(np.array([at for at, _ in doc.times], np.intp), minlength=count + 1)
    opened, closed = np.bincount(starts, minlength=count), np.bincount(ends)[1:]

    additive = np.array(
        [prose, size, size * link_share, marks, size > 100, size * (copies > 1), is_h1,
         is_title, is_summary, images[:-1], times[:-1], ending[0]],
    )  # fmt: skip
    running = np.zeros((len(additive), count + 1))
    additive.cumsum(axis=1, out=running[:, 1:])
    all_prose, all_size = running[0, -1] + 1, running[1, -1]
    headline = int((2 * is_h1 + 2 * is_title - position / count).argmax())
    from_headline = (running[0] - running[0, headline]) / all_prose

    blocks = np.array(
        [np.log(size) / 2 - 2, np.minimum(size / 200, 2), size < 12, link_share, link_share > 0.9,
         link_share > 0, np.minimum(marks * 20 / size, 2), np.log1p(marks) / 2, digits / size * 2,
         capitals / size * 2, *ending, np.log(copies), is_repeat, is_title, is_summary,
         images[:-1], images[1:], times[:-1] > 0, position / count, running[0, :-1] / all_prose,
         np.sqrt(prose / all_prose) * 3, from_headline[:-1], position > headline,
         np.log1p(abs(position - headline)) / 3, np.log1p(opened), np.log1p(closed)],
        np.float32,
    )  # fmt: skip

    names: dict[str, int] = {}
    own_names = [*doc.labels[:-1], f"{doc.labels[-1]} {kinds}"]
    box_labels = np.array([names.setdefault(label, len(names)) for label in own_names])
    lead_labels = np.array([names.setdefault(label, len(names)) for label in doc.leads])
    inside = running.take(ends, axis=1) - running.take(starts, axis=1)
    held = ends - starts
    share = inside[0] / all_prose
    purity = inside[0] / inside[1]
    best = int((inside[0] - 0.6 * (inside[1] - inside[0]) - 8 * held).argmax())
    alike = np.bincount(box_labels)[box_labels]
    boxes = np.array(
        [share, np.sqrt(share), share > 0.5, inside[1] / all_size, purity, inside[2] / inside[1],
         np.log(inside[1]) / 3 - 2, np.log(held) / 2, held == 1, np.log(inside[1] / held) / 2 - 2,
         np.minimum(inside[3] * 20 / inside[1], 2), np.log1p(inside[4]) / 2, inside[5] / inside[1],
         *np.minimum(inside[6:9], 1), *(inside[9:] / held).clip(0, 2), np.log1p(inside[10]) / 2,
         running[0].take(starts) / all_prose, 1 - running[0].take(ends) / all_prose,
         from_headline.take(starts), (starts <= headline) & (ends > headline), starts > headline,
         np.log(alike) / 2, np.bincount(box_labels, share)[box_labels].clip(0, 1),
         (starts >= starts[best]) & (ends <= ends[best]), starts >= ends[best],
         (starts <= starts[best]) & (ends >= ends[best]), held == count],
        np.float32,
    )  # fmt: skip

    labels = _bags([name[-400:] for name in names], vocabulary, split_humps=True)
    openings = _bags([text[:_OPENING] for text in texts], vocabulary, split_humps=False)
    return Features(
        blocks.T, boxes.T, starts, ends, np.sqrt(size), labels, box_labels, lead_labels, openings
    )
