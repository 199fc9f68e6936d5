"""What varies in a cell's output, as learnt from two replays, and what must still be the same.

A *pattern* has an entry for each line: the digest of its words, followed by the positions of any
that vary. So it holds none of the output, and a result is still checked beside a timing.
"""

from __future__ import annotations

import hashlib
import re
from difflib import SequenceMatcher
from itertools import groupby

ONE_LINE, ANY_LINES = "?", "*"

# One word each, since a date or a unit may agree in two replays and still be another tomorrow.
_TIMING = re.compile(
    r"""(?:\d{4}-\d\d-\d\d[T\ ] | [A-Z][a-z]{2}\ [A-Z][a-z]{2}\ \d\d?\ )?
      \d\d?:\d\d:\d\d(?:[.,]\d+)?(?:(?:\ [A-Z]{2,4})*\ \d{4}\b)?
    | datetime\.datetime\([\d,\ ]+
    | (?:\d+(?:\.\d+)?(?:e-\d+)?\ ?(?:[nµμum]?s|sec(?:ond)?s?|min|it/s|[kKMG]?B/s)\b\ ?)+""",
    re.VERBOSE,
)
_WORD = re.compile(rf"{_TIMING.pattern} | -?\w+(?:[-+.]\w+)* | \S", re.VERBOSE)
_NUMBER = re.compile(r"-?\d+")
_SHORT = re.compile(r"-?[0.]*(?:\d\.?){1,3}")  # up to three significant digits


def pattern_of(first: list[str], second: list[str]) -> list[str]:
    if len(first) == len(second):
        return [_entry(*pair) for pair in zip(first, second, strict=True)]
    shapes, others = ([_shape(line) for line in lines] for lines in (first, second))
    blocks = SequenceMatcher(None, shapes, others).get_opcodes()
    # A loop that ran three times and five may also run twice, so all lines of its shape are loose.
    loose = {
        one for tag, a, b, c, d in blocks if tag != "equal" for one in shapes[a:b] + others[c:d]
    }
    entries: list[str] = []
    for tag, a, b, c, _ in blocks:
        for at in range(a, b) if tag == "equal" else [None]:
            if at is not None and shapes[at] not in loose:
                entries.append(_entry(first[at], second[at - a + c]))
            elif entries[-1:] != [ANY_LINES]:
                entries.append(ANY_LINES)
    return entries


def fits(lines: list[str], pattern: list[str]) -> bool:
    reached = {0}  # how many lines the entries so far may have taken
    for entry in pattern:
        if entry == ANY_LINES:
            reached = set(range(min(reached), len(lines) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(lines) and _fits(lines[at], entry)}
        if not reached:
            return False
    return len(lines) in reached


def _shape(line: str) -> str:
    return _NUMBER.sub("0", _TIMING.sub("0s ", line))


def _fits(line: str, entry: str) -> bool:
    return entry in (ONE_LINE, _digest(_WORD.findall(line), entry.split()[1:]))


def _entry(line: str, other: str) -> str:
    words, others = _WORD.findall(line), _WORD.findall(other)
    if len(words) != len(others):
        return ONE_LINE
    varying = {at for at, word in enumerate(words) if word != others[at]}
    if sum(not _NUMBER.search(words[at]) for at in varying) > 1:
        return ONE_LINE
    timings = {at for at, word in enumerate(words) if varying and _TIMING.fullmatch(word)}
    # Where several numbers in a row vary, a short one of the same form may have agreed by chance.
    for _, run in groupby(range(len(words)), lambda at: words[at].isalpha()):
        numbers = {at for at in run if _NUMBER.search(words[at])} - timings
        if len(numbers & varying) > 1:
            forms = {_decimals(words[at]) for at in numbers & varying}
            varying |= {
                at
                for at in numbers
                if _SHORT.fullmatch(words[at]) and _decimals(words[at]) in forms
            }
    return _digest(words, [str(at) for at in sorted(varying | timings)])


def _decimals(number: str) -> int:
    return len(number.partition(".")[2])


def _digest(words: list[str], varying: list[str]) -> str:
    left_out = set(varying)
    kept = " ".join("" if str(at) in left_out else word for at, word in enumerate(words))
    return " ".join([hashlib.sha256(kept.encode()).hexdigest()[:16], *varying])
