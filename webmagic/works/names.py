"""Telling a family name from a given one, and a person from an organisation."""

from __future__ import annotations

import re
from itertools import takewhile

from webmagic.works.given_names import is_given_name
from webmagic.works.work import Name

_HAN_OR_HANGUL = "\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff{_HAN_OR_HANGUL}"
# Left whole, a person's name is merely sorted by its first word; split, a body's is garbled.
_NOT_TO_SPLIT = re.compile(
    rf"""\b\d | [&@/(){{}}\\:{_UNSPACED}] | (?-i:\b(?:and|of|for|on)\b) | ^the\b | \b(?:
        academy|administration|agency|alliance|association|authority|bank|board|bureau|cent(?:er|re)
        |coalition|collaborat\w+|college|commission|committee|company|consortium|contributors
        |corporation|council|department|desk|editors?|federation|foundation|fund|gmbh|government
        |group|inc|initiative|institut\w*|investigators|laboratory|llc|ltd|ministry|nations|network
        |news|office|organi[sz]ation|panel|partnership|program(?:me)?|project|research|services?
        |society|staff|survey|team|trust|union|universi\w+|(?:associated|university)\ press
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SUFFIX = re.compile(r",? (Jr\.?|Sr\.?|II|III|IV|2nd|3rd|[4-9]th)(?=,|$)")
# The small words that open a family name, in lower case.
PARTICLES = frozenset(
    "al bin da de del della den der di dos du el la le st. ten ter van von".split()  # noqa: SIM905
)

# Without their full stops. The second kind could also be someone's initials.
_DEGREES = re.compile(
    r"(?i:phd|dphil|mphil|pharmd|psyd|drph|dsc|msc|bsc|mbbs|mbchb|mbbch|bpharm|mpharm|esq"
    r"|prof|dr|facs|facp|facc|faan|faap|faha|fracp|frc[a-z]{1,4}|mrc[a-z]{1,4}|lcsw|pa-c|fnp-\w+)"
    r"|EdD|ScD|MEd|MEng|BEng|MRes|MMed|MMSc|MHSc|ChB|MSci|CEng|DClinPsy|MSPH|APRN|MSCE|MLIS"
)
_DEGREES_OR_INITIALS = re.compile(
    r"M[ABDS]|B[AMS]|D[MO]|R[DN]|JD|NP|PT|OD|PE|MPH|MBA|MS[NW]|MH[AS]|MP[AP]|MFA|MAS|BSN|DNP|DDS"
    r"|DMD|DVM|DPT|RDN|LL[BM]|CPA|CFA|FRS|[OMC]BE"
)
_JOB = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|expert|contributor|manager|director|founder|ceo"
    r"|professor|lecturer|fellow|scientist|researcher|analyst|engineer|president|officer"
    r"|consultant|economist|journalist|columnist|candidate|student|specialist)\b",
    re.IGNORECASE,
)
_HONORIFIC = re.compile(r"^(?:(?:Dr|Prof|Professor|Mr|Mrs|Ms)\.? )+(?=\S+ \S)")

# A family name in capitals, as in "Wei LI" and "Jean DUPONT", is not a run of initials.
_SHORT_FAMILY_NAMES = frozenset(
    "LI WU XU YU HU LU LEE KIM LIU LIN GUO SUN ROY ITO TAN GAO LUO ZHU CAO CHO".split()  # noqa: SIM905
)
_SYLLABLES = re.compile(
    r"(?:(?:SCH|[CSTZP]H|[BCDFGKPT][RL]|S[CKMNPT]|[^AEIOU])?[AEIOUY]{1,3}+(?:NG|CK|[LNRS]?[^AEIOU])??)+"
)


def is_title(text: str) -> bool:
    """Say whether all of a text is degrees or a job, such as "MD PhD" or "Senior Editor"."""
    return _are_degrees(text, or_initials=True) or bool(_JOB.search(text))


def _are_degrees(text: str, *, or_initials: bool) -> bool:
    words = re.sub(r"\.|\(\w+\)", "", text.replace("Ph. D", "PhD")).split()
    kinds = [
        "degree" if _DEGREES.fullmatch(word) else _DEGREES_OR_INITIALS.fullmatch(word) and "either"
        for word in words
    ]
    return bool(kinds) and all(kinds) and (or_initials or "degree" in kinds)


def without_titles(written: str, *, catalogued: bool = False) -> str:
    """Drop the honorific before a name, and the degrees and job after it."""
    name, *rest = _HONORIFIC.sub("", written).split(", ")
    words = name.split()
    if not rest:
        for end in range(2, min(len(words), 8)):
            if _is_title_after(words[:end], " ".join(words[end:]), has_comma=False):
                return " ".join(words[:end])
        return name
    # A catalogue writes "Robles Quintana, MD" for initials.
    is_sure = _are_degrees(rest[0], or_initials=False) and len(words) > 1
    is_likely = not catalogued and (_JOB.search(rest[0]) or _is_title_after(words, rest[0]))
    if is_sure or is_likely:
        return without_titles(name)
    return ", ".join([name, rest[0], *takewhile(lambda piece: not is_title(piece), rest[1:])])


def _is_title_after(words: list[str], tail: str, *, has_comma: bool = True) -> bool:
    if len(words) < 2 or starts_with_particle(words[0]) or not _are_degrees(tail, or_initials=True):
        return False
    if _are_degrees(tail, or_initials=False) and tail.replace(".", "") != "DR":
        return True
    letters = tail.replace(".", "")
    is_usual = has_comma and (len(letters) > 2 or letters in ("MD", "RN"))
    return is_usual or is_given_name(words[0]) or any("." in word for word in words[:-1])


def starts_with_particle(name: str) -> bool:
    first = name.partition(" ")[0]
    return first.lower() in PARTICLES and first not in ("Al", "Bin", "Della", "Di", "Le")


def is_organisation(written: str) -> bool:
    family, _, given = written.partition(", ")
    # Bank and Council are family names too.
    is_inverted = given and family.isalpha() and family.isascii()
    return bool(_NOT_TO_SPLIT.search(given if is_inverted else written))


def is_written_whole(written: str) -> bool:
    """Say whether it is a Chinese or Korean "Family, Given", which is never cut to an initial."""
    return bool(re.fullmatch(rf"[{_HAN_OR_HANGUL}]+, [{_HAN_OR_HANGUL}]+", written))


def parse_name(written: str, *, catalogued: bool = False) -> Name:
    """Read "Family, Given", "Given Family" or PubMed's "Family AB"."""
    if is_written_whole(written):
        return Name(written.replace(", ", ""))
    name = without_titles(written, catalogued=catalogued)
    suffix = ""
    # In "Petrov, IV" that is the given name.
    if (found := _SUFFIX.search(name)) and " " in (rest := _SUFFIX.sub("", name)):
        name, suffix = rest, found[1]
    if is_organisation(name):
        return Name(written)
    if "," in name:
        family, _, given = (part.strip() for part in name.partition(","))
        is_split = family and given and "," not in given
        return Name(family, given, suffix) if is_split else Name(written)
    words = name.split()
    if initials := _closing_initials(words):
        return Name(" ".join(words[:-initials]), " ".join(words[-initials:]), suffix)
    if not 1 < len(words) < 7:
        return Name(name)
    first = len(words) - 1
    while first > 1 and (words[first - 1].islower() or words[first - 1].lower() in PARTICLES):
        first -= 1
    return Name(" ".join(words[first:]), " ".join(words[:first]), suffix)


def _closing_initials(words: list[str]) -> int:
    """Count the words that are initials after a family name."""
    count = len(list(takewhile(_are_initials, reversed(words[1:]))))
    if not count or all("." in word or len(word) == 1 for word in words[:-count]):
        return 0  # as in "A. B. COX"
    if words[0].isupper() and len(words[-1]) > 2 and "." not in words[-1]:
        return 0  # as in "JOHN COX"
    return count


def _are_initials(word: str) -> bool:
    letters = re.sub(r"[.\-‐]", "", word)
    if not (letters.isalpha() and letters.isupper() and len(letters) <= 6):
        return False
    if "." in word or len(letters) <= 3:
        return word not in _SHORT_FAMILY_NAMES
    return not _SYLLABLES.fullmatch(letters)


def particle_of(name: Name) -> str:
    """Return the lower-case words that open a family name, such as "van der"."""
    return " ".join(takewhile(str.islower, name.family.split()[:-1])) if name.given else ""
