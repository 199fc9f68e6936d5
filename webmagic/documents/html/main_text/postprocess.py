"""Make the classifier's block-by-block choice read as a whole text, with no silent holes."""

from __future__ import annotations

import re
from collections import Counter
from itertools import compress, count, pairwise
from operator import ne

from webmagic.documents.html.dom.boilerplate import blocks_apart
from webmagic.documents.html.dom.document import SegmentedPage

_BRIEF = 1_200  # characters: a page this short has little to leave out
_NEXT_TO_NOTHING = 100  # characters: the classifier has failed on a page unlike those it knows
_PROSE = 200  # characters: a block this long is a paragraph
_SENTENCE = 80  # characters
_WIDEST_HOLE = 12  # blocks
_LIST_QUORUM = 0.3  # the share of a list that brings in the rest
_BARE = re.compile(r"(?: ?(?:p|li|ul|ol|dl|dt|dd|blockquote|h[2-6]))+")  # with no class or id
_NO_DIGITS = str.maketrans("", "", "0123456789")  # "post-17" is of a kind with "post-18"


def postprocess(
    doc: SegmentedPage, keep: list[bool], odds: list[float], parents: list[int]
) -> list[int]:
    """Return the blocks to keep, given each one's first verdict, log-odds and innermost box."""
    is_brief = len(odds) < 60 and sum(map(len, doc.texts)) < _BRIEF
    if is_brief or sum(map(len, compress(doc.texts, keep))) < _NEXT_TO_NOTHING:
        _keep_all_but_boilerplate(doc, keep)
    _keep_prose(doc, odds, parents, keep)
    _finish_runs(doc, odds, parents, keep)
    _keep_kin(doc, keep)
    for before, after in pairwise(compress(count(), keep.copy())):
        if 1 < after - before <= _WIDEST_HOLE:
            _fill_hole(doc, parents, keep, before, after)
    _keep_ending(doc, parents, keep)
    _take_lists_whole(doc, keep)
    _keep_headings(doc, odds, keep)
    return list(compress(count(), keep))


def _extent(keep: list[bool]) -> tuple[int, int]:
    """Return the first and the last block that is kept."""
    return keep.index(True), len(keep) - 1 - keep[::-1].index(True)


def _heading_level(doc: SegmentedPage, index: int) -> int:
    containers = doc.blocks[index][3]
    return int(containers[-1][0][1]) if containers and containers[-1][0][0] == "h" else 0


def _keep_all_but_boilerplate(doc: SegmentedPage, keep: list[bool]) -> None:
    for index, is_apart in enumerate(blocks_apart(doc)):
        in_sentence = doc.own_labels[index].split()[:1] == ["p"]
        if not is_apart and (in_sentence or not doc.is_links(index)):
            keep[index] = True


def _changes(keep: list[bool]) -> list[int]:
    """Return each block whose fate differs from that of the next."""
    return list(compress(count(), map(ne, keep, keep[1:])))


def _list_of(doc: SegmentedPage, index: int) -> int | None:
    containers = doc.blocks[index][3] if 0 <= index < len(doc.blocks) else ()
    return containers[0][3] if containers and containers[0][0] == "li" else None


def _take_lists_whole(doc: SegmentedPage, keep: list[bool]) -> None:
    """A list with items missing misleads, so its items vote. Lists of posts or cards do not."""
    end = 0
    for index in _changes(keep):
        if index < end or (which := _list_of(doc, index)) is None:
            continue
        start = end = index
        while _list_of(doc, start - 1) == which:
            start -= 1
        while _list_of(doc, end) == which:
            end += 1
        if end - start <= 1.5 * len({block[3] for block in doc.blocks[start:end]}):
            sizes = list(map(len, doc.texts[start:end]))
            is_kept = sum(compress(sizes, keep[start:end])) > _LIST_QUORUM * sum(sizes)
            keep[start:end] = [is_kept] * (end - start)


