"""Comparing text whatever its case and accents: "Łódź" and "LODZ" both fold to "lodz".

Citation keys are made from `fold`, so what it does to Latin letters must not change. A quotation
has to keep its case and accents, and is folded by `typography`.
"""

import re
import unicodedata

# Accents, Hebrew and Arabic vowel points, and soft hyphens. The vowel signs of Indic scripts and
# Thai stay, since no writer leaves them out: `words.LETTER` takes them as part of a word.
_OPTIONAL = re.compile("[\u0300-\u036f\u05b0-\u05bc\u064b-\u0652\u00ad]")
# Letters that Unicode does not take apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_PLAIN |= {letter.upper(): plain.capitalize() for letter, plain in _PLAIN.items()}
_NOT_PLAIN = re.compile("[øłđıæœØŁĐÆŒ]")


def without_accents(text: str) -> str:
    """Write accented letters, ligatures and wide forms plainly, keeping their case."""
    if text.isascii():
        return text
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", _NOT_PLAIN.sub(lambda found: _PLAIN[found[0]], bare))


def fold(text: str) -> str:
    """Drop case and accents. Spaces and punctuation stay."""
    return without_accents(text).casefold()


def fold_to_letters(text: str) -> str:
    """Keep what survives typesetting: folded letters and digits, with nothing between them."""
    return "".join(filter(str.isalnum, fold(text)))
