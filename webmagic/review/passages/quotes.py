"""Is this sentence really in that snapshot?"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from webmagic.broker.session import Session
from webmagic.display import markup
from webmagic.display.results_view import wrapped
from webmagic.display.static_view import highlighted
from webmagic.errors import Code, WebError
from webmagic.operations.fetch import FetchSnapshot
from webmagic.operations.snapshot import Snapshot
from webmagic.review.passages.bm25 import Source, question_terms, rank
from webmagic.review.passages.exact_match import find, folded
from webmagic.review.passages.passages import is_markdown, page_at, place_label, readable
from webmagic.review.passages.tokenize import LETTER
from webmagic.text import one_line
from webmagic.text.markdown import rendered
from webmagic.text.offsets import OffsetMappedText

_MARKS = re.compile(r"[][*_`\\<>#]|(?<!\S)[-+] ")
_HYPHENATED = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_TOKEN = re.compile(rf"{LETTER}+|\S")


@dataclass(frozen=True, repr=False)
class Match:
    """True only when the quotation was found. A miss has no offsets, and may have `nearest`."""

    found: bool
    text: str  # the quotation, as given
    hash: str
    url: str
    start: int | None = None
    end: int | None = None
    page: int | None = None  # in a PDF: the match's page, or else the nearest passage's
    passage: str | None = None  # the stored text from `start` to `end`
    nearest: str | None = None
    truncated: bool = False  # only the start of the page was stored
    is_markdown: bool = True  # as a web page's text is; a plain file's is not

    def __bool__(self) -> bool:
        return self.found

    def __repr__(self) -> str:
        verdict = "Found" if self.found else "Not found"
        lines = [f"{verdict}: {one_line(self.text)}", self._remark(), *wrapped([self._nearest()])]
        return "\n".join(filter(None, [*lines, one_line(self.url), self.hash]))

    def _repr_html_(self) -> str:
        verdict = markup.bold("✓ Found") if self.found else markup.badge("✗ Not found")
        nearest = self._nearest()
        source = markup.link(self.url, markup.text(self.url, 80))
        parts = [
            markup.line(verdict + " " + markup.isolated(f"“{one_line(self.text)}”")),
            markup.line(markup.dim(markup.text(self._remark()))),
            markup.line(
                nearest and highlighted(nearest, self._shared(nearest)), "margin-left:14px"
            ),
            markup.line(source + " " + markup.short_hash(self.hash), "font-size:12px"),
        ]
        card = markup.line(markup.join(parts), f"line-height:1.6;margin:4px 0;{markup.WRAPPED}")
        return str(markup.wrapper(card))

    def _remark(self) -> str:
        if self.found:
            return f"At {place_label(self.page, self.start, self.end)}."
        cut = "Only the start of this page was stored. " if self.truncated else ""
        if not self.nearest:
            return f"{cut}No passage comes near it."
        return cut + (f"Nearest passage, on page {self.page}:" if self.page else "Nearest passage:")

    def _nearest(self) -> str:
        return readable(self.nearest or "", self.is_markdown)

    def _shared(self, nearest: str) -> list[tuple[int, int]]:
        """Return the runs of words that the quotation has right, so that the gaps stand out."""
        tokens = list(_TOKEN.finditer(nearest))
        matcher = SequenceMatcher(
            None, [one[0] for one in tokens], _TOKEN.findall(self.text), False
        )
        return [
            (tokens[start].start(), tokens[start + size - 1].end())
            for start, _, size in matcher.get_matching_blocks()
            if size > 1
        ]


def quote(session: Session, digest: str, text: str) -> Match:
    quotation = folded(OffsetMappedText(text)).text.strip() if isinstance(text, str) else ""
    if not quotation:
        cause = "quote needs some text to look for."
        raise WebError(Code.INVALID_INPUT, cause, "Give the hash first, and then the sentence.")
    snapshot, stored = _read_page(session.snapshot(digest))
    markdown = is_markdown(snapshot)
    miss = Match(False, text, snapshot.hash, snapshot.subject, is_markdown=markdown)
    miss = replace(miss, truncated=snapshot.truncated)
    # People copy from the page in a browser, or from the Markdown in the text column.
    shown = folded(rendered(stored)) if markdown else None
    span = find(quotation, shown) if shown else None
    if shown and not span and snapshot.document == "pdf":
        span = find(_respelled(quotation, stored), shown)
    # Plain words are not sought in Markdown, where "un**safe**" would seem to hold "safe".
    if not span and (not markdown or _MARKS.search(quotation)):
        span = find(quotation, folded(OffsetMappedText(stored)))
    if span:
        start, end = span
        page = page_at(snapshot, start)
        return replace(miss, found=True, start=start, end=end, page=page, passage=stored[start:end])
    source = Source(stored, snapshot.page_starts or ())
    for near in rank([source], question_terms(text), 1):
        nearest = stored[near.start : near.end]
        return replace(miss, nearest=nearest, page=page_at(snapshot, near.start))
    return miss


def _respelled(quotation: str, stored: str) -> str:
    """Take the stored spelling of each word that a PDF broke at a hyphen that may be its own.

    The reader ends a line after such a word, and wraps no other.
    """
    ends = (line.rpartition(" ")[2] for line in stored.split("\n"))
    words = (word for end in ends for word in _HYPHENATED.findall(end.replace("\u2010", "-")))
    spellings = {word.replace("-", ""): word for word in words}
    return _HYPHENATED.sub(lambda w: spellings.get(w[0].replace("-", ""), w[0]), quotation)


def _read_page(snapshot: Snapshot) -> tuple[FetchSnapshot, str]:
    """A page that was not read is an error: "not found" would say that it had been."""
    if not isinstance(snapshot, FetchSnapshot):
        cause = f"That is the hash of a {snapshot.kind}, and a snippet is not the page."
        raise WebError(Code.INVALID_INPUT, cause, "Fetch the row's url, and use that hash.")
    if not snapshot.text:
        why = "it is a file with no text" if snapshot.outcome == "ok" else snapshot.outcome
        cause = f"No text of {one_line(snapshot.subject, 120)} was read ({why})."
        raise WebError(Code.INVALID_INPUT, cause, "Fetch a readable copy, and use that hash.")
    return snapshot, snapshot.text
