"""Join words into lines of text, with what is raised or lowered marked as such."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from webmagic.pages.formats.pdf.characters import RIGHT_TO_LEFT
from webmagic.pages.formats.pdf.model import END_SCRIPT, SUBSCRIPT, SUPERSCRIPT, Line, Word

Text = TypeVar("Text", Word, Line)

_SMALL_FIGURES = {
    SUPERSCRIPT: str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻"),
    SUBSCRIPT: str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋"),
}
_NO_LETTERS = re.compile(r"[\W\d]*")
_ORDINALS = ("st", "nd", "rd", "th", "TM")
_left = attrgetter("left")


def line_of(words: Iterable[Word]) -> Line:
    ordered = sorted(words, key=_left)
    main = ordered[0] if len(ordered) == 1 else _main_word(ordered)
    right = max([word.right for word in ordered])
    place = ordered[0].left, main.top, right, main.bottom, main.baseline, main.size
    return Line(ordered, *place, _text(ordered, main))


def _main_word(words: list[Word]) -> Word:
    """Return a word of the line's usual size, which a long exponent does not decide."""
    longest = max(words, key=lambda word: len(word.text) * word.size)
    larger = [word for word in words if 1.15 < word.size / longest.size < 1.8]
    return next((word for word in larger if word.text[-1].isalnum()), longest)


def is_level(one: Word | Line, other: Word | Line) -> bool:
    """Are the two on one line, if perhaps one is raised or lowered?"""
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
        if (
            last
            and -0.5 < (word.left - last.right) / word.size < widest_space
            and is_level(last, word)
        ):
            runs[-1].append(word)
        else:
            runs.append([word])
    phrases = []
    for row in rows_of(map(line_of, runs)):
        groups = [[row[0]]]
        for run in row[1:]:
            last_run = max(groups[-1], key=attrgetter("right"))
            if run.left - last_run.right < widest_space * min(run.size, last_run.size):
                groups[-1].append(run)
            else:
                groups.append([run])
        phrases += map(merged, groups)
    return phrases


def merged(lines: list[Line]) -> Line:
    return lines[0] if len(lines) == 1 else line_of(w for line in lines for w in line.words)


def text_of(words: list[Word]) -> str:
    """Return the text of a cell or a box, with a line feed between its lines."""
    rows = rows_of(word for word in words if word.upright)
    turned = turned_text([word for word in words if not word.upright])
    return "\n".join(filter(None, [*(line_of(row).text for row in rows), turned]))


def turned_text(words: list[Word]) -> str:
    ordered = sorted(words, key=attrgetter("index"))
    return "".join(" " * word.spaced + word.text for word in ordered).strip()


def _text(words: list[Word], main: Word) -> str:
    pieces: list[tuple[str, str]] = []  # each with its script
    last = None
    for word in words:
        script = "" if word.baseline == main.baseline else _script(word, main)
        if last:
            gap = (word.left - last.right) / max(word.size, last.size)
            in_order = word.index == last.index + 1 and script == pieces[-1][0]
            if gap > 0.17 or (in_order and word.spaced and gap > 0.03):
                pieces.append((script if script == pieces[-1][0] else "", " "))
        pieces.append((script, word.text))
        last = word
    text = "".join(
        _scripted(script, "".join([piece for _, piece in run]))
        for script, run in groupby(pieces, lambda piece: piece[0])
    )
    return text if text.isascii() else _in_reading_order(text)


def _script(word: Word, main: Word) -> str:
    rise = (main.baseline - word.baseline) / main.size
    is_small = word.size < 0.9 * main.size
    if rise > (0.18 if is_small else 0.28):
        return SUPERSCRIPT
    return SUBSCRIPT if is_small and rise < -0.08 else ""


def _scripted(script: str, text: str) -> str:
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
