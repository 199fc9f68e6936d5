"""Read a page's words, with their places and fonts, from PDFium."""

from __future__ import annotations

import ctypes
import math
import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from webmagic.documents.pdf.content.characters import (
    REMOVED,
    RIGHT_TO_LEFT,
    Boxes,
    code_points,
    right_to_left,
    typed,
    with_accents,
)
from webmagic.documents.pdf.content.clipping import without_clipped
from webmagic.documents.pdf.content.fonts import FontChecker
from webmagic.documents.pdf.content.geometry import Word

_SAMPLES = 25  # characters looked at to tell how a page's text is turned, and whether it shows
_BOLD = re.compile(rb"bold|black|heavy|demi|[-.+]B[dI]?\b|-Medi\b|CMB|SFBX|CMSSBX", re.IGNORECASE)
_LONE_I = re.compile("i(?<![ft]i)(?=[a-z])")
_SPACES = [*map(ord, "\t\n\r \xa0\u202f\u3000"), *range(0x2000, 0x200B)]
# These are called for every character and word, and take half the time with plain addresses.
_INT, _ADDRESS = ctypes.c_int, ctypes.c_void_p
_get_box = ctypes.cast(
    raw.FPDFText_GetLooseCharBox, ctypes.PYFUNCTYPE(_INT, _ADDRESS, _INT, _ADDRESS)
)
_get_font = ctypes.cast(
    raw.FPDFText_GetFontInfo,
    ctypes.PYFUNCTYPE(ctypes.c_ulong, _ADDRESS, _INT, ctypes.c_char_p, ctypes.c_ulong, _ADDRESS),
)


class PageWords(NamedTuple):
    words: list[Word]
    height: float
    turn: int = 0  # degrees clockwise by which the text appears turned when the page is shown
    invisible: bool = False  # the text is a hidden layer, as OCR leaves over a scan
    drops_ligatures: bool = False


class _Setting(NamedTuple):
    baseline: float
    size: float
    upright: bool


