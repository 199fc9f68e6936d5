"""One entry of a bibliography, in no format yet, and its citation key."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from webmagic.text.folding import fold
from webmagic.works.work import Name, Work

SIGNATURE = "webmagic snapshot"  # in every entry, so that we know our own files
CHECKSUM = "webmagic checksum"  # the last field, which `cite` completes
_LEVELS = {
    "read": "Read",
    "partial": "Only an abstract or an excerpt was read",
    "listed": "Listed in search results, not read",
    "unread": "Not read",
}
_NOT_IN_KEYS = frozenset(("a", "an", "the", "on", "of", "in", "is", "to", "http", "https", "www"))


class Evidence(NamedTuple):
    """How a work was seen, in one snapshot. Anything unknown is empty."""

    level: str  # read, partial, listed, or unread after a fetch that failed
    accessed: str
    hash: str
    captured: str = ""  # the day of a third party's copy, such as the Wayback Machine's
    supplied: bool = False  # the user gave the file or the export, and nothing was fetched

    @property
    def rank(self) -> int:
        """The strongest evidence has the lowest."""
        return list(_LEVELS).index(self.level)


class Entry(Work, frozen=True, kw_only=True):
    """What a bibliography says of one work. Every text is one line."""

    identity: str  # the DOI, arXiv id or canonical URL, or else the PMID or its description
    work_type: str
    title: str
    authors: Sequence[Name]
    editors: Sequence[Name]
    arxiv: str
    evidence: Evidence
    other_readings: Sequence[str]  # the hashes of any other fetches that read it
    user_notes: Sequence[str]  # each "column: value"

    @property
    def keyword_list(self) -> str:
        """With commas, which readers expect, unless a keyword holds one."""
        return ("; " if any("," in word for word in self.keywords) else ", ").join(self.keywords)

    @property
    def note(self) -> str:
        seen = self.evidence
        is_imported = seen.supplied and seen.level == "listed"
        hashes = (f"{SIGNATURE} {one}" for one in (seen.hash, *self.other_readings))
        parts = [
            "RETRACTED" if self.retracted else "",
            "WITHDRAWN" if self.withdrawn else "",
            "Listed in a supplied export, not read" if is_imported else _LEVELS[seen.level],
            "Supplied as a file, not fetched" if seen.supplied and not is_imported else "",
            seen.accessed and f"{'Added' if seen.supplied else 'Accessed'} {seen.accessed}",
            f"Copy of {seen.captured}" if seen.captured not in ("", seen.accessed) else "",
            ", ".join(hashes) if seen.hash else f"No {SIGNATURE}",
        ]
        return ". ".join(filter(None, parts))


def keyed(works: Sequence[Entry]) -> dict[str, Entry]:
    """Give each entry its citation key, such as family2020coral-3fa2c1.

    The ending comes from the work's own identifier. With the usual a, b, c, adding a row could hand
    an old key to another paper, and a manuscript would cite the wrong one with no complaint.
    """
    keys = [_key(work, work.identity, 6) for work in works]
    uses = Counter(keys)
    distinct: dict[str, Entry] = {}
    seen: Counter[str] = Counter()
    for key, work in zip(keys, works, strict=True):
        if uses[key] > 1:
            copy = work.evidence.captured, work.evidence.hash
            seed = repr((work.identity, work.title, work.url, work.pages or "", *copy))
            seen[seed] += 1  # records that nothing tells apart are still two entries
            key = _key(work, f"{seed}{seen[seed]}", 16)
        distinct[key] = work
    return distinct


def _key(work: Entry, seed: str, digits: int) -> str:
    family = "".join(_words(work.authors[0].family)) if work.authors else ""
    word = next((word for word in _words(work.title) if word not in _NOT_IN_KEYS), "")
    year = work.year or ""
    stem = f"{family[:20]}{year}{word[:15]}" if family else f"{word[:15] or 'work'}{year}"
    return f"{stem}-{hashlib.sha256(seed.encode(errors='replace')).hexdigest()[:digits]}"


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", fold(text))