def _keep_prose(
    doc: SegmentedPage, odds: list[float], parents: list[int], keep: list[bool]
) -> None:
    """Keep a doubtful paragraph inside the text, since to lose it is the worse error."""
    first, last = _extent(keep)
    prose = [index for index in range(first, last + 1) if len(doc.texts[index]) > _PROSE]
    homes = {parents[index] for index in prose if keep[index]}
    for index in prose:
        if not keep[index] and not doc.is_links(index):
            keep[index] = odds[index] > (-3 if parents[index] in homes else -1)


def _finish_runs(
    doc: SegmentedPage, odds: list[float], parents: list[int], keep: list[bool]
) -> None:
    """A run of like paragraphs keeps its first and last, and the part behind "Read more"."""
    labels = doc.own_labels
    for change in _changes(keep):
        kept, step = (change, 1) if keep[change] else (change + 1, -1)
        label, index = labels[kept], kept + step
        while 0 <= index < len(keep) and not keep[index] and abs(index - kept) <= 3:
            if (
                labels[index] == label
                and odds[index] > -2
                and len(doc.texts[index].strip()) - doc.linked[index] > _SENTENCE
                and (parents[index] == parents[kept] or not _BARE.fullmatch(label or "p"))
            ):
                keep[index], kept = True, index
            index += step


def _keep_kin(doc: SegmentedPage, keep: list[bool]) -> None:
    """Posts, references and cards share their class, and if most of them are text then all are."""
    kinds = "\0".join(doc.own_labels).translate(_NO_DIGITS).split("\0")
    totals = Counter(kinds)
    shares = {
        kind: kept / totals[kind]
        for kind, kept in Counter(compress(kinds, keep)).items()
        if 1 < kept < totals[kind] and not _BARE.fullmatch(kind or "p")
    }
    for index in compress(count(), map(shares.__contains__, kinds)):
        if not keep[index] and not _heading_level(doc, index):  # a heading follows its section
            is_numbered = any(number for _, number, _, _ in doc.blocks[index][3])
            needed = _LIST_QUORUM if is_numbered else 0.6
            keep[index] = shares[kinds[index]] >= needed and any(map(str.isalnum, doc.texts[index]))


def _fill_hole(
    doc: SegmentedPage, parents: list[int], keep: list[bool], before: int, after: int
) -> None:
    """Between two kept blocks, keep code, tables, formulas, and text marked up like their own."""
    labels, boxes = doc.own_labels, (parents[before], parents[after])
    for index in range(before + 1, after):
        if index in doc.wholes or index in doc.formulas:
            keep[index] = True
        elif not doc.is_links(index):
            label, parent = labels[index], parents[index]
            is_alike = boxes == (parent, parent) and label in (labels[before], labels[after])
            in_plain_box = parent in boxes or _BARE.fullmatch(doc.labels[parent])
            is_plain = _BARE.fullmatch(label) or (not label and _list_of(doc, index) is not None)
            keep[index] = bool(is_alike or (in_plain_box and is_plain))


def _keep_ending(doc: SegmentedPage, parents: list[int], keep: list[bool]) -> None:
    """A text may end in code, a table or a formula, where the classifier expects it to be over."""
    _, last = _extent(keep)
    for index in range(last + 1, min(last + 4, len(keep))):
        shares_box = doc.starts[parents[index]] <= last
        if shares_box and (index in doc.wholes or index in doc.formulas):
            keep[last : index + 1] = [True] * (index + 1 - last)


def _keep_headings(doc: SegmentedPage, odds: list[float], keep: list[bool]) -> None:
    """A section keeps its heading. Above the text's start, a lesser heading is often a teaser."""
    first = keep.index(True) if any(keep) else 0
    for index in _changes(keep):
        if keep[index]:
            continue
        if index > first and doc.is_links(index) and not _heading_level(doc, index):
            index -= 1  # such as "Edit", between a heading and its text
        while index >= 0 and not keep[index] and (level := _heading_level(doc, index)):
            is_part = _heading_level(doc, index + 1) > level
            if level > 1 and index < first and odds[index] < -1 and not is_part:
                break
            keep[index] = True
            index -= 1
