"""Folding away only typography, as a quotation needs. Case and accents stay."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from webmagic.text.offsets import OffsetMappedText
from webmagic.text.words import HANGUL, UNSPACED

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys('"‘’‚‛“”„‟‹›«»ʼ「」『』', "'")
    | {"\u2010": "-"}  # the hyphen alone: a dash or a minus sign may say something else
    | {"•": " "}  # a list's marker, which comes along when its items are copied
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff")
)
# NFKC alone would turn 10⁶ into 106, and 1½ into 11⁄2.
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻¼-¾⅐-⅞]")
_POWER = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁺⁻])")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# What may compose with the character before it: accents, jamo, voicing and vowel signs.
_JOINER = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u1160-\u11ff\u3099\u309a\uff9e\uff9f]"
)
_CLUSTER = re.compile(rf".{_JOINER.pattern}+")
_ASCII = re.compile("[ -!#-~]+")  # but for the straight double quotation mark
_GUILLEMET_PADDING = re.compile(r"(?<=«)[\u00a0\u202f]|[\u00a0\u202f](?=»)")
_SPACES = re.compile("  +")
# As French sets it, or as a link, a formula or a wrapped line leaves it. Not in "of .5".
_BESIDE_PUNCTUATION = re.compile(r" (?:(?=[.,;:!?]'?(?: |$)|\))|(?<=\( )|(?<=[a-z]/ )(?=[a-z]))")
# House styles differ over p < 0.05, 14 % and 2010–2015.
_SIGNS = "[<>≤≥=≈±]"
_BESIDE_A_SIGN = re.compile(
    rf" (?:(?={_SIGNS}{{1,2}} ?[-−+$£€]?\.?\d)|(?<={_SIGNS} )(?=[-−+$£€]?\.?\d)|(?<=\d )(?=[%‰]))"
)
_TYPED_DASH = re.compile("(?<!-)---?(?!-)")  # as TeX and pandoc spell the two dashes
_RANGE_DASH = re.compile(r"–(?<=\d–)(?=\d)")
_LONG_WORD = re.compile(rf"[^\W\d_{UNSPACED}{HANGUL}]{{4,}}")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WRAP = re.compile(rf" (?=[{UNSPACED}])|(?<=[{UNSPACED}。、]) ")


def fold_with_offsets(text: OffsetMappedText) -> OffsetMappedText:
    """Every page of a check is folded, so a step runs only if some character calls for it."""
    present = "".join(set(_ASCII.sub("", text.text)))
    if _RAISED.search(present):
        text = text.sub(_POWER, "^").sub(_FRACTION, " ")
    if "«" in present or "»" in present:
        text = text.sub(_GUILLEMET_PADDING, "")
    if _JOINER.search(present):
        text = text.sub(_CLUSTER, lambda cluster: unicodedata.normalize("NFKC", cluster))
    same_length, others = text.text, ""
    for character in present:
        if len(plain := _plain(character)) != 1:
            others += character
        elif plain != character:
            same_length = same_length.replace(character, plain)
    text = OffsetMappedText(same_length, text)
    if others:
        text = text.sub(re.compile(f"[{re.escape(''.join(sorted(others)))}]"), _plain)
    text = text.sub(_SPACES, " ").sub(_BESIDE_PUNCTUATION, "").sub(_BESIDE_A_SIGN, "")
    if "--" in text.text:
        text = text.sub(_TYPED_DASH, lambda hyphens: "–" if hyphens == "--" else "—")
    if "–" in text.text:
        text = OffsetMappedText(_RANGE_DASH.sub("-", text.text), text)
    return text.sub(_WRAP, "") if _UNSPACED.search(present) else text


def fold_typography(text: str) -> str:
    return fold_with_offsets(OffsetMappedText(text)).text.strip()


def long_words_in(text: str) -> set[str]:
    """Return a text's longer words in lower case, without the cost of keeping offsets."""
    distinct = unicodedata.normalize("NFKC", " ".join(set(text.split())))
    return set(_LONG_WORD.findall(distinct.replace("\u00ad", "").lower()))


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character.isspace():
        return " "
    return unicodedata.normalize("NFKC", character).translate(_TYPOGRAPHY)
