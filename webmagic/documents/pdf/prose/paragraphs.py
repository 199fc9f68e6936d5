"""Gather a page's lines into paragraphs and list items, in reading order."""

from __future__ import annotations

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from webmagic.documents.pdf.content.characters import RIGHT_TO_LEFT
from webmagic.documents.pdf.content.geometry import Block, Box, Line, PdfTable, Word, overlap
from webmagic.documents.pdf.content.lines import joined_across, phrases_of, turned_text

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·►▶➢➤✓❖◆♦] ?(?=\S)|[-–o\ufffd] (?=[^\W\d])")
NUMBERED = re.compile(r"(?:\d{1,3}[.)]|\((?:\d{1,2}|[a-z]|[ivx]+)\)|[a-z]\)|\[\d{1,3}\]) ")
SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]⁰¹²³⁴-⁹, ]*$")

_MARKER = re.compile(r"\W|o|[(\[]?(?:[\d.]{1,8}|[A-Za-z]|[ivxIVX]+)[.)\]]?")
_MONOSPACED = re.compile(r"courier|mono(?!type)|consol|cmtt|sftt|menlo", re.IGNORECASE)
_LOOK_BACK = 40  # lines, which is several rows of the widest page
_FEWEST_NUMBERED_LINES = 8


def blocks_of(words: list[Word], tables: list[PdfTable], regions: Sequence[Box]) -> list[Block]:
    """`words` are those outside the tables, and `regions` give the order of reading."""
    upright = _with_drop_capitals(_without_line_numbers([word for word in words if word.upright]))
    phrases = phrases_of(upright, 0.8)
    starts = Counter(round(phrase.left) for phrase in phrases if len(phrase.words) > 4)
    margins = [left for left, lines in starts.items() if lines > 3]
    lines = joined_across(phrases, partial(_is_one_line, regions, margins))
    is_typewritten = sum(map(_is_monospaced, lines)) > 0.85 * len(lines)
    blocks = []
    for stack in _stacks(lines):
        if len(stack) > 1 and not is_typewritten and all(map(_is_monospaced, stack)):
            blocks.append(_code(stack))
        else:
            right = max(line.right for line in stack)
            blocks += (_block(part, right) for part in _paragraphs(stack))
    blocks += [Block("table", table.box, rows=table.rows) for table in tables]
    blocks = _in_reading_order(blocks, regions)
    if turned := [word for word in words if not word.upright]:
        blocks.append(Block("paragraph", Box.around(turned), [turned_text(turned)], aside=True))
    return blocks


def _is_one_line(
    regions: Sequence[Box], margins: list[int], start: list[Line], phrase: Line
) -> bool:
    """Phrases are joined across a wide space, unless it is the gutter between two columns."""
    before = start[-1]
    gap = (phrase.left - before.right) / phrase.size
    if len(start) == 1 and gap < 4 and _MARKER.fullmatch(before.text):
        return True
    is_next = phrase.words[0].index == before.words[-1].index + 1
    is_short = min(len(before.words), len(phrase.words)) < 4
    if is_next and is_short and gap < 2:
        return True
    if phrase.words[0].index < 0:  # an answer in a form
        return True
    if not is_next and any(before.right < margin < phrase.left + 1 for margin in margins):
        return False
    is_even = abs(phrase.baseline - before.baseline) < 0.1 * phrase.size
    if not is_even or not (is_next or (is_short and before.size == phrase.size)):
        return False
    return any(box.holds(before) and box.holds(phrase) for box in regions)


def _stacks(lines: list[Line]) -> list[list[Line]]:
    """Group lines of one size that follow each other down a column."""
    above: dict[Line, Line] = {}
    below: Counter[Line] = Counter()
    for number, line in enumerate(lines):
        for other in reversed(lines[max(0, number - _LOOK_BACK) : number]):
            if overlap(line, other) > 0 and line.baseline - other.baseline > 0.5 * line.size:
                sizes = other.size, other.words[-1].size  # a larger heading may run into its text
                if any(0.9 < line.size / size < 1.11 for size in sizes):
                    above[line] = other
                break
    steps = {line: (line.baseline - other.baseline) / line.size for line, other in above.items()}
    # Manuscripts are double-spaced. Only full lines show it: short ones may each be a paragraph.
    wrapped = [step for line, step in steps.items() if line.text[0].islower() and step < 3]
    widest = max(1.55, 1.15 * median(wrapped)) if wrapped else 1.55
    stack_of: dict[Line, list[Line]] = {}
    stacks = []
    for line in lines:
        if line in above and steps[line] <= widest and not below[above[line]]:
            below[above[line]] += 1
            stack_of[line] = stack_of[above[line]]
            stack_of[line].append(line)
        else:
            stack_of[line] = [line]
            stacks.append(stack_of[line])
    return stacks


