"""Join words into lines of text, with what is raised or lowered marked as such."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter
from typing import TypeVar

from webmagic.documents.pdf.content.characters import RIGHT_TO_LEFT
from webmagic.documents.pdf.content.geometry import (
    END_SCRIPT,
    SUBSCRIPT,
    SUPERSCRIPT,
    Line,
    Word,
    overlap,
)

Text = TypeVar("Text", Word, Line)

_SMALL_FIGURES = {
    SUPERSCRIPT: str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻"),
    SUBSCRIPT: str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋"),
}
_NO_LETTERS = re.compile(r"[\W\d]*")
_NEGATED = re.compile("\u0338 ?([=<>≤≥∈≡∼≈⊂⊆])")  # TeX draws the stroke of ≠ first
_ORDINALS = ("st", "nd", "rd", "th", "TM")
_BAND = 8  # points, which is more than any text is raised or lowered
_NEIGHBOURS = 6
_left, _right = attrgetter("left"), attrgetter("right")
_setting = attrgetter("size", "baseline")


def line_of(words: Iterable[Word]) -> Line:
    ordered = sorted(words, key=_left)
    main = first = ordered[0]
    if len(ordered) == 1:  # as most cells are
        place = first.left, first.top, first.right, first.bottom, first.baseline, first.size
        return Line(ordered, *place, first.text)
    if len(set(map(_setting, ordered))) > 1:
        main = _main_word(ordered)
    place = first.left, main.top, max(map(_right, ordered)), main.bottom, main.baseline, main.size
    return Line(ordered, *place, _text(ordered, main))


def _main_word(words: list[Word]) -> Word:
    """Return a word of the line's usual size, which a long exponent does not decide."""
    longest = max(words, key=lambda word: len(word.text) * word.size)
    larger = [word for word in words if 1.15 < word.size / longest.size < 1.8]
    return next((word for word in larger if word.text[-1].isalnum()), longest)


def is_level(one: Word | Line, other: Word | Line) -> bool:
    """Are the two on one line, if perhaps one is raised or lowered?"""
    if one.baseline == other.baseline and one.size == other.size:
        return True
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    small, large = (one.size, other.size) if one.size < other.size else (other.size, one.size)
    return shared > (0.25 if small < 0.85 * large else 0.45) * small and large < 2.4 * small


def rows_of(items: Iterable[Text]) -> list[list[Text]]:
    """Group what is on one line, from the top down and then from left to right."""
    rows: list[list[Text]] = []
    largest = None
    for item in sorted(items, key=attrgetter("baseline")):
        if largest and is_level(largest, item):
            rows[-1].append(item)
            largest = item if item.size > 1.1 * largest.size else largest
        else:
            rows.append([item])
            largest = item
    return [sorted(row, key=_left) for row in rows]


def phrases_of(words: Iterable[Word], widest_space: float) -> list[Line]:
    """Join upright words that stand within `widest_space` ems of each other."""
    runs: list[list[Word]] = []
    for word in words:  # the order of drawing keeps apart columns whose baselines differ
        last = runs[-1][-1] if runs else None
        if last and (
            (-0.5 < (word.left - last.right) / word.size < widest_space and is_level(last, word))
            or _is_stacked(runs[-1], word, widest_space)
        ):
            runs[-1].append(word)
        else:
            runs.append([word])

    if len(runs) < 2:
        return [*map(line_of, runs)]

    def is_near(start: list[Line], run: Line) -> bool:
        return run.left - start[-1].right < 0.75 * widest_space * min(run.size, start[-1].size)

    return joined_across(map(line_of, runs), is_near)


def _is_stacked(run: list[Word], word: Word, widest_space: float) -> bool:
    """Does it go on with the line after a raised word, which a lowered one stands under?"""
    tail = run[-_NEIGHBOURS:]
    size = max(one.size for one in tail)
    if run[-1].size > 0.85 * size:
        return False
    base = next(one for one in reversed(tail) if one.size == size)
    reach = max(map(_right, tail)) + widest_space * word.size
    return base.right - 0.3 * size < word.left < reach and is_level(base, word)


