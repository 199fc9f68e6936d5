"""Check that fonts draw the characters that they name.

A typesetter's sign font files − under "2" and = under "5", so that −1.6 would read 21.6. A damaged
font scrambles its letters. What such a font draws is read from its shape, or else as U+FFFD.
"""

from __future__ import annotations

import ctypes
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from webmagic.documents.pdf.content.characters import (
    BULLETS,
    UNKNOWN,
    UNREADABLE,
    Boxes,
    code_points,
)
from webmagic.documents.pdf.content.signs import sign_in

# Advent 3B2 names its sign fonts AdvP and AdvT, like some text fonts, but flags them as symbolic.
_ADVENT = re.compile(rb"Adv(?!TT|OT)")
_SIGN_FONT = re.compile(rb"Pi(?![a-z])|Greek")
_SYMBOLIC = 1 << 2  # ISO 32000-1, table 123
_ON_THE_LINE = re.compile("[0-9A-Za-z¼½¾À-ÖØ-öø-ÿ.,]")
_KEYBOARD = re.compile("[\x00-~¼-¾À-ÖØ-öø-ÿ]")  # where sign fonts file their signs
_SYMBOL = re.compile(rb"(?:[A-Za-z]{6}\+?)?Symbol(?:MT|Std)?(?:[-,].*)?")
_GREEK = dict(
    zip(ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)
)
_SPELLING = frozenset(ascii_letters + digits)
_PRIVATE = 0xF000  # Windows adds this to the codes of a font of symbols
_SHORT, _DEEP, _TALL = "acemnorsuvw", "gpqy", "bdhklABCDEFGHIKLMNOPRSTUVWXYZ"
_EM = 48  # pixels, in the picture of a glyph
_BASELINE = 72
_MOST_PICTURES = 200  # for a document, since each costs a pass over its page


class _Glyph(NamedTuple):
    character: str
    font: _Font
    is_unmapped: bool  # the font does not say what it is, and PDFium gives its code
    is_odd: bool  # it needs a second look even in a sound font
    low: float  # the ink's bottom and top above the baseline, in ems, or NaN if not known
    high: float


@dataclass(eq=False)
class _Font:
    glyphs: dict[str, _Glyph] = field(default_factory=dict)
    signs: dict[str, str] = field(default_factory=dict)  # what its pictures have shown
    sets_text: bool = False  # it has spelled a word or a number
    is_named_for_signs: bool = False
    is_symbol: bool = False

    def is_unmapped(self) -> bool:
        return sum(glyph.is_unmapped for glyph in self.glyphs.values()) > len(self.glyphs) / 2

    def lies(self) -> bool:
        if self.sets_text:
            return self._is_scrambled()
        return self.is_named_for_signs or any(
            _ON_THE_LINE.match(c) and glyph.low > glyph.high / 4 for c, glyph in self.glyphs.items()
        )

    def _is_scrambled(self) -> bool:
        """Do its letters rise and descend where they should?"""
        known = [g for c, g in self.glyphs.items() if c in _SHORT + _DEEP + _TALL and g.high > 0]
        if not known:
            return self.is_unmapped()
        line = median([g.low for g in known if g.character not in _DEEP] or [0])
        x_height = median(g.high / (1.45 if g.character in _TALL else 1) for g in known)
        misplaced = {
            g.character for g in known if (line - g.low > x_height / 5) != (g.character in _DEEP)
        }
        missized = {
            g.character for g in known if (g.high > 1.18 * x_height) != (g.character in _TALL)
        }
        share = len(misplaced | missized) / len(known)
        if self.is_unmapped():  # its codes may be those of ASCII, as in old TeX files
            return share > 0.1
        # Small capitals have odd heights too, but none of them descends.
        return len(known) > 7 and share > 1 / 3 and not misplaced.isdisjoint(_SHORT)


_BLANK = _Glyph(" ", _Font(), False, False, math.nan, math.nan)


