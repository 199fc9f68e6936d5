"""Turn glyphs into the characters that a reader would type."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float32]  # a row of left, top, right and bottom for each character

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
UNKNOWN = "\ufffd"
REMOVED = "\uffff"  # holds a character's place, so that the others keep their boxes

_COMBINING = dict(
    zip(
        "`´^ˆ~˜¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c"
        "\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING))}]")
_DOTTED = {"ı": "i", "ȷ": "j"}  # TeX takes the dot off to make room for the accent
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# Word's bullets, in the Symbol and Wingdings fonts, come as private-use characters.
BULLETS = dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf076\uf06e\uf06c", "•")
_HYPHENS = dict.fromkeys("\ufffe\xad\u2010\u2011\u2e17\ufe63", "-")  # all are printed alike
_PLAIN = str.maketrans({REMOVED: None, **_HYPHENS, **BULLETS})
_MOST_ACCENTS = 5_000  # on a page


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def with_accents(text: str, boxes: Boxes) -> Sequence[str]:
    """Return the characters, with each accent that is drawn over a letter made part of it.

    The accent's place is kept, as `REMOVED`, and is given the letter's box.
    """
    accents = [found.start() for found in _ACCENT.finditer(text)][:_MOST_ACCENTS]
    if not accents:
        return text
    characters = list(text)
    is_letter = np.array([each.isalpha() and each not in _COMBINING for each in text])
    lefts, tops, rights, bottoms = boxes.T.copy()
    for at in accents:
        left, top, right, bottom = boxes[at].tolist()
        x = (left + right) / 2
        # PDFium may list an accent far from its letter, as it does one raised over a capital.
        below = np.flatnonzero(is_letter & (lefts < x) & (x < rights))
        distances = abs(tops[below] + bottoms[below] - top - bottom) / 2
        if not len(below) or distances.min() > 0.45 * (bottom - top):
            continue
        near = int(below[distances.argmin()])
        letter = _DOTTED.get(characters[near], characters[near])
        characters[near] = unicodedata.normalize("NFC", letter + _COMBINING[text[at]])
        first, last = sorted((at, near))
        is_beside = not text[first + 1 : last].strip()  # PDFium takes the step for a space
        for gone in {*range(first, last + 1)} - {near} if is_beside else [at]:
            characters[gone], boxes[gone] = REMOVED, boxes[near]
    return characters


def right_to_left(characters: Sequence[str], boxes: Boxes) -> str:
    """Spell a word of Arabic or Hebrew by where its glyphs are.

    PDFium reverses the characters and not the glyphs, which swaps the letters of a ligature.
    """
    glyphs: dict[tuple[float, float], str] = {}
    for character, (left, _, right, _) in zip(characters, boxes.tolist(), strict=True):
        glyphs[left, right] = character + glyphs.get((left, right), "")
    spelled = "".join(glyphs[place] for place in sorted(glyphs, key=sum, reverse=True))
    return re.sub(r"[\dA-Za-z]+(?:[.,:/][\dA-Za-z]+)*", lambda run: run[0][::-1], spelled)


def typed(text: str) -> str:
    """Spell out ligatures, and show what cannot be read as U+FFFD."""
    if text.isascii() and text.isprintable():
        return text
    text = text.translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("‘‘", "“").replace("’’", "”")  # as some typesetters make them
    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return UNREADABLE.sub(UNKNOWN, text)
