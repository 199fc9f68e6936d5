"""Finding a quotation exactly, once the differences that are only typography are folded."""

from __future__ import annotations

import re
import unicodedata

from webmagic.review.passages.tokenize import LETTER, UNSPACED
from webmagic.text.offsets import OffsetMappedText

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys('"‘’‚‛“”„‟‹›«»ʼ「」『』', "'")
    | {"\u2010": "-"}  # the hyphen alone: a dash or a minus sign says something else
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff")
)
# NFKC alone would turn 10⁶ into 106, and 1½ into 11⁄2.
_POWER = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁺⁻])")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# A character with whatever may compose with it: accents, jamo, voicing and vowel signs.
_JOINERS = (
    "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u1160-\u11ff\u3099\u309a\uff9e\uff9f"
)
_CLUSTER = re.compile(rf".[{_JOINERS}]+|[^\x00-\x7f]|\"")
_GUILLEMET_PADDING = re.compile(r"(?<=«)[\u00a0\u202f]|[\u00a0\u202f](?=»)")
_SPACING = re.compile(r"\s{2,}|[^\S ]")
_WRAP = re.compile(rf" (?=[{UNSPACED}])|(?<=[{UNSPACED}。、]) ")

# Places where a match would start or stop inside a word or a number: "safe" in "unsafe",
# "5 mg" in "2.5 mg" or "-5 mg", "1" in "1 000", and "can" in "can't".
_INSIDE = re.compile(
    rf"""(?<={LETTER})(?={LETTER}|'t\b) | (?<=\d[.,^])(?=\d) | (?<=\d)(?=[.,]\d|\^)
       | (?<=[-−.])(?<!\w.)(?<!\.\.)(?=\d) | (?<=\b[Nn]on-)
       | (?<=\d)(?<!\d{{4}})(?=[ ]\d{{3}}\b) | (?<=\d[ ])(?<!\d{{4}}[ ])(?=\d{{3}}\b)""",
    re.VERBOSE,
)


def folded(text: OffsetMappedText) -> OffsetMappedText:
    text = text.sub(_POWER, "^").sub(_FRACTION, " ").sub(_GUILLEMET_PADDING, "")
    text = text.sub(_CLUSTER, lambda one: unicodedata.normalize("NFKC", one).translate(_TYPOGRAPHY))
    return text.sub(_SPACING, " ").sub(_WRAP, "")


def find(quotation: str, page: OffsetMappedText) -> tuple[int, int] | None:
    """Return the original span of a folded quotation's first whole-word match in a folded page."""
    start = page.text.find(quotation)
    while start >= 0:
        end = start + len(quotation)
        if not (_INSIDE.match(page.text, start) or _INSIDE.match(page.text, end)):
            return page.origin(start, end)
        start = page.text.find(quotation, start + 1)
    return None
