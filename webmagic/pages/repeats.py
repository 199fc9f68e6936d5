"""Find text that a page holds twice and means once, so that no count or passage has it twice.

Most repeats are meant, such as a warning under each function, and those stay.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from functools import partial
from itertools import accumulate

from webmagic.pages.document import Document
from webmagic.pages.furniture import FOLDED

LONG = 60  # characters: shorter texts recur by chance
# What style sheets and scripts call a copy for another size of screen, a carousel or a preview.
_COPY = re.compile(
    r"mobile|desktop|tablet|clone|duplicate|line-clamp"
    r"|\b(?:(?:sm|md|lg|xl):(?:hidden|block|flex|grid)|d-(?:sm|md|lg|xl)-(?:none|block|flex)"
    r"|(?:hidden|visible|hide|show)-(?:xs|sm|md|lg|xl|up|down|for|on))\b"
)


def without_copies(doc: Document, chosen: list[int]) -> list[int]:
    """Drop each element that is marked as a copy, and whose whole text is also elsewhere."""
    texts = [doc.texts[index].strip() for index in chosen]
    long = [text for text in texts if len(text) > LONG]
    if len(set(long)) == len(long):
        return chosen
    places = defaultdict(list)
    for place, text in enumerate(texts):
        places[text].append(place)
    singles = [0, *accumulate(len(places[text]) == 1 for text in texts)]
    longs = [0, *accumulate(len(text) > LONG for text in texts)]
    places_of = partial(bisect_left, chosen)
    elements = [
        *zip(map(places_of, doc.starts), map(places_of, doc.ends), doc.labels, strict=True),
        *((place, place + 1, doc.own_labels[index]) for place, index in enumerate(chosen)),
    ]
    copies = sorted(
        (-last, first, label)  # the later first, and the outer before those inside it
        for first, last, label in elements
        if singles[first] == singles[last]
        and longs[first] < longs[last]
        and _COPY.search(label.lower())
        and not FOLDED.search(label)  # the tab "Mobile" needs its steps, even if they recur
    )
    begun = {(first, label) for _, first, label in copies}
    dropped: set[int] = set()
    examined = len(texts)
    for negated, first, label in copies:
        if (last := -negated) > examined:
            continue
        examined, run = first, texts[first:last]
        longest = max(run, key=len)
        if len(places[longest]) == 2:
            other = sum(places[longest]) - first - 2 * run.index(longest)
            twin = range(other, other + len(run))
            # Two entries in the same markup are two entries, even if they say the same.
            is_entry = (other, label) in begun
            is_apart = abs(other - first) >= len(run) and dropped.isdisjoint(twin)
            if is_apart and not is_entry and texts[other : twin.stop] == run:
                dropped.update(range(first, last))
    return [index for place, index in enumerate(chosen) if place not in dropped]


def echoes(doc: Document, chosen: list[int]) -> set[int]:
    """Return the quoted blocks that repeat what the page said earlier, as replies in a forum do."""
    framed = [(index, frames) for index in chosen if (frames := doc.blocks[index][3])]
    quoted = {index for index, frames in framed for frame in frames if frame[0] == "blockquote"}
    said: set[str] = set()
    found = set()
    for index in chosen if quoted else ():
        text = doc.texts[index].strip()
        if len(text) > LONG:
            if index not in quoted:
                said.add(text)
            elif text in said:
                found.add(index)
    return found
