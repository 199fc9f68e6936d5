"""Find where a table with no frame starts and ends."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from webmagic.documents.pdf.content.geometry import Box, Line, Rule, overlap
from webmagic.documents.pdf.prose.structure import CAPTION, is_table_caption
from webmagic.documents.pdf.tables.columns import Column, columns_of, is_figure, span_of

Rows = list[list[Line]]  # each line's phrases

_SAME_END = 6  # points by which the ends of one table's rules may differ
_TALLEST_CAPTION = 70  # points
_MOST_LONE_LINES = 5  # in a row, such as group names and the lines of a long label


def within(rows: Rows, box: Box) -> Rows:
    near = (row for row in rows if row[0].top < box.bottom + 10 and row[0].bottom > box.top - 10)
    return [inside for row in near if (inside := [p for p in row if box.holds(p)])]


def between_rules(rows: Rows, horizontal: list[Rule]) -> Iterator[Box]:
    """Yield each place where a header stands between two equal rules, and rows above a third."""
    long = [rule for rule in horizontal if rule.end - rule.start > 80]
    for at, top in enumerate(long):
        equal = (rule for rule in long[at + 1 :] if _are_equal(rule, top))
        if not (middle := next(equal, None)):
            continue
        if not (bottom := next(equal, None)):  # a table that goes on overleaf has no last rule
            above = within(rows, Box(top.start, top.at - 40, top.end, top.at))
            if not any(CAPTION.match(row[0].text) for row in above):
                continue
            bottom = middle._replace(at=middle.at + 60)
        head = within(rows, Box(top.start, top.at, top.end, middle.at))
        body = within(rows, Box(top.start, middle.at, top.end, bottom.at))
        if not (0 < len(head) <= 6 and max(map(len, head)) > 1 and body):
            continue
        columns = columns_of(head + body)
        is_tabular = sum(len(row) > 1 for row in body) > len(body) / 3
        is_captioned = any(CAPTION.match(row[0].text) for row in head + body)
        if is_tabular and not is_captioned and not all(_is_prose(c, body) for c in columns):
            yield Box(top.start, top.at, top.end, bottom.at)


def under_captions(rows: Rows, horizontal: list[Rule]) -> Iterator[Box]:
    """Yield each table that has a caption, a rule below that, and an equal rule at its end."""
    for caption in (phrase for row in rows for phrase in row if is_table_caption(phrase.text)):
        below = [r for r in horizontal if r.at > caption.baseline and r.start < caption.left + 20]
        below = [rule for rule in below if rule.end > caption.left + 80]
        if not below or below[0].at - caption.baseline > _TALLEST_CAPTION:
            continue
        top, *others = (rule for rule in below if _are_equal(rule, below[0]))
        title = within(rows, Box(top.start, caption.bottom, top.end, top.at))
        if any(len(row) > 1 for row in title):
            continue  # the rule is within the table
        box = None
        columns: list[Column] = []
        for upper, lower in pairwise([top, *others]):
            band = within(rows, Box(top.start, upper.at, top.end, lower.at))
            own = columns_of(band)
            is_prose = len(band) > 2 and all(_is_prose(column, band) for column in own)
            is_note = band[1:] and columns and _is_outside(band[0], columns) and len(band[1]) < 2
            if is_prose or is_note or any(CAPTION.match(row[0].text) for row in band):
                break
            if own[1:]:
                box, columns = Box(top.start, top.at, top.end, lower.at), own
        if box:
            yield box


def _are_equal(one: Rule, other: Rule) -> bool:
    return abs(one.start - other.start) < _SAME_END and abs(one.end - other.end) < _SAME_END


def runs_of_figures(rows: Rows) -> Iterator[Box]:
    """Yield each run of three lines or more whose figures stand above each other."""
    runs: list[list[tuple[list[Line], list[Line]]]] = []
    for row in rows:
        figures = [phrase for phrase in row if is_figure(phrase.text)]
        if len(figures) < 2 or len(row) < 3 - (len(figures) == len(row)):
            continue
        above = runs[-1][-1][1] if runs else []
        is_near = above and figures[0].baseline - above[0].baseline < 4 * figures[0].size
        if is_near and sum(any(overlap(f, a) > 0 for a in above) for f in figures) > 1:
            runs[-1].append((row, figures))
        else:
            runs.append([(row, figures)])
    for run in runs:
        if len(run) > 2:
            yield Box.around(phrase for row, _ in run for phrase in row)


def without_prose(rows: Rows, box: Box) -> Box | None:
    """Leave out a column of running text that stands beside the table."""
    seed = within(rows, box)
    columns = columns_of(seed)
    for side in (0, -1):
        while columns and _is_prose(columns[side], seed):
            del columns[side]
    if len(columns) < 2:
        return None
    return box._replace(left=columns[0].left - 1, right=columns[-1].right + 1)


def _is_prose(column: Column, rows: Rows) -> bool:
    lines = [
        p for row in rows for p in row if column.left <= (p.left + p.right) / 2 <= column.right
    ]
    width = column.right - column.left
    full = sum(len(p.words) > 4 and p.right - p.left > 0.8 * width for p in lines)
    return full > 0.5 * len(lines) and sum(p.text[0].islower() for p in lines) > 0.3 * len(lines)


def grown(rows: Rows, box: Box, horizontal: list[Rule], is_ruled: bool) -> Box | None:
    """Extend some of a table's rows to all of them, with its header."""
    seed = within(rows, box)
    while seed and len(seed[0]) < 2:
        del seed[0]
    while seed and len(seed[-1]) < 2 and not (is_ruled and seed[-1][0].left > box.left + 20):
        del seed[-1]
    if len(columns := columns_of(seed)) < 2:
        return None
    width = columns[-1].right - columns[0].left
    rules = [r for r in horizontal if min(r.end, box.right) - max(r.start, box.left) > 0.85 * width]
    reach = 2 * seed[0][0].size
    if near := [r for r in rules if box.top - 3 * reach < r.at < box.bottom + 3 * reach]:
        rule = min(near, key=lambda rule: rule.end - rule.start)
        box = box._replace(left=min(box.left, rule.start), right=max(box.right, rule.end))
    strip = [inside for row in rows if (inside := [p for p in row if overlap(p, box) > 0])]
    top, bottom = seed[0][0], seed[-1][0]
    step = median([b[0].baseline - a[0].baseline for a, b in pairwise(seed)] or [top.size])
    limit = max(2.9 * top.size, 1.7 * step)
    above = [row for row in reversed(strip) if row[0].baseline < top.baseline - top.size / 3]
    below = [row for row in strip if row[0].baseline > bottom.baseline + top.size / 3]
    for rest, edge in (above, top), (below, bottom):
        seed += _further_rows(rest, edge, columns, [rule.at for rule in rules], limit)
    return Box.around(phrase for row in seed for phrase in row)


