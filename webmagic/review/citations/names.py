"""Telling a family name from a given one, and a person from an organisation."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import NamedTuple

from webmagic.review.passages.tokenize import HANGUL, UNSPACED

# Left whole, a person's name is merely sorted by its first word; split, a body's is garbled.
_NOT_TO_SPLIT = re.compile(
    rf"""\b\d | [&@/(){{}}\\:{UNSPACED}{HANGUL}] | (?-i:\b(?:and|of|for|on)\b) | ^the\b | \b(?:
        academy|administration|agency|alliance|association|authority|bank|board|bureau|cent(?:er|re)
        |coalition|collaborat\w+|college|commission|committee|company|consortium|contributors
        |corporation|council|department|desk|editors?|federation|foundation|fund|gmbh|government
        |group|inc|initiative|institut\w*|investigators|laboratory|llc|ltd|ministry|nations|network
        |news|office|organi[sz]ation|panel|partnership|program(?:me)?|project|research|services?
        |society|staff|survey|team|trust|union|universi\w+|(?:associated|university)\ press
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SUFFIX = re.compile(r",? (Jr\.?|Sr\.?|II|III|IV)(?=,|$)")
_PARTICLES = frozenset(
    ("al", "bin", "da", "de", "del", "della", "der", "di", "dos", "la", "le", "van", "von")
)


class Name(NamedTuple):
    family: str  # the whole name, when it has no parts
    given: str = ""
    suffix: str = ""

    @property
    def particle(self) -> str:
        """The lower-case words that open a family name, such as "van der"."""
        return " ".join(takewhile(str.islower, self.family.split()[:-1])) if self.given else ""

    def __str__(self) -> str:
        return ", ".join(filter(None, self))


def parse_name(written: str) -> Name:
    """Read "Family, Given", "Given Family" or PubMed's "Family AB"."""
    if re.fullmatch(rf"[\u3400-\u9fff{HANGUL}]+, [\u3400-\u9fff{HANGUL}]+", written):
        return Name(written.replace(", ", ""))  # written whole, and never cut to an initial
    if _NOT_TO_SPLIT.search(written):
        return Name(written)
    suffix = found[1] if (found := _SUFFIX.search(written)) else ""
    name = _SUFFIX.sub("", written)
    if "," in name:
        family, _, given = (part.strip() for part in name.partition(","))
        return (
            Name(family, given, suffix) if family and given and "," not in given else Name(written)
        )
    words = name.split()
    if not 1 < len(words) < 7:
        return Name(written)
    if re.fullmatch(r"[A-Z]{1,2}|(?:[A-Z]\.){1,3}", words[-1]) and not words[0].isupper():
        return Name(" ".join(words[:-1]), words[-1], suffix)
    first = len(words) - 1
    while first > 1 and (words[first - 1].islower() or words[first - 1].lower() in _PARTICLES):
        first -= 1
    return Name(" ".join(words[first:]), " ".join(words[:first]), suffix)