class FontChecker:
    """Learns the glyphs of one document, for as long as that is being read."""

    def __init__(self) -> None:
        self._glyphs: dict[int, _Glyph] = {}
        self._fonts: defaultdict[bytes, _Font] = defaultdict(_Font)
        self._pictures_left = _MOST_PICTURES

    def corrected(self, layer: pdfium.PdfTextPage, text: str, boxes: Boxes) -> str:
        """Return a page's text, with one character for each that was given."""
        # PDFium is slow to ask about each character. Those of one size are the same glyph.
        sizes = np.rint((boxes[:, 2:] - boxes[:, :2]).clip(0, 2_000) * 50).astype(np.int64)
        packed = code_points(text).astype(np.int64) << 40 | sizes[:, 0] << 20 | sizes[:, 1]
        keys, firsts, kinds = np.unique(packed, return_index=True, return_inverse=True)
        unnamed: defaultdict[bytes, _Font] = defaultdict(_Font)  # known only while a page is open
        found = []
        for key, at in zip(keys.tolist(), firsts.tolist(), strict=True):
            if text[at] in " \r\n":
                found.append(_BLANK)
            else:
                found.append(
                    self._glyphs.get(key) or self._learn(layer, at, text[at], key, unnamed)
                )
        fonts = {glyph.font: number for number, glyph in enumerate(found)}
        spelt = np.array([fonts[g.font] if g.character in _SPELLING else -1 for g in found])[kinds]
        for number in np.unique(spelt[2:][(spelt[2:] == spelt[1:-1]) & (spelt[2:] == spelt[:-2])]):
            if number >= 0:
                found[number].font.sets_text = True
        lying = {font for font in fonts if font.lies()}
        changed = {
            number: read
            for number, (glyph, at) in enumerate(zip(found, firsts.tolist(), strict=True))
            if (glyph.is_odd or glyph.font in lying)
            and (read := self._read(layer, at, glyph, glyph.font in lying)) != glyph.character
        }
        return "".join(map(changed.get, kinds.tolist(), text)) if changed else text

    def _learn(
        self,
        layer: pdfium.PdfTextPage,
        at: int,
        character: str,
        key: int,
        unnamed: dict[bytes, _Font],
    ) -> _Glyph:
        name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        raw.FPDFText_GetFontInfo(layer.raw, at, name, 128, flags)
        if name.value:
            font = self._fonts[name.value]
        else:
            font = unnamed[bytes(raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(layer, at)))]
        if not font.glyphs:
            is_advents = _ADVENT.search(name.value) and flags.value & _SYMBOLIC
            font.is_named_for_signs = bool(is_advents or _SIGN_FONT.search(name.value))
            font.is_symbol = bool(_SYMBOL.fullmatch(name.value))
        is_unmapped = raw.FPDFText_HasUnicodeMapError(layer.raw, at) == 1
        known = font.glyphs.get(character)
        if known and known.is_unmapped == is_unmapped and character not in digits:
            return self._glyphs.setdefault(key, known) if name.value else known  # in another size
        low, high = _ink(layer, at, may_be_tagged=bool(name.value))
        shifted = _shifted_figure(character, low, high) if name.value else None
        is_odd = bool(is_unmapped or shifted or font.is_symbol or UNREADABLE.match(character))
        glyph = font.glyphs[character] = _Glyph(character, font, is_unmapped, is_odd, low, high)
        if name.value:
            self._glyphs[key] = glyph
        return glyph

    def _read(self, layer: pdfium.PdfTextPage, at: int, glyph: _Glyph, lies: bool) -> str:
        character, font = glyph.character, glyph.font
        if font.is_symbol and not glyph.is_unmapped:
            filed = chr(ord(character) - _PRIVATE) if "\uf020" < character < "\uf07b" else character
            if filed in _GREEK or filed in digits + "()[]%,./:;":
                return _GREEK.get(filed, filed)
        if character in BULLETS:
            return character
        if font.sets_text and lies:
            return UNKNOWN
        if font.sets_text and (figure := _shifted_figure(character, glyph.low, glyph.high)):
            return figure
        is_unmapped = glyph.is_unmapped and not (font.sets_text and font.is_unmapped())
        if not (
            is_unmapped or UNREADABLE.match(character) or (lies and _KEYBOARD.match(character))
        ):
            return character
        if character not in font.signs and self._pictures_left:
            self._pictures_left -= 1
            is_micro = character == "m" and glyph.low < -0.1  # Greek is filed as in Symbol
            font.signs[character] = "μ" if is_micro else _seen(layer, at) or UNKNOWN
        return font.signs.get(character, UNKNOWN)


