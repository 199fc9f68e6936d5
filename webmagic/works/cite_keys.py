"""Citation keys, such as family2020coral-3fa2c1.

The ending comes from the work's own identifier. With the usual a, b, c, adding a row could hand
an old key to another paper, and a manuscript would cite the wrong one with no complaint.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

from webmagic.text.words import fold
from webmagic.works.entry import Work

_SKIPPED = frozenset(("a", "an", "the", "on", "of", "in", "is", "to", "http", "https", "www"))
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def keyed(works: Sequence[Work]) -> dict[str, Work]:
    keys = [_key(work, work.identity, 6) for work in works]
    uses = Counter(keys)
    distinct: dict[str, Work] = {}
    seen: Counter[str] = Counter()
    for key, work in zip(keys, works, strict=True):
        if uses[key] > 1:
            seed = repr((work.identity, work.title, work.url, work.pages, work.captured, work.hash))
            seen[seed] += 1  # records that nothing tells apart are still two entries
            key = _key(work, f"{seed}{seen[seed]}", 16)
        distinct[key] = work
    return distinct


def _key(work: Work, seed: str, digits: int) -> str:
    family = "".join(_words(work.authors[0].family)) if work.authors else ""
    word = next((word for word in _words(work.title) if word not in _SKIPPED), "")
    year = work.year or ""
    stem = f"{family[:20]}{year}{word[:15]}" if family else f"{word[:15] or 'work'}{year}"
    return f"{stem}-{hashlib.sha256(seed.encode(errors='replace')).hexdigest()[:digits]}"


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", fold(text).translate(_UNACCENTED))
