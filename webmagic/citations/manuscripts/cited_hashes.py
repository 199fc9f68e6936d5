"""Finding the hashes that a text cites."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from webmagic.broker.uses import Use
from webmagic.text.hashes import PREFIX, SCHEME

# A container image's digest and a pinned requirement share our spelling, and are not ours.
OURS = "(?<!@)(?<!--hash=)"
# Stray letters are taken in, Greek and Cyrillic too: a mistyped hash must be reported.
_CITATION = re.compile(
    rf"{OURS}{SCHEME}\{{?([0-9a-z\u0391-\u03c9\u0410-\u044f]{{4,}})", re.IGNORECASE
)
_BEGINS_AS_A_HASH = re.compile(r"[0-9a-fA-F]{4}|[0-9a-z]{32}")
_NOT_HEX = re.compile(r"[^0-9a-fA-F]")
_BARE_IN_A_CALL = re.compile(r"""webmagic\.(?:load|open|tables|quote)\(\s*["']([0-9a-f]{4,})["']""")
# How authors let a long hash break across lines.
_BREAK_HINT = re.compile(
    r"(?=[\\<&\u00ad\u200b])(?<![0-9a-f]{64})"
    r"(?:\\(?:allowbreak|linebreak|seqsplit)(?:\{\}| )?|\\-|<wbr/?>|&shy;|[\u00ad\u200b])"
    r"(?=\{?[0-9a-f]+(?![0-9a-z]))",
    re.IGNORECASE,
)


class CitedHash(NamedTuple):
    typed: str  # "sha256:" and a whole hash, a prefix of one, or a mistyping
    place: str
    printed: bool = False  # by a cell, so it may be a page's own text and none of ours


@dataclass
class CitingDocument:
    """What one file says. Only a notebook has more than citations and code."""

    citations: list[CitedHash] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    uses: list[tuple[Use, str]] = field(default_factory=list)  # each with its cell


def join_broken_hashes(text: str) -> str:
    return _BREAK_HINT.sub("", text)


def hashes_in(text: str) -> list[str]:
    joined = join_broken_hashes(text)
    found = [*filter(_is_meant_as_a_hash, _CITATION.findall(joined))]
    return [PREFIX + digits.lower() for digits in [*found, *_BARE_IN_A_CALL.findall(joined)]]


def _is_meant_as_a_hash(typed: str) -> bool:
    """Tell a slip, such as O for 0, from a placeholder or an SSH fingerprint."""
    return bool(_BEGINS_AS_A_HASH.match(typed)) or 4 * len(_NOT_HEX.findall(typed)) <= len(typed)