def _shifted_figure(character: str, low: float, high: float) -> str | None:
    """An OpenType font has raised and lowered figures of its own, and may name them as plain."""
    if character not in digits:
        return None
    raised, lowered = "⁰¹²³⁴⁵⁶⁷⁸⁹"[int(character)], "₀₁₂₃₄₅₆₇₈₉"[int(character)]
    if not 0.3 < high - low < 0.55:
        return None
    return raised if low > 0.2 else lowered if low < -0.08 and high < 0.37 else None


def _ink(layer: pdfium.PdfTextPage, at: int, *, may_be_tagged: bool) -> tuple[float, float]:
    (x, y), (up_x, up_y), em = _placement(layer, at)
    left, bottom, right, top = ink = layer.get_charbox(at)
    # Text that a tag gives in place of some glyphs has only the box of them all.
    is_tagged = may_be_tagged and ink == layer.get_charbox(at, loose=True)
    if is_tagged or not em or abs(up_x * up_y) > 0.01 or top <= bottom:
        return math.nan, math.nan
    one = ((left - x) * up_x + (bottom - y) * up_y) / em
    other = ((right - x) * up_x + (top - y) * up_y) / em
    return min(one, other), max(one, other)


def _placement(
    layer: pdfium.PdfTextPage, at: int
) -> tuple[tuple[float, float], tuple[float, float], float]:
    """Return a character's origin, the direction that is up for it, and its size."""
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(layer.raw, at, matrix)
    raw.FPDFText_GetCharOrigin(layer.raw, at, x, y)
    along = math.hypot(matrix.a, matrix.b) or 1
    up = -matrix.b / along, matrix.a / along
    scale = matrix.c * up[0] + matrix.d * up[1]
    return (x.value, y.value), up, raw.FPDFText_GetFontSize(layer.raw, at) * scale


def _seen(layer: pdfium.PdfTextPage, at: int) -> str | None:
    """Draw the part of the page that a character covers, upright, and recognise it."""
    (x, y), (up_x, up_y), em = _placement(layer, at)
    if not 1 < em < 500:
        return None
    page, zoom, side = layer.page, _EM / em, 2 * _EM
    to_picture = pdfium.PdfMatrix().translate(-x, -y)
    to_picture = to_picture.multiply(pdfium.PdfMatrix(up_y, -up_x, -up_x, -up_y))
    to_picture = to_picture.scale(zoom, zoom).translate(_EM / 2, _BASELINE)
    # PDFium applies the matrix to the page as it is shown, counted from the top left.
    left, bottom, right, top = page.get_bbox()
    from_shown = {
        0: (1, 0, 0, -1, left, top),
        90: (0, 1, 1, 0, left, bottom),
        180: (-1, 0, 0, 1, right, bottom),
        270: (0, -1, -1, 0, right, top),
    }[page.get_rotation()]
    matrix = pdfium.PdfMatrix(*from_shown).multiply(to_picture).to_raw()
    left, top, right, bottom = to_picture.on_rect(*layer.get_charbox(at))
    window = raw.FS_RECTF(max(left, 0), max(top, 0), min(right, side), min(bottom, side))
    picture = pdfium.PdfBitmap.new_native(side, side, raw.FPDFBitmap_Gray)
    picture.fill_rect((255, 255, 255, 255), 0, 0, side, side)
    raw.FPDF_RenderPageBitmapWithMatrix(picture, page, matrix, window, 0)
    return sign_in(picture.to_numpy().reshape(side, side) < 150, _EM, _BASELINE)
