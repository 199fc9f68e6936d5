"""Describe a page's blocks and boxes in numbers, for the classifier that picks the main text."""

from __future__ import annotations

import itertools
from collections import defaultdict
from operator import contains
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from webmagic.documents.html.dom.document import SegmentedPage
from webmagic.documents.html.main_text.vocabulary import Bags, Vocabulary

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

_LABEL = 240  # characters
_OPENING = 30  # characters of a block whose words count: "Share this", "Related posts"


class Features(NamedTuple):
    """One page as the arrays that the classifier takes."""

    blocks: Floats  # a row of measures for each block
    boxes: Floats
    starts: Indices  # each box's range of blocks
    ends: Indices
    parents: Indices  # each block's innermost box
    headings: Indices  # the latest heading at or before each block, or -1
    prose: Floats  # each block's share of the page's running text
    weights: Floats  # how much each block counts in an average
    labels: Bags  # each distinct label of a box or block
    box_labels: Indices
    block_labels: Indices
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
_SHIFTS = np.array([[0], [16], [32], [48]])
_ENDINGS = np.zeros(1 << 16, np.intp)
for _number, _marks in enumerate(['.。।!！"”“»’', "?？؟", ":：", "…]>›→", "0123456789"], 1):
    _ENDINGS[[ord(mark) for mark in _marks]] = _number
_ONE_HOT = np.eye(6, dtype=np.float32)[1:]


def describe(
    doc: SegmentedPage, title: str, summary: str, kinds: str, vocabulary: Vocabulary
) -> Features:
    """`title`, `summary` and `kinds` are what the page's head says about it."""
    texts = [text.strip()[:10_000] or " " for text in doc.texts]  # so no 16-bit count overflows
    count = len(texts)
    position = np.arange(count)
    lengths = np.fromiter(map(len, texts), np.intp, count)
    stops = lengths.cumsum()
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    sums = np.add.reduceat(_CHARACTERS.take(codes, mode="clip"), stops - lengths)
    size, marks, digits, capitals = (sums >> _SHIFTS & 0xFFFF).astype(np.float32)
    size += 1
    padded = np.fromiter(map(len, doc.texts), np.intp, count)
    link_share = np.minimum(np.array(doc.linked) / np.maximum(lengths, padded / 1.5), 1)
    ending = _ONE_HOT.take(_ENDINGS.take(codes[stops - 1], mode="clip"), axis=1)
    prose = size * (1 - link_share) * np.minimum(size / 80, 1)

    _, twins = _numbered(texts)
    copies = np.bincount(twins)[twins]
    is_repeat = np.zeros(count, bool)
    is_repeat[1:] = twins[1:] <= np.maximum.accumulate(twins[:-1])
    in_title = np.fromiter(map(title.__contains__, texts), bool, count) & (lengths > 8)
    is_title = in_title * np.minimum(lengths * (2 / (len(title) + 1)), 1)
    opening = itertools.repeat(summary[:40] if len(summary) > 30 else "\0")
    is_summary = np.fromiter(map(contains, texts, opening), bool, count)
    headings = np.full(count + 1, -1)
    places = [at for at, _ in doc.headings]
    headings[places] = places
    is_h1 = _tally([at for at, tag in doc.headings if tag == "h1"], count)[:-1] > 0
    images = np.minimum(_tally(doc.images, count), 2)
    times = _tally([at for at, _ in doc.times], count)[:-1] > 0

    additive = np.array(
        [prose, size, size * link_share, marks, size > 100, size * (copies > 1), is_h1,
         is_title, is_summary, images[:-1], times, ending[0]],
    )  # fmt: skip
    running = np.zeros((len(additive), count + 1))
    additive.cumsum(axis=1, out=running[:, 1:])
    all_prose, all_size = running[0, -1] + 1, running[1, -1]
    progress = running[0] / all_prose
    headline = int((is_h1 + is_title - position / (2 * count)).argmax())
    from_headline = progress - progress[headline]

    starts, ends = np.array(doc.starts), np.array(doc.ends)
    parents = np.empty(count, np.intp)
    for box in range(len(starts) - 1, -1, -1):
        parents[doc.starts[box] : doc.ends[box]] = box
    names, numbers = _numbered([*doc.own_labels, *doc.labels[:-1], f"{kinds} {doc.labels[-1]}"])
    block_labels, box_labels = numbers[:count], numbers[count:]
    own_share = prose / all_prose
    direct = np.bincount(parents, own_share, len(starts))  # held by a box's own paragraphs
    # Main text is mostly alike in its markup, even when advertisements cut it into pieces.
    kin = np.bincount(block_labels, own_share)[block_labels]
    box_kin = np.bincount(box_labels, direct)[box_labels]

    # Arrays this small cost by the call, so measures that need the same step take it together.
    blocks = np.array(
        [size, copies, abs(position - headline) + 1, np.bincount(block_labels)[block_labels],
         size, marks / size, digits / size, capitals / size, size < 12, link_share,
         link_share > 0.9, link_share > 0, *ending, is_repeat, is_title, is_summary, is_h1,
         images[:-1], images[1:], times, position / count, progress[:-1], np.sqrt(own_share),
         from_headline[:-1], position > headline, kin, np.bincount(starts, minlength=count),
         np.bincount(ends)[1:]],
        np.float32,
    )  # fmt: skip
    np.log(blocks[:4], out=blocks[:4])

    inside = running.take(ends, axis=1) - running.take(starts, axis=1)
    held = ends - starts
    share = inside[0] / all_prose
    best = (1.6 * inside[0] - 0.6 * inside[1] - 8 * held).argmax()
    densest = direct.argmax()
    per_block = inside / held
    boxes = np.array(
        [inside[1], held, per_block[1], inside[4], inside[10], np.bincount(box_labels)[box_labels],
         *inside[[0, 2, 3, 5]] / inside[1], *inside[6:9], *per_block[9:],
         share, np.sqrt(share), inside[1] / all_size, progress[starts], progress[ends],
         from_headline[starts], starts > headline, ends > headline,
         np.bincount(box_labels, share)[box_labels], direct, box_kin,
         direct / (direct[densest] + 1e-6), starts >= ends[densest], ends <= starts[densest],
         (starts >= starts[best]) & (ends <= ends[best]), starts >= ends[best],
         (starts <= starts[best]) & (ends >= ends[best]), held == count],
        np.float32,
    )  # fmt: skip
    np.log1p(boxes[:6], out=boxes[:6])

    words = vocabulary.bags([name[:_LABEL] for name in names] + [text[:_OPENING] for text in texts])
    cut = words.starts[len(names)]
    labels = Bags(words.words[:cut], words.starts[: len(names)])
    openings = Bags(words.words[cut:], words.starts[len(names) :] - cut)
    return Features(
        blocks.T, boxes.T, starts, ends, parents, np.maximum.accumulate(headings[:-1]),
        own_share.astype(np.float32), np.sqrt(size), labels, box_labels, block_labels, openings,
    )  # fmt: skip


def _numbered(texts: list[str]) -> tuple[dict[str, int], Indices]:
    """Number the distinct texts in the order of their first appearance."""
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    return numbers, np.fromiter(map(numbers.__getitem__, texts), np.intp, len(texts))


def _tally(blocks: list[int], count: int) -> Indices:
    return np.bincount(np.array(blocks, np.intp), minlength=count + 1)
