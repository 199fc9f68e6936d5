"""A paragraph's sentences, and which of its citations is the source of a quotation."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import partial

from webmagic.citations.manuscripts.marks import Quoted, quoted_spans
from webmagic.citations.manuscripts.paragraph import CITATION, Citation, Citations, Paragraph
from webmagic.text import one_line
from webmagic.text.sentences import SENTENCE_END
from webmagic.works.names import PARTICLES

_C = CITATION.pattern
_NO_QUOTATION = r"[^()\[\]\"“”]*"
_CITED = rf"(?:[(\[](?={_NO_QUOTATION}{_C}){_NO_QUOTATION}[)\]]|{_C})"
# Citations that stand together, as in (a; b, p. 4), are alternatives.
GROUP = re.compile(rf"{_CITED}(?:(?:[\s,;&]|and\b|pp?\.|\d)*{_CITED})*")
_AFTER_A_STOP = re.compile(r"(?<=[.!?]\s)|(?<=[.!?][\"”’]\s)")
# Some words keep their small letter at the start of a sentence: van Dam, al-Amin, mRNA and p53.
_PARTICLE = "|".join(map(re.escape, sorted(PARTICLES)))
_GOES_ON = re.compile(rf", [a-z]| (?!(?:(?:{_PARTICLE})\s)+[A-Z]|[a-z]+[-'’]?[A-Z\d])[a-z]")
# Unlike "(Source: …, p. 4.)", which only cites.
_OWN_SENTENCE = re.compile(r"(?s)(?=.*\b(?!(?:and|et|al|pp|see)\b)[a-z]{2}).*\.[)\]]")
YEAR = r"(?:1[5-9]|20)\d\d[a-z]?\b"
_AUTHOR_AND_YEAR = re.compile(  # Lee (2020), or (Lee, 2020), but not (N = 2000)
    rf"(?:\b[A-Z][\w'’-]*+(?: et al\.)? \(|\((?=[^()\d]*[A-Z])[^()\d=]*+){YEAR}[^()]*+\)"
)
_CLAUSE_BREAK = re.compile(r"[,;，；—]|\b(?:and|but|while|whereas|although|though|unlike)\b")
_ASIDE = re.compile(
    r"(?:[(\[](?:but|cf|compare|contra|see also)|\bunlike)\b[^,;)\]]*[)\]]?\Z", re.I
)
_ENDS_SENTENCE = re.compile(r"\s*(?:[.!?。|]|\Z)")
_WORD = re.compile(r"\w")
_CLAUSE, _FAR = 100, 2_000  # characters
_NEAR = 20  # groups on either side of a quotation, which bounds the work in a huge paragraph

Group = re.Match[str]


class CitedParagraph:
    """One paragraph, with its quotations and its groups of citations located."""

    def __init__(self, paragraph: Paragraph, citations: Citations) -> None:
        self.paragraph, text = paragraph, paragraph.text
        self.spans = [] if paragraph.kind in ("quote", "entry") else quoted_spans(text)
        quoted = [one for one in self.spans if not one.lacks]
        self._text, self._citations = text, citations
        self._closings = [one.end for one in quoted]
        # Only a quotation's last character can end the writer's sentence.
        characters = list(text)
        for start, end, _ in quoted:
            characters[start : end - 1] = "x" * (end - 1 - start)
        self._outer = outer = "".join(characters)
        self._groups = list(GROUP.finditer(outer))
        self._words = GROUP.sub(_blanked, outer)
        ends = (found.end() for found in SENTENCE_END.finditer(self._words.replace("»", "”")))
        is_one_statement = paragraph.kind in ("quote", "row", "entry")
        self._starts = [
            0,
            *map(self._past_citations, () if is_one_statement else ends),
            len(text) + 1,
        ]

    def sentence(self, at: int) -> tuple[int, int]:
        after = bisect_right(self._starts, at)
        return self._starts[after - 1], self._starts[after]

    def introduces(self) -> list[Citation]:
        """Return what is cited for the quotations that follow, if it ends with a colon or comma."""
        end = len(self._text)
        return self.sources(Quoted(end, end)) if self._words.rstrip()[-1:] in (*":,：",) else []

    def sources(self, quoted: Quoted) -> list[Citation]:
        passed = bisect_left(self._groups, quoted.start, key=re.Match.start)
        earlier = self._groups[max(0, passed - _NEAR) : passed]
        later = self._groups[passed : passed + _NEAR]
        start, end = self.sentence(quoted.start)
        own = [one for one in [*earlier, *later] if start <= one.start() < end]
        if own := [one for one in own if not self._is_aside(one, start)] or own:
            return self._cited(self._nearest(own, quoted)[0])
        if inside := self._cited(self._text[quoted.start : quoted.end], as_words=False):
            return inside
        # One in the middle of a later sentence, as in "The blog (…) agrees", is that sentence's.
        if later and (not earlier or self._closes_a_sentence(later[0])):
            return self._cited(later[0][0])
        return self._cited(earlier[-1][0]) if earlier else []

    def author_and_year(self, at: int) -> str:
        """Return one such as (Lee, 2020) in this sentence, unless a citation comes after it."""
        start, end = self.sentence(at)
        if passed := bisect_left(self._groups, end, key=re.Match.start):
            start = max(start, self._groups[passed - 1].end())
        if self._words.startswith("(", end):  # it may stand just after the full stop
            end = self._words.find(")", end, end + _CLAUSE) + 1 or end
        found = _AUTHOR_AND_YEAR.search(self._words, max(start, at - _FAR), min(end, at + _FAR))
        return one_line(found[0]) if found else ""

    def _nearest(self, groups: list[Group], quoted: Quoted) -> Group:
        """A hash outranks an address, but not from another clause if that closes the quotation."""
        distance = partial(self._distance, quoted=quoted)
        nearest = min(groups, key=distance)
        hashes = (one for one in groups if self._has_hash(one) and self._is_free(one, quoted))
        rival = min(hashes, key=distance, default=nearest)
        return nearest if distance(nearest)[0] < 0 < distance(rival)[0] else rival

    def _cited(self, text: str, *, as_words: bool = True) -> list[Citation]:
        """Within a quotation, an address that is spelt out is one of the source's words."""
        cited = [one for one in self._citations.in_text(text) if as_words or not one.is_spelt_out]
        return [one for one in cited if one.hashes] or cited

    def _is_aside(self, group: Group, start: int) -> bool:
        """Say whether it is cited only for contrast, in the sentence that begins at `start`."""
        return bool(_ASIDE.search(self._outer, max(start, group.start() - _CLAUSE), group.end()))

    def _has_hash(self, group: Group) -> bool:
        return any(one.hashes for one in self._citations.in_text(group[0]))

    def _between(self, group: Group, quoted: Quoted) -> tuple[int, int]:
        is_after = group.start() >= quoted.start
        return (quoted.end, group.start()) if is_after else (group.end(), quoted.start)

    def _follows(self, group: Group) -> int | None:
        """Return the end of the quotation that a group stands just after."""
        if passed := bisect_right(self._closings, group.start()):
            closing = self._closings[passed - 1]
            return None if _WORD.search(self._words, closing, group.start() + 1) else closing
        return None

    def _is_free(self, group: Group, quoted: Quoted) -> bool:
        """Say whether no other quotation has a better claim to a group."""
        start, end = self._between(group, quoted)
        has_none_between = bisect_right(self._closings, start) == bisect_left(self._closings, end)
        return start >= end or (has_none_between and self._follows(group) in (None, quoted.end))

    def _distance(self, group: Group, quoted: Quoted) -> tuple[int, bool, int]:
        """The fewest clauses away wins, and of two the one that introduces the quotation."""
        start, end = self._between(group, quoted)
        if (follows := self._follows(group)) == quoted.end:
            return -1, True, end - start
        is_after = start == quoted.end
        breaks = len(_CLAUSE_BREAK.findall(self._words, start, end))
        return breaks + (follows is not None and not is_after), is_after, end - start

    def _closes_a_sentence(self, group: Group) -> bool:
        end = self.sentence(group.start())[1]
        return bool(_ENDS_SENTENCE.match(self._words, group.end(), end))

    def _past_citations(self, end: int) -> int:
        """Chinese has no space after its full stop, so the match stops short of what follows."""
        while self._words[end : end + 1] in (" ", "”", "」"):
            end += 1
        return end


def _blanked(group: Group) -> str:
    """As blanks, the citations just after a full stop fall within the sentence that it ends.

    A letter stands for those that begin the next one, as in "(…) agrees" and "(See … too.)".
    """
    text, (start, end) = group.string, group.span()
    stop = group[0][-2:] if _OWN_SENTENCE.fullmatch(group[0]) else ""
    if _AFTER_A_STOP.match(text, start) and (stop or _GOES_ON.match(text, end)):
        return "X".ljust(end - start - len(stop)) + stop.replace("]", ")")
    return " " * (end - start)