def _further_rows(
    rows: Rows, edge: Line, columns: list[Column], rules: list[float], limit: float
) -> Rows:
    """Walk away from the table. A lone phrase is kept only if more of the table follows."""
    kept: Rows = []
    lone: Rows = []
    last, closed = edge, False
    for row in rows:
        line = row[0]
        upwards = line.baseline < last.baseline
        low, high = sorted((line.baseline, last.baseline))
        crossed = [at for at in rules if low < at < high]
        if lone and not closed and any(abs(at - last.baseline) < 2 * last.size for at in crossed):
            kept, lone = kept + lone, []
        if high - low > limit or len(lone) > _MOST_LONE_LINES or _is_outside(row, columns):
            break
        closed = closed or bool(crossed)
        if len(row) > 1 and len({span_of(phrase, columns) for phrase in row}) > 1:
            kept, lone, closed = [*kept, *lone, row], [], False
        elif not (lone or closed) and _is_attached(line, high - low, upwards, columns):
            kept.append(row)
        else:
            lone.append(row)
        last = line
    return kept


def _is_outside(row: list[Line], columns: list[Column]) -> bool:
    """Is it a caption, a note or running text, any of which starts at the left and runs across?"""
    if CAPTION.match(row[0].text):
        return True
    text = row[1] if len(row) == 2 and len(row[0].text) < 10 else row[0]
    runs_across = text.left < columns[0].right and text.right > columns[1].left + text.size
    sticks_out = columns[0].left - row[0].left > 8 * text.size and len(row[0].words) > 5
    return sticks_out or (runs_across and (text is row[-1] or len(text.words) > 8))


def _is_attached(line: Line, step: float, upwards: bool, columns: list[Column]) -> bool:
    """Is it the top line of a column's name, or the last line of a cell?"""
    if step > 1.7 * line.size:
        return False
    if line.left > columns[0].right:
        return len(line.words) < 7
    return not upwards and line.text[0].islower()
