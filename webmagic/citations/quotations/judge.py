"""Deciding each quotation's status, from the pages in which it is and is not found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

from webmagic.citations.manuscripts.find_quotations import Quotation
from webmagic.citations.manuscripts.paragraph import Citation
from webmagic.citations.quotations.locate import Occurrence, Wording
from webmagic.citations.quotations.searchable import Searchable, Span
from webmagic.citations.quotations.source import OUTSIDE_MAIN_TEXT, Library, Source, as_title
from webmagic.citations.resolver import Resolver
from webmagic.errors import Code, WebError
from webmagic.text import count, message_line, one_line

STATUSES = ("exact", "edited", "other source", "not found")
FAULTS = STATUSES[2:]
NOT_FOLLOWED = "its source was not followed"

_RUN = 12  # characters: about two words, in any script
_MAX_RUNS = 16
_MAX_PLACES = 20  # of each run


class QuotationRow(NamedTuple):
    quotation: str
    status: str
    hash: str | None
    where: str
    nearest: str | None


class CheckedQuotation(NamedTuple):
    row: QuotationRow
    source: Source | None  # where its words are, or else the nearest ones
    text: str  # the source's main text, or its whole one
    span: Span | None  # of those words in `text`


class _Found(NamedTuple):
    source: Source
    hit: Occurrence


class Judge:
    """Checks the quotations of one manuscript.

    One with no citation may come from any of `pages`, or with none given, from any `known` hash.
    """

    def __init__(
        self, library: Library, resolver: Resolver, pages: list[str] | None, known: list[str]
    ) -> None:
        self._library, self.resolver, self._pages, self._known = library, resolver, pages, known
        self._unsearched: dict[Source, str] = {}  # pages of which only the main text can be read

    def rows(self, quotations: Sequence[Quotation]) -> list[QuotationRow]:
        return [one.row for one in map(self.check, quotations) if one]

    def sources(self, cited: Sequence[Citation]) -> list[Source]:
        return self._library.readable([x for one in cited for x in self.resolver.hashes(one)])

    def check(self, quotation: Quotation) -> CheckedQuotation | None:
        """Return nothing for the title of a cited page, which is no quotation."""
        if quotation.lacks:
            remark = f"its {quotation.lacks} quotation mark is missing, so it was not checked"
            return _row(quotation, "not found", None, None, [remark])
        cited = quotation.cited
        is_cited = any(one.hashes or one.urls for one in cited)
        # A key with no entry names some source, and a page that merely has the words is not it.
        # Only the caller's `pages` stand in for a bibliography, and never for a numbered list.
        is_listed = any(one.is_numbered for one in cited)
        is_named = is_cited or is_listed or (cited and self._pages is None)
        own = self.sources(cited) if is_named else self._fallback
        wording = _Wordings(quotation)
        if as_title(wording.plain.text) in (source.title for source in own):
            return None
        found = self._search(wording, own)
        if found and not found.hit.fault:
            status = "edited" if found.hit.edits or quotation.may_hide_words else "exact"
            remarks = [*found.hit.edits, *_unchecked(quotation, is_cited=is_cited)]
            return _row(quotation, status, found.source, found.hit, remarks)
        if found:
            return _row(quotation, "not found", found.source, found.hit, [found.hit.fault or ""])
        remarks = [*self.why_unread(cited), *self._limits(own)]
        remarks += [f"{quotation.unfollowed} leads to no page"] * bool(quotation.unfollowed)
        searched = set(own)
        others = [one for one in self._everything if one not in searched] if cited else []
        elsewhere = _best(wording.in_main_texts(others))
        if elsewhere and not elsewhere.hit.fault:
            if is_cited and not own:  # the page that was never read may have the words too
                remarks.append(f"the words are in {elsewhere.source.snapshot.subject}")
                return _row(quotation, "not found", None, None, remarks)
            labels = ", ".join(map(self._label, cited))
            remarks.append(f"it was found in this page, and the citation is {labels}")
            return _row(quotation, "other source", elsewhere.source, elsewhere.hit, remarks)
        if not is_cited and (own or not cited):
            outcome = f"it is not in {count(len(own), 'page')}" if own else "there is no page"
            remarks.append(f"no page is cited for it, and {outcome}")
        return self._missing(quotation, wording, own, remarks, is_cited=is_cited)

    def _missing(
        self,
        quotation: Quotation,
        wording: _Wordings,
        own: list[Source],
        remarks: list[str],
        *,
        is_cited: bool,
    ) -> CheckedQuotation:
        texts = {source.main: source for source in (own if is_cited else wording.likely(own))}
        near = _nearest(wording.plain.text, list(texts))
        if is_cited and not near:
            texts = {source.whole: source for source in own if source not in self._unsearched}
            near = _nearest(wording.plain.text, list(texts))
        source = texts[near.text] if near else own[0] if own and is_cited else None
        if is_cited and own:
            remarks = [
                "the source’s words differ" if near else "nothing there is like it",
                *remarks,
            ]
        return _row(quotation, "not found", source, near, remarks)

    def _search(self, wording: _Wordings, sources: list[Source]) -> _Found | None:
        found = _best(wording.in_main_texts(sources))
        if found and not found.hit.fault:
            return found
        outside = _best(self._in_whole_pages(wording.plain, sources))
        return outside if outside and not (found and outside.hit.fault) else found

    def _in_whole_pages(self, wording: Wording, sources: list[Source]) -> Iterator[_Found]:
        for source in sources:
            if source in self._unsearched:
                continue
            try:
                may_be_there = len(sources) == 1 or wording.may_be_among(source.whole_words)
                hit = wording.find_in(source.whole) if may_be_there else None
            except WebError as error:
                if error.code == Code.ABORTED:
                    raise
                self._unsearched[source] = error.cause
            else:
                yield from [_Found(source, hit)] if hit else []

    def why_unread(self, cited: Sequence[Citation]) -> Iterator[str]:
        for citation in cited:
            if not (citation.hashes or citation.urls):
                yield f"no bibliography or reference list has a page for {citation.label}"
            for url in () if citation.hashes else citation.urls:
                if reason := self.resolver.resolve(url).reason:
                    yield f"{self.resolver.masked(url)} was not read: {reason}"
            for opened in map(self._library.open, self.resolver.hashes(citation)):
                if isinstance(opened, WebError):
                    yield f"{self._label(citation)} was not searched: {opened}"

    def _label(self, citation: Citation) -> str:
        """A hash that names a page is known by its start. Any other is shown as it was typed."""
        is_sound = citation.label in citation.hashes and self.sources([citation])
        return citation.label[:19] if is_sound else self.resolver.masked(citation.label)

    def _limits(self, sources: list[Source]) -> Iterator[str]:
        if any(source.snapshot.truncated for source in sources):
            yield "only the start of the page was stored"
        for cause in [self._unsearched[one] for one in sources if one in self._unsearched][:1]:
            yield f"only the main text was searched: {cause}"

    @cached_property
    def _fallback(self) -> list[Source]:
        return self._library.readable(self._known if self._pages is None else self._pages)

    @cached_property
    def _everything(self) -> list[Source]:
        return self._library.readable([*(self._pages or ()), *self._known])


class _Wordings:
    """A quotation as it was typed, and as each PDF would spell it."""

    def __init__(self, quotation: Quotation) -> None:
        self._of = cache(partial(Wording, before=quotation.before, after=quotation.after))
        self.plain = self._of(quotation.text)

    def likely(self, sources: list[Source]) -> list[Source]:
        if len(sources) == 1:
            return sources
        return [source for source in sources if self.plain.may_be_among(source.main_words)]

    def in_main_texts(self, sources: list[Source]) -> Iterator[_Found]:
        for source in self.likely(sources):
            hit = self.plain.find_in(source.main)
            if not hit and (spelt := source.respelled(self.plain.text)) != self.plain.text:
                hit = self._of(spelt).find_in(source.main)
            if hit:
                yield _Found(source, hit)


def _unchecked(quotation: Quotation, *, is_cited: bool) -> Iterator[str]:
    """Say what a pass leaves open."""
    if quotation.attribution:
        yield f"“{one_line(quotation.attribution, 200)}” was taken as attribution, and not checked"
    if quotation.unfollowed:
        yield f"{quotation.unfollowed} leads to no page, so {NOT_FOLLOWED}"
    elif not is_cited:
        yield f"no page is cited for it, so {NOT_FOLLOWED}"


def _best(candidates: Iterator[_Found]) -> _Found | None:
    others = []
    for found in candidates:
        if not (found.hit.fault or found.hit.edits):
            return found
        others.append(found)
    return min(others, key=lambda found: bool(found.hit.fault), default=None)


def _nearest(quotation: str, texts: Sequence[Searchable]) -> Occurrence | None:
    """Return where most runs of a folded quotation lie together, if a fair share of them do."""
    size = min(_RUN, max(3, len(quotation) // 4))
    step = max(size // 2, len(quotation) // _MAX_RUNS)
    runs = [quotation[at : at + size] for at in range(0, len(quotation) - size + 1, step)]
    if len(texts) > 2:  # one changed word leaves most of a quotation whole
        third = len(quotation) // 3
        thirds = [quotation[at : at + third] for at in (1, third, 2 * third - 1)]
        texts = [*islice((one for one in texts if any(part in one.text for part in thirds)), 10)]
    best, most = None, len(runs) // 5
    for text in texts:
        votes, start, end = _densest(runs, text.text, len(quotation))
        if votes > most:
            best, most = Occurrence(text, start, end + size), votes
    return best


def _densest(runs: list[str], text: str, length: int) -> tuple[int, int, int]:
    places = []
    for number, run in enumerate(runs):
        at = -1
        for _ in range(_MAX_PLACES):
            if (at := text.find(run, at + 1)) < 0:
                break
            places.append((at, number))
    places.sort()
    best, last = (0, 0, 0), 0
    for first, (start, _) in enumerate(places):
        while last < len(places) and places[last][0] < start + 1.5 * length:
            last += 1
        if (votes := len({number for _, number in places[first:last]})) > best[0]:
            best = votes, start, places[last - 1][0]
    return best


def _row(
    quotation: Quotation,
    status: str,
    source: Source | None,
    hit: Occurrence | None,
    remarks: list[str],
) -> CheckedQuotation:
    parts = [message_line(quotation.place)]
    if source and hit:
        parts.append(_place_in(source, hit))
    where = " · ".join(filter(None, [*parts, *map(one_line, remarks)]))
    passage = hit.text.as_printed(*hit.text.sentences(hit.start, hit.end)) if hit else None
    digest = source.snapshot.hash if source else None
    row = QuotationRow(quotation.text, status, digest, where, passage)
    if not hit:
        return CheckedQuotation(row, source, "", None)
    return CheckedQuotation(row, source, hit.text.stored, hit.text.origin(hit.start, hit.end))


def _place_in(source: Source, hit: Occurrence) -> str:
    if hit.text.stored is not source.page.text:
        return OUTSIDE_MAIN_TEXT
    start, _ = hit.text.origin(hit.start, hit.end)
    if source.page.format == "data":
        line = source.page.text.count("\n", 0, start) + 1
        return f"line {line:,} of the file"
    page = source.page_at(start)
    return f"page {page} of the PDF" if page else ""
