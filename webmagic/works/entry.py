"""One entry of a bibliography, in no format yet."""

from __future__ import annotations

from typing import NamedTuple

from webmagic.model import Name

SIGNATURE = "webmagic snapshot"  # in every entry, so that we know our own files
CHECKSUM = "webmagic checksum"  # the last field, which `saving` completes
_EVIDENCE = {
    "read": "Read",
    "partial": "Only an abstract or an excerpt was read",
    "listed": "Listed in search results, not read",
    "unread": "Not read",
}


class Work(NamedTuple):
    """What a bibliography says of one work. Every text is one line, and "" when unknown."""

    identity: str  # the DOI, arXiv id or canonical URL, or else the PMID or its description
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
    evidence: str  # read, partial, listed, or unread after a fetch that failed
    accessed: str
    captured: str
    hash: str
    supplied: bool = False  # a file or an export that the user gave
    other_readings: tuple[str, ...] = ()  # the hashes of any other fetches that read it
    withdrawn: bool = False
    editors: tuple[Name, ...] = ()
    publisher: str = ""  # of a thesis or a report, the institution
    series: str = ""
    isbn: str = ""
    genre: str = ""
    version: str = ""
    pmid: str = ""
    abstract: str = ""
    keywords: tuple[str, ...] = ()
    user_notes: tuple[str, ...] = ()  # each "column: value"

    @property
    def keyword_list(self) -> str:
        """With commas, which readers expect, unless a keyword holds one."""
        return ("; " if any("," in word for word in self.keywords) else ", ").join(self.keywords)

    @property
    def note(self) -> str:
        is_imported = self.supplied and self.evidence == "listed"
        hashes = (f"{SIGNATURE} {one}" for one in (self.hash, *self.other_readings))
        parts = [
            "RETRACTED" if self.retracted else "",
            "WITHDRAWN" if self.withdrawn else "",
            "Listed in a supplied export, not read" if is_imported else _EVIDENCE[self.evidence],
            "Supplied as a file, not fetched" if self.supplied and not is_imported else "",
            self.accessed and f"{'Added' if self.supplied else 'Accessed'} {self.accessed}",
            f"Copy of {self.captured}" if self.captured not in ("", self.accessed) else "",
            ", ".join(hashes) if self.hash else f"No {SIGNATURE}",
        ]
        return ". ".join(filter(None, parts))