def joined_across(parts: Iterable[Line], belongs: Callable[[list[Line], Line], bool]) -> list[Line]:
    """Join each part to the level one on its left, if it `belongs` there.

    Text that is printed over other text stays apart. The lines come from the top down.
    """
    groups: list[list[Line]] = []
    by_height: defaultdict[int, list[list[Line]]] = defaultdict(list)
    for part in sorted(parts, key=_left):
        band = int(part.baseline // _BAND)
        level = [
            group
            for near in (band - 1, band, band + 1)
            for group in by_height[near][-_NEIGHBOURS:]
            if part.left - group[-1].right > -0.6 * part.size and is_level(group[-1], part)
        ]
        nearest = max(level, key=lambda group: group[-1].right, default=None)
        if nearest and belongs(nearest, part):
            nearest.append(part)
        else:
            groups.append([part])
            by_height[band].append(groups[-1])
    return sorted(map(merged, groups), key=attrgetter("baseline", "left"))


def merged(lines: list[Line]) -> Line:
    return lines[0] if len(lines) == 1 else line_of(w for line in lines for w in line.words)


def text_of(words: list[Word]) -> str:
    """Return the text of a cell or a box, with a line feed between its lines."""
    if len(words) == 1:
        return words[0].text
    rows = rows_of(word for word in words if word.upright)
    turned = turned_text([word for word in words if not word.upright])
    return "\n".join(filter(None, [*(line_of(row).text for row in rows), turned]))


def turned_text(words: list[Word]) -> str:
    ordered = sorted(words, key=attrgetter("index"))
    return "".join(" " * word.spaced + word.text for word in ordered).strip()


def _text(words: list[Word], main: Word) -> str:
    done: list[str] = []
    run, script, last = "", "", None  # the text so far in one script
    for word, own in _with_scripts(words, main):
        space = ""
        if last:
            gap = (word.left - last.right) / (word.size if word.size > last.size else last.size)
            is_typed = word.spaced and own == script and word.index == last.index + 1
            space = " " if gap > (0.03 if is_typed else 0.17) or gap < -0.9 else ""
        if own == script:
            run += space + word.text
        else:
            done += _scripted(script, run), space
            run, script = word.text, own
        last = word
    text = "".join(done) + _scripted(script, run)
    if text.isascii():
        return text
    return _in_reading_order(_NEGATED.sub(_struck_through, text))


def _with_scripts(words: list[Word], main: Word) -> list[tuple[Word, str]]:
    """Of raised and lowered words that stand one over the other, the raised come first."""
    marked = [(w, "" if w.baseline == main.baseline else _script(w, main)) for w in words]
    if not any(map(itemgetter(1), marked)):
        return marked
    ordered = []
    for is_scripted, run in groupby(marked, lambda pair: bool(pair[1])):
        pairs = list(run)
        if is_scripted and any(
            mine != theirs and overlap(one, other) > 0.2 * one.size
            for (one, mine), (other, theirs) in pairwise(pairs)
        ):
            pairs.sort(key=lambda pair: pair[1] == SUBSCRIPT)
        ordered += pairs
    return ordered


def _struck_through(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", found[1] + "\u0338")


def _script(word: Word, main: Word) -> str:
    rise = (main.baseline - word.baseline) / main.size
    is_small = word.size < 0.9 * main.size
    if rise > (0.18 if is_small else 0.28):
        return SUPERSCRIPT
    return SUBSCRIPT if is_small and rise < -0.08 else ""


def _scripted(script: str, text: str) -> str:
    if script == SUPERSCRIPT and text in "◦∘°":  # TeX's degree sign is a raised ring
        return "°"
    if not script or text in _ORDINALS:
        return text
    if _NO_LETTERS.fullmatch(text):
        return text.translate(_SMALL_FIGURES[script])
    return script + text + END_SCRIPT


def _in_reading_order(text: str) -> str:
    """Words come from left to right, so Arabic and Hebrew ones are in reverse."""
    if not (letters := len(RIGHT_TO_LEFT.findall(text))):
        return text
    runs = [
        [*words][::-1] if is_reversed else [*words]
        for is_reversed, words in groupby(text.split(), lambda w: bool(RIGHT_TO_LEFT.search(w)))
    ]
    if letters > sum(map(str.isalpha, text)) / 2:
        runs.reverse()
    return " ".join(word for run in runs for word in run)
