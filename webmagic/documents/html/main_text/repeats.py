"""Find text that a page holds twice and means once, so that no count or passage has it twice.

Most repeats are meant, such as a warning under each function, and those stay.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from itertools import accumulate

from webmagic.documents.html.dom.boilerplate import FOLDED
from webmagic.documents.html.dom.document import SegmentedPage

LONG = 60  # characters: shorter texts recur by chance
_LEAST_BULK = 5  # long blocks
# What style sheets and scripts call a copy for another size of screen, a carousel or a preview.
_COPY = re.compile(
    r"mobile|desktop|tablet|clone|duplicate|line-clamp"
    r"|\b(?:(?:sm|md|lg|xl):(?:hidden|block|flex|grid)|d-(?:sm|md|lg|xl)-(?:none|block|flex)"
    r"|(?:hidden|visible|hide|show)-(?:xs|sm|md|lg|xl|up|down|for|on))\b"
)


def without_copies(doc: SegmentedPage, chosen: list[int]) -> list[int]:
    """Drop each element whose whole text is also elsewhere, if its class or size shows a copy."""
    long = {index: text for index in chosen if len(text := doc.texts[index].strip()) > LONG}
    if len(set(long.values())) == len(long):
        return chosen
    places = defaultdict(list)
    for index, text in long.items():
        places[text].append(index)
    texts = [text.strip() for text in doc.texts]
    copies = _suspects(doc, texts, long, places)
    begun = {(start, label) for _, start, label, _ in copies}
    kept = set(chosen)
    effort = 8 * len(texts)  # blocks to compare, or deep nesting would take quadratic time
    for end, start, label, is_bulk in copies:
        run = range(start, end)
        if (effort := effort - len(run)) < 0:
            break
        anchor = max(run, key=lambda index: len(long.get(index, "")))
        shift = next((at - anchor for at in places[texts[anchor]] if at != anchor), 0)
        # Two entries in the same markup are two entries, even if they say the same.
        is_entry = (start + shift, label) in begun and not is_bulk
        is_apart = abs(shift) >= len(run) and kept >= {anchor, anchor + shift}
        if is_apart and not is_entry and texts[start + shift : end + shift] == texts[start:end]:
            # The two may have been chosen in different parts, and no part is to be lost.
            kept.update([index + shift for index in run if index in kept])
            kept.difference_update(run)
    return sorted(kept)


def _suspects(
    doc: SegmentedPage, texts: list[str], long: dict[int, str], places: dict[str, list[int]]
) -> list[tuple[int, int, str, bool]]:
    """Return the end, start and label of what may be a copy, and whether its size says so.

    The later come first, and the outer before those inside them.
    """
    counts = Counter(texts)
    singles = [0, *accumulate(counts[text] == 1 for text in texts)]
    longs = [0, *accumulate(index in long for index in range(len(texts)))]
    firsts = {indices[0] for indices in places.values()}
    novelties = [0, *accumulate(index in firsts for index in range(len(texts)))]
    bulk = max(_LEAST_BULK, len(long) / 3)  # nobody means so much twice, unless to quote it
    found = []
    for start, end, label in (
        *zip(doc.starts, doc.ends, doc.labels, strict=True),
        *((index, index + 1, doc.own_labels[index]) for index in long),
    ):
        if singles[start] == singles[end] and (size := longs[end] - longs[start]):
            is_old = novelties[start] == novelties[end]
            is_bulk = size >= bulk and is_old and not _is_quoted(doc, end - 1)
            # The tab "Mobile" needs its steps, even if they recur.
            if (is_bulk or _COPY.search(label.lower())) and not FOLDED.search(label):
                found.append((end, start, label, is_bulk))
    return sorted(found, key=lambda suspect: (-suspect[0], suspect[1]))


def _is_quoted(doc: SegmentedPage, index: int) -> bool:
    return any(container[0] == "blockquote" for container in doc.blocks[index][3])


def echoes(doc: SegmentedPage, chosen: list[int]) -> set[int]:
    """Return the quoted blocks that repeat what the page said earlier, as replies in a forum do."""
    said: set[str] = set()
    found = set()
    for index in chosen if doc.has_quotes else ():
        text = doc.texts[index].strip()
        if len(text) > LONG:
            if not _is_quoted(doc, index):
                said.add(text)
            elif text in said:
                found.add(index)
    return found
