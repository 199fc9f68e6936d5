"""What only the whole document shows: running text, headings, and paragraphs that go on."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf

from webmagic.documents.pdf.content.geometry import Block
from webmagic.documents.pdf.prose.paragraphs import SENTENCE_END

CAPTION = re.compile(
    r"(?:Table|Tableau|Tabelle|Tabla|Tab\.|Exhibit|Figure|Fig\.|Chart)"
    r"(?: ?[A-Z]{0,2}[-.]?(?:\d|[IVX]+\b)|[.:] )",
    re.IGNORECASE,
)
_FIGURE_OR_SENTENCE = re.compile(r"(?i:fig|chart)|\S+ \S+(?<![.:]) [a-z]")  # "Table 2 shows"
_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? ")
_NOTE_MARK = re.compile(r"[a-z][⁰¹²³⁴-⁹]")
_LONGEST_HEADING = 300
_MARGIN = 0.14  # of the page's height
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?\W*", re.I)


def is_table_caption(text: str) -> bool:
    return bool(CAPTION.match(text)) and not _FIGURE_OR_SENTENCE.match(text)


def body_style(pages: list[list[Block]]) -> tuple[float, bool]:
    """Return the size of most of the text, and whether that is bold."""
    styles: Counter[tuple[float, bool]] = Counter()
    for blocks in pages:
        for block in blocks:
            if block.size:
                styles[block.size, block.bold] += sum(map(len, block.lines))
    return styles.most_common(1)[0][0] if styles else (10, False)


def mark_headings(pages: list[list[Block]], body_size: float, body_bold: bool) -> None:
    """A heading is short, and larger or bolder than the body. Larger ones rank higher."""
    headings = [b for blocks in pages for b in blocks if _is_heading(b, body_size, body_bold)]
    headings += _set_in_their_own_font(pages, set(headings), body_size)
    sizes = sorted({round(block.size) for block in headings}, reverse=True)
    for block in headings:
        block.kind, block.level = "heading", min(sizes.index(round(block.size)) + 1, 4)
    sections = [(b, found) for b in headings if (found := _SECTION_NUMBER.match(b.lines[0]))]
    top = min((block.level for block, found in sections if not found[1]), default=1)
    for block, found in sections:
        block.level = min(max(block.level, top + found[1].count(".")), 6)


def _set_in_their_own_font(pages: list[list[Block]], known: set[Block], size: float) -> list[Block]:
    """Find headings in italics, or in a font whose name does not say that it is bold."""
    by_font: defaultdict[tuple[str, float], list[Block]] = defaultdict(list)
    for blocks in pages:
        for block, below in pairwise(blocks):
            is_brief = len(block.lines) == 1 and block.lines[0][-1].isalnum()
            is_prose = len(below.lines) > 1 and below.size in (size, block.size)
            heads_prose = is_prose and below.font != block.font
            is_flush = heads_prose and abs(block.box.left - below.box.left) < 2
            if is_brief and is_flush and block not in known and _may_be_heading(block):
                by_font[block.font, block.size].append(block)
    recurring = (same for (_, own), same in by_font.items() if len(same) > 2 and own > 0.7 * size)
    return [block for same in recurring for block in same]


def _may_be_heading(block: Block) -> bool:
    text = " ".join(block.lines)
    if block.aside or not 2 < len(text) <= _LONGEST_HEADING or CAPTION.match(text):
        return False
    if not re.search(r"[^\W\d_]{2}", text) or text[0].islower() or text[-1] in ",;":
        return False
    if len(_NOTE_MARK.findall(text)) > 1:  # a list of authors
        return False
    return block.kind == "paragraph" or (block.kind == "item" and text[0].isdigit())


def _is_heading(block: Block, body_size: float, body_bold: bool) -> bool:
    if not _may_be_heading(block):
        return False
    text = block.lines[-1]
    if block.size >= 1.15 * body_size:
        return text[-1] != "." or len(block.lines) == 1
    is_bolder = block.bold and not body_bold and block.size >= 0.85 * body_size
    return is_bolder and len(block.lines) <= 2 and text[-1] != "."


def join_broken_paragraphs(pages: list[list[Block]]) -> None:
    """Put the rest of a paragraph directly after its start, in the next column or on the next page.

    Footnotes, captions and tables that came between move out of the way, within their own page.
    """
    for blocks, following in zip(pages, [*pages[1:], []], strict=True):
        at = 0
        while at < len(blocks):
            block = blocks[at]
            at += 1
            if block.kind not in ("paragraph", "item") or block.aside or _is_caption(block):
                continue
            if rest := _next_like(block, blocks[at:], block.box.bottom):
                if _goes_on(block, rest, blocks[at] is rest and rest.box.top > block.box.top):
                    rest.continues = True
                    blocks.remove(rest)
                    blocks.insert(at, rest)
            elif (rest := _next_like(block, following, inf)) and _goes_on(block, rest, False):
                start = at - 1
                while start and blocks[start].continues:
                    start -= 1
                if blocks[start].continues and at < len(blocks):
                    continue  # it fills the page, which leaves no place for what follows it
                blocks[start:] = blocks[at:] + blocks[start:at]
                rest.continues = True
                following.remove(rest)
                following.insert(0, rest)
                break


def _is_caption(block: Block) -> bool:
    return bool(CAPTION.match(block.lines[0]))


def _next_like(block: Block, others: list[Block], bottom: float) -> Block | None:
    """Return the next heading, or text in the same size, passing over anything else.

    Headings are passed over too, as in a figure, if a column then starts within a sentence.
    """
    heading = None
    for other in others:
        if other.kind == "table" or other.aside or _is_caption(other):
            continue
        if other.kind in ("heading", "code"):
            heading = heading or other
        elif abs(other.size - block.size) <= 0.03 * block.size:
            goes_on = other.lines[0][0].islower() and other.box.top < bottom
            return (
                other if goes_on and not SENTENCE_END.search(block.lines[-1]) else heading or other
            )
    return heading


def _goes_on(block: Block, rest: Block, is_just_below: bool) -> bool:
    if rest.kind != "paragraph" or rest.continues or is_just_below:
        return False
    if rest.lines[0][0].islower():
        return block.ends_full or block.lines[-1].endswith("-")
    if SENTENCE_END.search(block.lines[-1]) and not block.lines[-1].endswith(("al.", "e.g.")):
        return False
    is_prose = len(block.lines) > 1 and (len(rest.lines) > 1 or rest.lines[0].endswith("."))
    return block.ends_full and is_prose and rest.font == block.font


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