def read_words(page: pdfium.PdfPage, layer: pdfium.PdfTextPage, fonts: FontChecker) -> PageWords:
    text = _text(layer)
    drawn = _boxes(layer, text)
    text = without_clipped(page, layer, text, drawn[:, [0, 3, 2, 1]])
    sample = [at for at in range(0, len(text), len(text) // _SAMPLES + 1) if text[at].strip()]
    if not text.strip():
        return PageWords([], 0)
    angles = Counter(
        round(raw.FPDFText_GetCharAngle(layer, at) / math.pi * 2) % 4 * 90 for at in sample or [0]
    )
    angle = angles.most_common(1)[0][0]
    frame = _Frame(page.get_bbox(), angle)
    boxes = frame.upright(drawn)
    words = _words(layer, fonts.corrected(layer, text, boxes), boxes, frame)
    hidden = sum(_is_invisible(layer, at) for at in sample) > len(sample) / 2
    turn = (angle + page.get_rotation()) % 360
    return PageWords(words, frame.height, turn, hidden, _drops_ligatures(layer, text, boxes))


class _Frame:
    """Maps PDF's coordinates to those of the page held so that most of its text is upright."""

    def __init__(self, page: tuple[float, float, float, float], angle: int) -> None:
        self.cos, self.sin = {0: (1, 0), 90: (0, -1), 180: (-1, 0), 270: (0, 1)}[angle]
        self.x = self.y = 0.0
        (x0, y0), (x1, y1) = self.point(*page[:2]), self.point(*page[2:])
        self.x, self.y, self.height = min(x0, x1), min(y0, y1), abs(y1 - y0)

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self.cos + y * self.sin - self.x, x * self.sin - y * self.cos - self.y

    def upright(self, boxes: Boxes) -> Boxes:
        xs = boxes[:, ::2] * self.cos + boxes[:, 1::2] * self.sin - self.x
        ys = boxes[:, ::2] * self.sin - boxes[:, 1::2] * self.cos - self.y
        sides: Boxes = np.column_stack((xs.min(1), ys.min(1), xs.max(1), ys.max(1)))
        return np.nan_to_num(sides)


def _text(layer: pdfium.PdfTextPage) -> str:
    """Return one character for each of PDFium's, with U+FFFE for a hyphen that ends a line."""
    text: str = layer.get_text_range()
    if len(text) == (count := layer.count_chars()):
        return text
    codes = (raw.FPDFText_GetUnicode(layer.raw, at) for at in range(count))
    return "".join(  # a sign font may have a glyph of its own under code 2
        "\ufffe" if code == 2 and raw.FPDFText_IsHyphen(layer, at) else chr(min(code, 0x10FFFF))
        for at, code in enumerate(codes)
    )


def _boxes(layer: pdfium.PdfTextPage, text: str) -> Boxes:
    """Return each character's left, top, right and bottom. A space's are not asked for."""
    boxes = np.zeros((len(text), 4), np.float32)
    inked = np.flatnonzero(~np.isin(code_points(text), _SPACES))
    handle = ctypes.cast(layer.raw, _ADDRESS).value
    rows = boxes.ctypes.data + boxes.strides[0] * inked
    for at, row in zip(inked.tolist(), rows.tolist(), strict=True):
        _get_box(handle, at, row)
    return boxes


def _spans(text: str, boxes: Boxes) -> tuple[list[int], list[int]]:
    """Cut at spaces, and wherever a character does not stand next to the one before it."""
    inked = np.zeros(len(text) + 2, bool)
    inked[1:-1] = ~np.isin(code_points(text), _SPACES)
    left, top, right, bottom = boxes.T
    height = (bottom - top)[1:]
    level = np.maximum(abs(np.diff(top)), abs(np.diff(bottom))) <= 0.12 * height
    gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
    joined = inked[:-1] & inked[1:]
    joined[1:-1] &= level & (gap <= 0.3 * height)
    starts, ends = inked[1:] & ~joined, inked[:-1] & ~joined
    return np.flatnonzero(starts).tolist(), np.flatnonzero(ends).tolist()


def _words(layer: pdfium.PdfTextPage, text: str, boxes: Boxes, frame: _Frame) -> list[Word]:
    characters = with_accents(text, boxes)
    if characters is not text:
        text = "".join([character[0] for character in characters])
    starts, ends = _spans(text, boxes)
    if not starts:
        return []
    cuts, padded = np.column_stack((starts, ends)).ravel(), np.vstack((boxes, boxes[-1:]))
    lows, highs = (side.reduceat(padded, cuts)[::2] for side in (np.minimum, np.maximum))
    places = np.hstack((lows[:, :2], highs[:, 2:], boxes[starts][:, 1::2])).tolist()
    has_right_to_left = RIGHT_TO_LEFT.search(text)
    handle, name = ctypes.cast(layer.raw, _ADDRESS).value, ctypes.create_string_buffer(128)
    settings: dict[tuple[bytes, float, float], _Setting] = {}
    words: list[Word] = []
    for start, end, (left, top, right, bottom, high, low) in zip(starts, ends, places, strict=True):
        if has_right_to_left and RIGHT_TO_LEFT.search(text, start, end):
            spelled = typed(right_to_left(characters[start:end], boxes[start:end]))
        elif not (spelled := typed("".join(characters[start:end]))):
            continue
        at = end - 1 if text[start] == REMOVED else start
        _get_font(handle, at, name, 128, None)
        if (key := (name.value, high, low)) not in settings:  # most words are set like the last
            settings[key] = _setting(layer, at, low - high, frame)
        baseline, size, upright = settings[key]
        if upright:
            top, bottom = baseline - 0.75 * size, baseline + 0.2 * size
        font, bold = _font(key[0])
        spaced = not start or text[start - 1].isspace()
        place = left, top, right, bottom, baseline, size
        words.append(Word(spelled, *place, font, bold, spaced, upright, len(words)))
    if "√" in text:
        _lower_root_signs(words)
    return words


def _lower_root_signs(words: list[Word]) -> None:
    """TeX hangs a √ from its top, which would part it from its number and put it a line up."""
    for sign, under in pairwise(words):
        drop = under.baseline - sign.baseline
        is_beside = abs(under.left - sign.right) < 0.3 * sign.size
        if sign.text == "√" and is_beside and 0 < drop < 1.2 * sign.size:
            sign.top, sign.bottom, sign.baseline = under.top, under.bottom, under.baseline


def _setting(layer: pdfium.PdfTextPage, at: int, height: float, frame: _Frame) -> _Setting:
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(layer.raw, at, matrix)
    raw.FPDFText_GetCharOrigin(layer.raw, at, x, y)
    a, b = matrix.a, matrix.b
    scale = abs(a * matrix.d - b * matrix.c) / (math.hypot(a, b) or 1)
    size = abs(raw.FPDFText_GetFontSize(layer.raw, at)) * scale
    upright = abs(a * frame.sin - b * frame.cos) <= 0.2 * abs(a * frame.cos + b * frame.sin)
    # A Type 3 font has no name, and a scale of its own. A tagged hyphen has the height of its ink.
    if upright and (size < height / 4 or (size > 4 * height and not _font_name(layer, at))):
        size = height
    baseline = frame.point(x.value, y.value)[1]
    if not math.isfinite(baseline + size):
        return _Setting(0, 1, False)
    return _Setting(baseline, max(round(size, 2), 0.1), upright)


def _drops_ligatures(layer: pdfium.PdfTextPage, text: str, boxes: Boxes) -> bool:
    """Some fonts map "fi" to "i" alone, which shows as an i far wider than the font's others."""
    places = np.array([found.start() for found in _LONE_I.finditer(text)], int)
    if len(places) < 10:
        return False
    widths, heights = (boxes[places, 2:] - boxes[places, :2]).T
    usual = np.argsort(widths)[len(places) // 2]
    is_wide = (widths > 1.75 * widths[usual]) & (abs(heights - heights[usual]) < 0.01)
    is_wide &= widths < 0.8 * heights  # or else it is turned
    return any(
        _font_name(layer, at) == _font_name(layer, places[usual]) for at in places[is_wide][:20]
    )


def _font_name(layer: pdfium.PdfTextPage, at: int) -> bytes:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(layer.raw, int(at), name, 128, None)
    return name.value


@lru_cache(256)
def _font(name: bytes) -> tuple[str, bool]:
    plain = re.sub(rb"^[A-Z]{6}\+|\+[0-9a-f]{2}$", b"", name)  # without the tag of a subset
    return plain.decode("latin-1"), bool(_BOLD.search(plain))


def _is_invisible(layer: pdfium.PdfTextPage, at: int) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(layer, at))
    return bool(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)