def _paragraphs(stack: list[Line]) -> list[list[Line]]:
    if len(stack) == 1:
        return [stack]
    step = median(line.baseline - before.baseline for before, line in pairwise(stack))
    parts = [[stack[0]]]
    for at, line in enumerate(stack[1:], 1):
        right = max([near.right for near in stack[max(0, at - 3) : at + 3]])
        if _starts_paragraph(line, parts[-1], right, step):
            parts.append([line])
        else:
            parts[-1].append(line)
    return parts


def _starts_paragraph(line: Line, paragraph: list[Line], right: float, step: float) -> bool:
    before = paragraph[-1]
    if line.baseline - before.baseline > step + 0.3 * line.size and not line.text[0].islower():
        return True
    first_word = (line.right - line.left) * (len(line.text.split(" ", 1)[0]) + 1) / len(line.text)
    ended = bool(SENTENCE_END.search(before.text[-12:]))
    had_room = right - before.right > first_word + (1 if ended else 2.5) * line.size
    if marker := BULLET.match(line.text) or NUMBERED.match(line.text):
        is_listing = BULLET.match(paragraph[0].text) or NUMBERED.match(paragraph[0].text)
        is_plain_bullet = marker.re is BULLET and marker[0][0] not in "-–—*o"
        hangs = line.left < before.left - 0.5 * line.size
        if (
            had_room
            or ended
            or is_plain_bullet
            or (is_listing and (hangs or before is paragraph[0]))
        ):
            return True
    is_lower = line.text[0].islower()
    fonts_differ = {word.font for word in before.words}.isdisjoint(w.font for w in line.words)
    if fonts_differ and (had_room or ended or not is_lower):
        return True
    if is_lower or RIGHT_TO_LEFT.search(line.text):
        return False
    is_centred = abs(line.left + line.right - before.left - before.right) < line.size
    if is_centred and abs(line.left - before.left) > line.size:
        return ended
    shift = (line.left - before.left) / line.size
    return had_room or (ended and abs(shift) > 0.6 and len(paragraph) > 1)


def _is_monospaced(line: Line) -> bool:
    return all(_MONOSPACED.search(word.font) for word in line.words)


def _code(lines: list[Line]) -> Block:
    box, first = Box.around(lines), lines[0].words[0]
    width = max(1, (first.right - first.left) / len(first.text))
    indented = [" " * min(80, round((line.left - box.left) / width)) + line.text for line in lines]
    return Block("code", box, indented)


def _block(lines: list[Line], right: float) -> Block:
    words = [word for line in lines for word in line.words]
    block = Block(
        "item" if BULLET.match(lines[0].text) or NUMBERED.match(lines[0].text) else "paragraph",
        Box.around(lines),
        [line.text for line in lines],
        size=round(median(line.size for line in lines), 1),
        font=Counter(word.font for word in words).most_common(1)[0][0],
        bold=all(word.bold or not word.text[0].isalpha() for word in words)
        and any(word.bold for word in words),
    )
    last = lines[-1]
    block.ends_full = len(last.text) > 25 and last.right > right - 6 * last.size
    return block


def _without_line_numbers(words: list[Word]) -> list[Word]:
    """A manuscript counts its lines in the left margin, beside sentences that run on."""
    edge = min((word.left for word in words if not word.text.isdecimal()), default=0)
    numbers = [word for word in words if word.right < edge and len(word.text) < 6]
    if len(numbers) < _FEWEST_NUMBERED_LINES:
        return words
    numbers.sort(key=lambda word: word.baseline)
    counts_up = sum(int(b.text) - int(a.text) in (1, 5) for a, b in pairwise(numbers))
    starts = [word for word in words if edge <= word.left < edge + 2]
    runs_on = sum(word.text[0].islower() for word in starts) > len(numbers) / 5
    if counts_up < 0.8 * len(numbers) or not runs_on or len(words) < 6 * len(numbers):
        return words
    dropped = set(numbers)
    return [word for word in words if word not in dropped]


