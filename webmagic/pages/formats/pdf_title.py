"""Read a paper's title and authors off its first page, for PDFs whose properties lack them."""

from __future__ import annotations

import re
from statistics import median

import pypdfium2 as pdfium

from webmagic.text import one_line

_LOOKED_AT = 2_500  # characters
_AFFILIATION_MARK = re.compile(r"\s*[\d*†‡§∗]+(?:\s*,\s*[\d*†‡§∗]+)*")
_NAME_WORD = re.compile(r"[^\W\d_][^\W\d_]*(?:[-'’.][^\W\d_]*)*")
_PARTICLES = ("van", "von", "de", "der", "den", "da", "del", "di", "la", "le", "bin", "al")


def read_heading(layer: pdfium.PdfTextPage) -> tuple[str, tuple[str, ...]]:
    """The title is the one run of upright text that is clearly larger than all the rest."""
    raw = pdfium.raw
    characters, heights = [], {}
    for index in range(min(layer.count_chars(), _LOOKED_AT)):
        code = raw.FPDFText_GetUnicode(layer, index)
        characters.append(chr(code) if 2 < code < 0xFFFE else "-")
        if characters[-1].isalpha() and abs(raw.FPDFText_GetCharAngle(layer, index)) < 0.5:
            _, bottom, _, top = layer.get_charbox(index, loose=True)
            heights[index] = top - bottom
    if len(heights) < 100:
        return "", ()
    tallest = sorted(heights.values())[-10]  # a drop cap or a logo's letters do not count
    if tallest < 1.3 * median(heights.values()):
        return "", ()
    large = [index for index, height in heights.items() if abs(height / tallest - 1) < 0.08]
    if not large or len(large) < 0.9 * sum(large[0] <= index <= large[-1] for index in heights):
        return "", ()
    text = "".join(characters)
    start = text.rfind("\n", 0, large[0]) + 1
    last_line, _, rest = text[large[-1] :].partition("\n")
    title = one_line(text[start : large[-1]] + last_line)
    return (title, _authors(rest)) if 2 < len(title.split()) < 50 else ("", ())


def _authors(below_title: str) -> tuple[str, ...]:
    """Accept only a whole list, "A B, C D and E F", in which a name has an affiliation mark."""
    line, *more = below_title.split("\n")
    for following in more:
        if not (following.startswith((",", "and ")) or line.rstrip().endswith((",", " and"))):
            break
        line += " " + following
    plain = _AFFILIATION_MARK.sub("", line)
    names = [one_line(name) for name in re.split(r",\s*and\s|,|\sand\s|\s&\s", plain)]
    is_list = plain != line and re.search(r"\s(?:and|&)\s", plain)
    return tuple(names) if is_list and all(map(_is_name, names)) else ()


def _is_name(text: str) -> bool:
    words = [word for word in text.split() if word not in _PARTICLES]
    return 1 < len(words) <= 5 and all(w[0].isupper() and _NAME_WORD.fullmatch(w) for w in words)
