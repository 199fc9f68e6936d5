"""From a file's rows to each screener's votes, with every row matched to its work."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

import pandas as pd
from msgspec.structs import astuple

from webmagic.errors import Code, WebError
from webmagic.frames.validate import texts
from webmagic.request.operations.decisions import Ballots, Vote
from webmagic.review.decisions.screened_rows import Mark, ScreenedRow
from webmagic.review.decisions.values import choices, decision_in
from webmagic.review.duplicates.grouping import WorkIdentity, identities, work_numbers
from webmagic.text import count, first_few, one_line
from webmagic.works.descriptions import DESCRIBING
from webmagic.works.work import Work


def ballots_in(
    rows: list[ScreenedRow],
    name: str,
    works: pd.DataFrame,
    known: Container[str],
    stage: str,
    decision: str = "",
) -> Ballots:
    """`known` has the ids of `works`. The result is in an order that tells nothing of the file."""
    rows = [row._replace(marks=[Mark("", "", decision)]) if decision else row for row in rows]
    rows = [row for row in rows if row.marks]
    ids = [[one for one in row.ids if one in known] for row in rows]
    described = _by_description(
        [x for x, own in zip(rows, ids, strict=True) if not own], name, works
    )
    ballots: dict[str, set[Vote]] = {}
    for row, own in zip(rows, ids, strict=True):
        reasons = tuple(sorted(set(map(one_line, row.reasons)) - {""}))
        for work_id in own or [next(described)]:
            for mark in row.marks:
                at: Any = mark.stage or stage
                value: Any = checked(mark.decision, at, f"In {name}, {row.place}")
                ballots.setdefault(mark.screener, set()).add(Vote(work_id, at, value, reasons))
    return sorted(map(sorted, ballots.values()))


def checked(typed: str, stage: str, where: str) -> str:
    if (decision := decision_in(typed)) not in (*choices(stage), "conflict"):
        cause = f"{where} has {one_line(typed, 60)!r}, which is no decision at the {stage} stage."
        raise WebError(Code.INVALID_INPUT, cause, f"Use one of: {', '.join(choices(stage))}.")
    return decision


def _by_description(rows: list[ScreenedRow], name: str, works: pd.DataFrame) -> Iterator[str]:
    """Yield the id of each row's work: the one that `dedupe` would merge it with, or its copy."""
    records = [row.read_record() for row in rows]
    ours, theirs = identities(works), identities(_table_of(records))
    numbers = work_numbers([*ours, *theirs])
    by_number: dict[int, list[int]] = {}
    by_title: dict[str, list[int]] = {}
    for at, work in enumerate(ours):
        by_number.setdefault(numbers[at], []).append(at)
        by_title.setdefault(_folded(work.record.title), []).append(at)
    found, unmatched = [], []
    for row, record, one, number in zip(rows, records, theirs, numbers[len(ours) :], strict=True):
        fitting = by_number.get(number, [])
        if len(fitting) != 1 and record.title:
            namesakes = fitting or by_title.get(_folded(record.title), [])
            fitting = [at for at in namesakes if _is_copy(one, ours[at])]
            fitting = [at for at in fitting if ours[at].record == one.record] or fitting
        found += fitting
        if len(fitting) != 1:
            label = one_line(record.title or record.url or " ".join(row.ids), 60)
            unmatched.append(f"{row.place} ({label!r}{', which fits several' * bool(fitting)})")
    if unmatched:
        cause = (
            f"No one work fits {count(len(unmatched), 'row')} of {name}: {first_few(unmatched)}."
        )
        fix = "Pass the table that it was made from, or give each such row its work_id."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    ids = texts(works, "work_id")
    yield from (ids[at].strip() for at in found)


def _table_of(records: list[Work]) -> pd.DataFrame:
    cells = {x: [getattr(one, x) for one in records] for x in (*DESCRIBING, "url", "doi", "pmid")}
    return pd.DataFrame(cells | {"author": [one.author_line for one in records]})


def _is_copy(row: WorkIdentity, work: WorkIdentity) -> bool:
    """Say whether they agree in all that both give. `dedupe` wants more than a title."""
    pairs = zip(astuple(row.record), astuple(work.record), strict=True)
    agree = all(_folded(one) == _folded(other) for one, other in pairs if one and other)
    return agree and not row.contradicts(work)


def _folded(cell: object) -> str:
    return "".join(filter(str.isalnum, str(cell).casefold()))
