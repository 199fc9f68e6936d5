"""Is this sentence really in that snapshot?"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from webmagic.broker.session import Session
from webmagic.citations.quotations.locate import Wording
from webmagic.citations.quotations.searchable import Searchable, Span
from webmagic.citations.quotations.source import OUTSIDE_MAIN_TEXT, Source
from webmagic.documents import passages
from webmagic.documents.passages import question_terms, rank
from webmagic.errors import Code, WebError
from webmagic.frames.passages_table import place_label, readable
from webmagic.frames.views import markup
from webmagic.frames.views.view import wrapped
from webmagic.text import one_line
from webmagic.text.typography import fold_typography
from webmagic.text.words import LETTER

_MARKS = re.compile(r"[][*_`\\<>#|]|(?<!\S)[-+] ")
_IN_MARKS = re.compile(r"'(.+)'[.,;]?")  # folding makes every quotation mark this one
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
    in_main: bool | None = None  # a match outside the main text has no offsets
    caution: str | None = None  # the words are there, but stop short of their clause's negation
    sentence: str | None = None  # the whole of those that hold the match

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
            markup.line(verdict + " " + markup.isolated(self._in_marks())),
            markup.line(markup.dim(markup.text(self._remark()))),
            markup.line(
                nearest and markup.highlighted(nearest, self._shared(nearest)), "margin-left:14px"
            ),
            markup.line(source + " " + markup.short_hash(self.hash), "font-size:12px"),
        ]
        card = markup.line(markup.join(parts), f"line-height:1.6;margin:4px 0;{markup.WRAPPED}")
        return str(markup.wrapper(card))

    def _in_marks(self) -> str:
        words = one_line(self.text)
        return words if _IN_MARKS.fullmatch(fold_typography(words)) else f"“{words}”"

    def _remark(self) -> str:
        if self.found:
            place = place_label(self.page, self.start, self.end)
            remark = f"At {place}." if self.in_main else f"On the page, {OUTSIDE_MAIN_TEXT}."
            remark += f" But this {self.caution}." if self.caution else ""
            is_part = fold_typography(self.sentence or "").rstrip(".") not in fold_typography(
                self.text
            )
            return f"{remark} The source says: {self.sentence}" if is_part else remark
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
    if not (isinstance(text, str) and fold_typography(text)):
        cause = "quote needs some text to look for."
        raise WebError(Code.INVALID_INPUT, cause, "Give the hash first, and then the sentence.")
    snapshot = session.snapshot(digest)
    source = Source(session, snapshot)
    miss = Match(False, text, snapshot.hash, snapshot.subject, truncated=snapshot.truncated)
    miss = replace(miss, is_markdown=source.main.syntax == "markdown")
    for searched in source.texts():
        for quotation in _readings(text, source):
            if found := _find(quotation, searched):
                (start, end), fault, sentence = found
                match = replace(miss, found=True, passage=searched.stored[start:end], caution=fault)
                match = replace(match, sentence=sentence)
                if searched is not source.main:
                    return replace(match, in_main=False)
                return replace(
                    match, start=start, end=end, page=source.page_at(start), in_main=True
                )
    stored = source.page.text
    for near in rank(
        [passages.PassageSource(stored, source.page.page_starts)], question_terms(text), 1
    ):
        nearest = stored[near.start : near.end]
        return replace(miss, nearest=nearest, page=source.page_at(near.start))
    return miss


def _readings(text: str, source: Source) -> list[str]:
    """Return the text as given, then without the quotation marks that it was pasted with."""
    readings = [fold_typography(text)]
    if marked := _IN_MARKS.fullmatch(readings[0]):
        readings.append(marked[1].strip())
    return [*dict.fromkeys(filter(None, [*readings, *map(source.respelled, readings)]))]


def _find(quotation: str, text: Searchable) -> tuple[Span, str | None, str | None] | None:
    """Return the stored span, what is unfair about quoting just those words, and their sentence."""
    hit = Wording(quotation).find_in(text, may_be_edited=False)
    if hit:
        sentence = hit.text.as_printed(*hit.text.sentences(hit.start, hit.end))
        return hit.text.origin(hit.start, hit.end), hit.fault, sentence
    # People copy from the page in a browser, or from the Markdown in the text column.
    is_markup = text.syntax == "markdown" and _MARKS.search(quotation)
    return (span, None, None) if is_markup and (span := text.find_markup(quotation)) else None
