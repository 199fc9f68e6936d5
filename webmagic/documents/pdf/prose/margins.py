"""Take running headers, footers and page numbers out of the flow of the text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from webmagic.documents.pdf.geometry import Block

_MARGIN = 0.14  # of the page's height
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?\W*", re.I)


def drop_running_text(pages: list[list[Block]], heights: list[float], body_size: float) -> None:
    """What recurs in a margin stays on the first page that has it, as an aside."""
    places: defaultdict[object, list[tuple[int, Block]]] = defaultdict(list)
    margins = [_in_margins(*page, body_size) for page in zip(pages, heights, strict=True)]
    offsets: Counter[int] = Counter()  # between a page's printed number and its place in the file
    for number, blocks in enumerate(margins):
        offsets.update({printed - number for block in blocks for printed in _outer_numbers(block)})
        for block in blocks:
            block.aside = bool(_PAGE_NUMBER.fullmatch(" ".join(block.lines)))
            for key in _keys(block, number):
                places[key].append((number, block))
    dropped: set[Block] = set()
    running: set[int] = set()
    for (_, first), *others in places.values():
        repeats = [b for _, b in others if abs(b.box.top - first.box.top) < 2 * b.size]
        if repeats:
            dropped.update(repeats, [first] if first.aside else [])
            running.update(round(block.box.top) for block in (first, *repeats))
            first.aside = True
    offset, uses = offsets.most_common(1)[0] if offsets else (0, 0)
    for number, (blocks, margin) in enumerate(zip(pages, margins, strict=True)):
        for block in margin:  # a short chapter's header is printed only once
            is_numbered = uses > 1 and number + offset in _outer_numbers(block)
            if is_numbered and block.lines[0].isdigit() and len(block.lines) == 1:
                dropped.add(block)
            block.aside |= is_numbered or round(block.box.top) in running
        if kept := [block for block in blocks if block not in dropped]:
            middle = (min(b.box.top for b in kept) + max(b.box.bottom for b in kept)) / 2
            blocks[:] = sorted(kept, key=lambda b: b.aside and (1 if b.box.bottom > middle else -1))


def _in_margins(blocks: list[Block], height: float, body_size: float) -> list[Block]:
    """Return the short blocks that have none of the page's body above them, or none below."""

    def may_run(block: Block) -> bool:
        is_outer = block.box.bottom < _MARGIN * height or block.box.top > (1 - _MARGIN) * height
        is_brief = block.kind not in ("table", "code") and len(block.lines) <= 3
        is_number = len(block.lines) == 1 and _PAGE_NUMBER.fullmatch(block.lines[0])
        return bool(is_number) or (is_outer and is_brief and block.size <= 1.25 * body_size)

    short = [block for block in blocks if not block.aside and may_run(block)]
    body = [block.box for block in blocks if not block.aside and block not in short]
    top = min((box.top for box in body), default=_MARGIN * height)
    bottom = max((box.bottom for box in body), default=(1 - _MARGIN) * height)
    return [block for block in short if block.box.bottom < top or block.box.top > bottom]


def _outer_numbers(block: Block) -> list[int]:
    """Return the numbers with which a block starts and ends."""
    ends = block.lines[0].partition(" ")[0], block.lines[-1].rpartition(" ")[2]
    return [int(end) for end in ends if _NUMBER.fullmatch(end)]


def _keys(block: Block, page: int) -> Iterator[object]:
    """Two blocks share a key if they are equal but for a number that rises with the page."""
    text = " ".join(block.lines)
    if not text.isdigit():
        yield text
    for found in _NUMBER.finditer(text):
        yield text[: found.start()], int(found[0]) - page, text[found.end() :]
