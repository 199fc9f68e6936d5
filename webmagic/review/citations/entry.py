"""One entry of a bibliography, in no format yet."""

from __future__ import annotations

from typing import NamedTuple

from webmagic.model import Name

SIGNATURE = "webmagic snapshot"  # in every entry, so that we know our own files
_EVIDENCE = {"read": "Read", "listed": "Listed in search results, not read", "unread": "Not read"}


class Work(NamedTuple):
    """What a bibliography says of one work. Every text is one line, and "" when unknown."""

    identity: str  # the DOI, arXiv id or canonical URL
    type: str  # as CSL names it
    title: str
    authors: tuple[Name, ...]
    year: int | None
    published: str
    venue: str
    volume: str
    issue: str
    pages: str
    doi: str
    arxiv: str
    url: str
    retracted: bool
    evidence: str  # read, listed, or unread after a fetch that failed
    accessed: str
    captured: str
    hash: str
    supplied: bool = False

    @property
    def note(self) -> str:
        parts = [
            "RETRACTED" if self.retracted else "",
            _EVIDENCE[self.evidence],
            "Supplied as a file, not fetched" if self.supplied else "",
            self.accessed and f"{'Added' if self.supplied else 'Accessed'} {self.accessed}",
            f"Copy of {self.captured}" if self.captured not in ("", self.accessed) else "",
            f"{SIGNATURE} {self.hash}" if self.hash else f"No {SIGNATURE}",
        ]
        return ". ".join(filter(None, parts))
