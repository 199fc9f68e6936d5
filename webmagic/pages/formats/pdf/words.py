"""Read a page's words, with their places and fonts, from PDFium."""

from __future__ import annotations

import ctypes
import math
import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from webmagic.pages.formats.pdf.characters import (
    RIGHT_TO_LEFT,
    Boxes,
    right_to_left,
    typed,
    with_accents,
)
from webmagic.pages.formats.pdf.model import Word

_SAMPLES = 25  # characters looked at to tell how a page's text is turned, and whether it shows
_BOLD = re.compile(rb"bold|black|heavy|demi|[-.+]B[dI]?\b|-Medi\b|CMB|SFBX|CMSSBX", re.IGNORECASE)
_UNSPACED = re.compile(r"[^\t\n\r \xa0\u2000-\u200a\u202f\u3000]+")


class PageWords(NamedTuple):
    words: list[Word]
    height: float
    turn: int = 0  # degrees clockwise by which the text appears turned when the page is shown
    unmapped: int = 0  # characters whose font does not say what they are
    invisible: bool = False  # the text is a hidden layer, as OCR leaves over a scan


def read_words(page: pdfium.PdfPage, layer: pdfium.PdfTextPage) -> PageWords:
    text = _text(layer)
    sample = [at for at in range(0, len(text), len(text) // _SAMPLES + 1) if text[at].strip()]
    if not text.strip():
        return PageWords([], 0)
    angles = Counter(
        round(raw.FPDFText_GetCharAngle(layer, at) / math.pi * 2) % 4 * 90 for at in sample or [0]
    )
    angle = angles.most_common(1)[0][0]
    frame = _Frame(page.get_bbox(), angle)
    boxes = frame.upright(_boxes(layer, len(text)))
    words, unmapped = _words(layer, text, boxes, frame)
    hidden = sum(_is_invisible(layer, at) for at in sample)
    turn = (angle + page.get_rotation()) % 360
    return PageWords(words, frame.height, turn, unmapped, hidden > len(sample) / 2)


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
        return np.nan_to_num(np.column_stack((xs.min(1), ys.min(1), xs.max(1), ys.max(1))))


def _text(layer: pdfium.PdfTextPage) -> str:
    """Return one character for each of PDFium's, with U+FFFE for a hyphen that ends a line."""
    text: str = layer.get_text_range()
    if len(text) == (count := layer.count_chars()):
        return text
    codes = (raw.FPDFText_GetUnicode(layer, at) for at in range(count))
    return "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)


def _boxes(layer: pdfium.PdfTextPage, count: int) -> Boxes:
    rectangles, handle, get_box = (raw.FS_RECTF * count)(), layer.raw, raw.FPDFText_GetLooseCharBox
    for at, rectangle in enumerate(rectangles):
        get_box(handle, at, rectangle)
    return np.frombuffer(rectangles, np.float32).reshape(count, 4)


def _spans(text: str, boxes: Boxes) -> tuple[list[int], list[int]]:
    """Cut at spaces, and wherever a character does not stand next to the one before it."""
    inked = np.zeros(len(text) + 2, bool)
    inked[1:-1] = np.frombuffer(
        _UNSPACED.sub(lambda run: "\1" * len(run[0]), text).encode("ascii", "replace"), np.uint8
    ) == 1  # fmt: skip
    left, top, right, bottom = boxes.T
    height = (bottom - top)[1:]
    level = np.maximum(abs(np.diff(top)), abs(np.diff(bottom))) <= 0.12 * height
    gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
    joined = inked[:-1] & inked[1:]
    joined[1:-1] &= level & (gap <= 0.3 * height)
    starts, ends = inked[1:] & ~joined, inked[:-1] & ~joined
    return np.flatnonzero(starts).tolist(), np.flatnonzero(ends).tolist()


def _words(
    layer: pdfium.PdfTextPage, text: str, boxes: Boxes, frame: _Frame
) -> tuple[list[Word], int]:
    characters = with_accents(text, boxes)
    text = "".join(character[0] for character in characters)
    starts, ends = _spans(text, boxes)
    if not starts:
        return [], 0
    cuts = np.column_stack((starts, ends)).ravel()
    padded = np.vstack((boxes, boxes[-1:]))
    lefts = np.minimum.reduceat(padded[:, 0], cuts)[::2].tolist()
    rights = np.maximum.reduceat(padded[:, 2], cuts)[::2].tolist()
    has_right_to_left = RIGHT_TO_LEFT.search(text)
    handle, matrix, name = layer.raw, raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    x, y = ctypes.c_double(), ctypes.c_double()
    words: list[Word] = []
    unmapped = 0
    for start, end, left, right in zip(starts, ends, lefts, rights, strict=True):
        if has_right_to_left and RIGHT_TO_LEFT.search(text, start, end):
            spelled = typed(right_to_left(characters[start:end], boxes[start:end]))
        else:
            spelled = typed("".join(characters[start:end]))
        if not spelled:
            continue
        at = end - 1 if text[start] == "\uffff" else start
        if raw.FPDFText_HasUnicodeMapError(handle, at) == 1:
            unmapped += end - start
        raw.FPDFText_GetMatrix(handle, at, matrix)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        raw.FPDFText_GetFontInfo(handle, at, name, len(name), None)
        a, b = matrix.a, matrix.b
        along, across = a * frame.cos + b * frame.sin, a * frame.sin - b * frame.cos
        scale = abs(a * matrix.d - b * matrix.c) / (math.hypot(a, b) or 1)
        size = abs(raw.FPDFText_GetFontSize(handle, at)) * scale
        _, high, _, low = boxes[at].tolist()
        baseline = frame.point(x.value, y.value)[1]
        if upright := abs(across) <= 0.2 * abs(along):
            if not 0.25 * (low - high) < size < 4 * (low - high):  # a Type 3 font has its own scale
                size = low - high
            high, low = baseline - 0.75 * size, baseline + 0.2 * size
        else:
            high, low = float(boxes[start:end, 1].min()), float(boxes[start:end, 3].max())
        font, bold = _font(name.value)
        spaced = not start or text[start - 1].isspace() or text[start - 1] == "\ufffe"
        place = left, high, right, low, baseline, max(size, 0.1)
        if math.isfinite(baseline + size):
            words.append(Word(spelled, *place, font, bold, spaced, upright, len(words)))
    return words, unmapped


@lru_cache(256)
def _font(name: bytes) -> tuple[str, bool]:
    plain = re.sub(rb"^[A-Z]{6}\+|\+[0-9a-f]{2}$", b"", name)  # without the tag of a subset
    return plain.decode("latin-1"), bool(_BOLD.search(plain))


def _is_invisible(layer: pdfium.PdfTextPage, at: int) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(layer, at))
    return bool(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)
