"""Altered copies of a labelled page, so that the classifier meets short and bare pages too."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray
from targets import Targets

from webmagic.documents.html.dom.document import SegmentedPage


def vary(
    doc: SegmentedPage, targets: Targets, rng: np.random.Generator
) -> tuple[SegmentedPage, Targets]:
    """Remove some boilerplate or all of it, and often much of the main text."""
    wanted = targets.wanted >= 0.5
    keep = np.ones(len(wanted), bool)
    if targets.expected_words and wanted.any():
        bare = rng.random() < 0.15
        rate = rng.uniform(0, 0.3)
        for start, end in zip(doc.starts, doc.ends, strict=True):
            if end - start > 1 and not wanted[start:end].any() and rng.random() < rate:
                keep[start:end] = False
        if bare:
            keep = wanted.copy()
        if rng.random() < 0.6:
            main = wanted.nonzero()[0]
            left = int(max(3, len(main) ** rng.uniform(0.4, 1)))
            cut = rng.integers(1, left)
            keep[main[cut : max(cut, len(main) - (left - cut))]] = False
    lost = (targets.words * targets.wanted)[~keep].sum()
    trust = targets.trust[keep]
    expected = 0
    if targets.expected_words:
        trust, expected = trust / trust.sum(), max(1, round(targets.expected_words - lost))
    classless = rng.random() < 0.15
    return _subset(doc, keep, classless), Targets(
        targets.wanted[keep], trust, targets.words[keep], expected
    )


def _subset(doc: SegmentedPage, keep: NDArray[np.bool_], classless: bool) -> SegmentedPage:
    def named(label: str) -> str:
        return " ".join(filter(_TAGS.fullmatch, label.split())) if classless else label

    kept = keep.nonzero()[0].tolist()
    moved = [0, *keep.cumsum().tolist()]
    part = SegmentedPage(
        texts=[doc.texts[n] for n in kept],
        linked=[doc.linked[n] for n in kept],
        own_labels=[named(doc.own_labels[n]) for n in kept],
        images=[moved[n] for n in doc.images if keep[n : n + 1].any()],
        headings=[(moved[n], tag) for n, tag in doc.headings if keep[n : n + 1].any()],
        times=[(moved[n], when) for n, when in doc.times if keep[n : n + 1].any()],
    )
    for box, (start, end) in enumerate(zip(doc.starts, doc.ends, strict=True), 1):
        start, end, label = moved[start], moved[end], named(doc.labels[box - 1])
        if end - start == 1 and box < len(doc.ends):
            part.own_labels[start] += " " + label
        elif part.ends and (part.starts[-1], part.ends[-1]) == (start, end):
            part.labels[-1] += " " + label
        elif end > start:
            part.starts.append(start)
            part.ends.append(end)
            part.labels.append(label)
    return part


_TAGS = re.compile(
    r"article|aside|blockquote|body|button|datatable|dd|div|dl|dt|figcaption|figure|footer|form|h1|h2|h3|h4|h5|h6|header"
    r"|li|main|ol|p|pre|section|table|td|tr|ul"
)
