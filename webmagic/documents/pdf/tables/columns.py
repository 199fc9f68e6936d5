"""A table's cells, and its columns, which are found from the white space between them."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from webmagic.documents.pdf.content.geometry import Line, Rule, Word
from webmagic.documents.pdf.content.lines import line_of, rows_of

_GAPS_SAMPLED = 600  # so that a huge table does not compare each cell with every other
_FILLER = re.compile(r"[.…·_=-]{4,}|[.…·]")  # dots that lead the eye, and typed rules
_LEADER = re.compile(r"[.…]{4,}$")
_PREFIX = re.compile(r"[$€£¥•▪■●◦\ufffd<>≤≥±]")
_FIGURES = re.compile(
    r"[^\w]*\d[\d\W]*(?:[a-zA-Z]{1,2}|\x0e.*)?|[-–—.…*†‡#x]{1,3}|n\.?/?a\.?", re.I
)
_BARE_NUMBER = re.compile(r"[-−]?[\d.,]+")
_PERIOD = re.compile(r"\(?(?:1[89]|20)\d\d(?:[-–/]\d{2,4})?\W*[⁰¹²³⁴-⁹]*|\(\d{1,2}\)")


@dataclass(eq=False)
class Cell:
    """A cell of a table that is being built, which grows as lines are found to belong to it."""

    first: int  # column
    last: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


Row = list[Cell]


def is_figure(text: str) -> bool:
    """Is it a number, or a sign that stands in for one?"""
    return bool(_FIGURES.fullmatch(text))


def is_measurement(text: str) -> bool:
    """Is it a number other than a year or a column's own number, which headers have too?"""
    return is_figure(text) and any(map(str.isdigit, text)) and not _PERIOD.fullmatch(text)


def is_datum(text: str) -> bool:
    """A column's name may be "$10,000" or "15–24", but is seldom a bare number."""
    return is_measurement(text) and bool(_BARE_NUMBER.fullmatch(text))


class Column(NamedTuple):
    left: float
    right: float


def phrase_rows(words: list[Word], vertical: list[Rule]) -> list[list[Line]]:
    """Return each line's phrases: the runs of words that no wide space or rule divides."""
    rows = []
    for row in rows_of(words):
        walls = [rule.at for rule in vertical if rule.start < row[0].baseline - 2 < rule.end]
        if not (row := _without_fillers(row)):
            continue
        phrases = [[row[0]]]
        for before, word in pairwise(row):
            if _are_apart(before, word, walls):
                phrases.append([word])
            else:
                phrases[-1].append(word)
        rows.append([line_of(phrase) for phrase in phrases])
    return rows


def _without_fillers(row: list[Word]) -> list[Word]:
    kept = []
    for at, word in enumerate(row):
        if word.text[-1] not in ".…·_=-":
            kept.append(word)
        elif _FILLER.fullmatch(word.text):
            near = [w for w in row[max(0, at - 1) : at + 2] if w.text == word.text]
            is_leader = len(near) > 1 and near[-1].left - near[0].right < 2 * word.size
            if len(word.text) == 1 and not is_leader:
                kept.append(word)
        elif found := _LEADER.search(word.text):
            right = min(word.right, word.left + 0.5 * word.size * found.start())
            kept.append(replace(word, text=word.text[: found.start()], right=right))
        else:
            kept.append(word)
    return kept


def _are_apart(before: Word, word: Word, walls: list[float]) -> bool:
    gap = (word.left - before.right) / (word.size if word.size > before.size else before.size)
    if walls and gap > 0.1 and any(before.right - 1 < x < word.left + 1 for x in walls):
        return True
    if gap < 0.4 or (_PREFIX.fullmatch(before.text) and gap < 6):
        return False
    are_numbers = all(is_figure(w.text) and w.text not in "-–—" for w in (before, word))
    return gap > 0.75 or are_numbers


def columns_of(rows: list[list[Line]]) -> list[Column]:
    """A column is where phrases stand above each other, leaving out those that span a gap."""
    rows = [row for row in rows if len(row) > 1]
    if not rows:
        return []
    phrases = [(p.left, p.right, number) for number, row in enumerate(rows) for p in row]
    lefts, rights, _ = np.array(phrases).T
    gaps = np.array([(a.right, b.left) for row in rows for a, b in pairwise(row)])
    gaps = gaps[:: len(gaps) // _GAPS_SAMPLED + 1]
    weight = (len(phrases) - len(rows)) / len(gaps)
    covers = (lefts[:, None] < gaps[:, 0]) & (gaps[:, 1] < rights[:, None])
    # A phrase spans if the lines with a gap beneath it are many, beside those with text there.
    middles = gaps.mean(axis=1)
    inked = np.sort(lefts).searchsorted(middles) - np.sort(rights).searchsorted(middles)
    least_inked = np.where(covers, inked, len(rows)).min(axis=1)
    spans = covers.any(axis=1) & (weight * covers.sum(axis=1) >= 0.5 * least_inked)
    plain = compress(phrases, ~spans)
    groups: list[tuple[Column, set[int]]] = []
    for left, right, number in sorted(plain):
        if groups and left < groups[-1][0].right:
            column, members = groups[-1]
            members.add(number)
            groups[-1] = Column(column.left, max(right, column.right)), members
        else:
            groups.append((Column(left, right), {number}))
    # A name that is set off from its figures makes a column of its own, in other lines than they.
    while pairs := [
        (b[0].left - a[0].right, at)
        for at, (a, b) in enumerate(pairwise(groups))
        if a[1].isdisjoint(b[1]) and min(len(a[1]), len(b[1])) <= 2
    ]:
        at = min(pairs)[1]
        (one, members), (other, more) = groups[at : at + 2]
        groups[at : at + 2] = [(Column(one.left, other.right), members | more)]
    return [column for column, _ in groups]


def span_of(phrase: Line, columns: list[Column]) -> tuple[int, int]:
    """Return the first and last column that a phrase reaches into, or else the nearest."""
    shared = [min(phrase.right, c.right) - max(phrase.left, c.left) for c in columns]
    reached = [at for at, width in enumerate(shared) if width > 0] or [shared.index(max(shared))]
    return reached[0], reached[-1]


def divided(phrase: Line, columns: list[Column]) -> list[Line]:
    """Part two cells that nearly touch: between columns, at a space that is not an ordinary one."""
    if len(phrase.words) == 1:
        return [phrase]
    first, last = span_of(phrase, columns)
    gutters = [(a.right, b.left) for a, b in pairwise(columns[first : last + 1])]
    if not gutters:
        return [phrase]
    parts = [[phrase.words[0]]]
    for before, word in pairwise(phrase.words):
        gap = word.left - before.right
        is_wide = gap > 0.4 * word.size and gap > 1.1 * (word.right - word.left) / len(word.text)
        is_odd = is_wide or (word.index != before.index + 1 and gap > 0.15 * word.size)
        if is_odd and any(
            before.right < end + 2 and word.left > start - 2 for start, end in gutters
        ):
            parts.append([word])
        else:
            parts[-1].append(word)
    return [line_of(part) for part in parts]