def _with_drop_capitals(words: list[Word]) -> list[Word]:
    """Put a letter that is several lines tall back at the start of its word."""
    result = list(words)
    for at, (capital, rest) in enumerate(pairwise(words)):
        is_tall = (
            capital.size > 1.9 * rest.size and capital.baseline > rest.baseline + rest.size / 2
        )
        if not (is_tall and len(capital.text) == 1 and capital.text.isupper()):
            continue
        if (
            abs(rest.left - capital.right) < rest.size
            and abs(rest.top - capital.top) < capital.size
        ):
            # "A study" is set further from its capital than the rest of "After" is.
            gap = rest.size / 3 if rest.left - capital.right > 0.5 * rest.size else 0
            result[at] = replace(rest, text=capital.text, left=capital.left, right=rest.left - gap)
    return result


def _in_reading_order(blocks: list[Block], regions: Sequence[Box]) -> list[Block]:
    """Follow liteparse's `regions`, but finish each column of prose before starting the next.

    liteparse cuts across both columns wherever each has a space at the same height.
    """
    sides = np.array(regions).reshape(-1, 4).T
    blocks = sorted(blocks, key=lambda b: (_region(b.box, sides), b.box.top, b.box.left))
    ordered = _by_column(blocks)
    # A caption that is not centred on its table may fall in a later region, and name the next.
    for at in range(len(ordered) - 1):
        table, after = ordered[at : at + 2]
        if table.kind == "table" and _stands_on(after.box, table.box):
            ordered[at : at + 2] = after, table
    return ordered


def _stands_on(upper: Box, lower: Box) -> bool:
    return overlap(upper, lower) > 0 and -4 < lower.top - upper.bottom < 30


def _region(box: Box, sides: NDArray[np.float64]) -> int:
    """Return the number of the smallest region in which a box starts, or of the nearest."""
    if not sides.size:
        return 0
    x, y = box.left + 2, box.top + min(4, (box.bottom - box.top) / 2)
    left, top, right, bottom = sides
    distances = abs(np.minimum(np.maximum(left, x), right) - x)
    distances += abs(np.minimum(np.maximum(top, y), bottom) - y)
    areas = (right - left) * (bottom - top)
    return int(np.where(distances == distances.min(), areas, np.inf).argmin())


def _by_column(blocks: list[Block]) -> list[Block]:
    prose = [block for block in blocks if _is_prose(block)]
    gutters = {
        round((one.box.right + other.box.left) / 2)
        for one in prose
        for other in prose
        if one.box.right < other.box.left - 2
        and one.box.top < other.box.bottom
        and other.box.top < one.box.bottom
    }
    if not gutters:
        return blocks
    crossing = {x: [b for b in blocks if b.box.left < x < b.box.right] for x in sorted(gutters)}
    gutter = min(crossing, key=lambda x: len(crossing[x]))
    dividers = sorted(crossing[gutter], key=lambda block: block.box.top)
    tops = [block.box.top for block in dividers]
    bands: list[list[Block]] = [[] for _ in range(len(dividers) + 1)]
    for block in blocks:
        if block not in dividers:
            bands[bisect(tops, block.box.top)].append(block)
    is_reversed = sum(bool(RIGHT_TO_LEFT.match(b.lines[0])) for b in prose) > len(prose) / 2
    ordered = []
    for at, band in enumerate(bands):
        sides = [[b for b in band if (b.box.left < gutter) is is_left] for is_left in (True, False)]
        if any(map(_is_prose, band)):
            first, second = sides[::-1] if is_reversed else sides
            band = _by_column(first) + _by_column(second)
        ordered += band + dividers[at : at + 1]
    return ordered


def _is_prose(block: Block) -> bool:
    return len(block.lines) > 2 and sum(map(len, block.lines)) > 25 * len(block.lines)
