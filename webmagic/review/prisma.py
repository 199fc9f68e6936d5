"""The counts of a PRISMA 2020 flow diagram, from a table's decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.provenance import origins
from webmagic.frames.validate import texts
from webmagic.review.decisions.values import SETTLING, STAGES, decision_in
from webmagic.review.duplicates.dedupe import as_works
from webmagic.review.duplicates.grouping import identities, work_numbers
from webmagic.review.duplicates.work_ids import given_ids
from webmagic.review.identified import listings
from webmagic.text import count, first_few, one_line

DATABASES, OTHER_METHODS = "databases", "other methods"
PREVIOUS, INCLUDED, TOTAL = "previous", "included", "total"


class Count(NamedTuple):
    arm: str
    box: str
    detail: str  # a source or a reason, or "" for the whole box
    n: int


class _Report(NamedTuple):
    row: int
    ids: list[str]
    fate: str  # automation, screened out, not retrieved, exclude or include; "" if undecided
    reason: str
    study: str


def prisma_counts(
    session: Session, works: pd.DataFrame, previous: pd.DataFrame | None, *, titles: bool
) -> list[Count]:
    works = as_works(works, "flow", titles=titles)
    before = works.iloc[:0] if previous is None else as_works(previous, "previous", titles=titles)
    earlier, reports = _reports(before), _reports(works)
    _require_decided(before, earlier, "previous")
    if earlier:
        _give_earlier_ids(works, reports, before, earlier, titles)
    fresh = _not_in_previous(reports, earlier)
    _require_whole(before, works, fresh)
    _require_decided(works, fresh, "The table")
    # `cite` may see that two included works are one. The diagram must end at its count.
    had, new = ([one for one in some if one.fate == "include"] for some in (earlier, fresh))
    rows = [*identities(before.iloc[_rows(had)]), *identities(works.iloc[_rows(new)])]
    first: dict[int, int] = {}
    for at, number in enumerate(work_numbers(rows, titles=titles)):
        first.setdefault(number, at)
    distinct = set(first.values())
    repeats = {one.row for at, one in enumerate(new, len(had)) if at not in distinct}
    had = [one for at, one in enumerate(had) if at in distinct]
    fresh, new = ([one for one in some if one.row not in repeats] for some in (fresh, new))

    counts = list(_arms(session, works, before, fresh))
    has_studies = "study" in works.columns or "study" in before.columns
    study_of = {name: one.study for one in reports if one.study for name in one.ids}
    old, every = (
        {study_of.get(one.ids[0]) or one.study or one.ids[0] for one in some}
        for some in (had, [*had, *new])
    )
    ends = [(INCLUDED, len(every - old), len(new))]
    if previous is not None:
        ends = [(PREVIOUS, len(old), len(had)), *ends, (TOTAL, len(every), len(had) + len(new))]
    for arm, studies, cited in ends:
        counts += [Count(arm, "studies", "", studies)] * has_studies
        counts.append(Count(arm, "reports", "", cited))
    return counts


def _rows(reports: Sequence[_Report]) -> list[int]:
    return [one.row for one in reports]


def _reports(works: pd.DataFrame) -> list[_Report]:
    decisions = (map(decision_in, texts(works, stage)) for stage in STAGES)
    words = (map(one_line, texts(works, name)) for name in ("reason", "study"))
    rows = zip(given_ids(works), map(_fate, *decisions), *words, strict=True)
    return [_Report(at, *row) for at, row in enumerate(rows)]


def _fate(screening: str, eligibility: str) -> str:
    if screening in ("include", ""):  # a report that was assessed had passed the screening
        return eligibility if eligibility in SETTLING["eligibility"] else ""
    if screening not in SETTLING["screening"] or eligibility == "include":
        return ""
    return "screened out" if screening == "exclude" else screening


def _require_decided(works: pd.DataFrame, reports: Sequence[_Report], name: str) -> None:
    if undecided := [one for one in reports if not one.fate]:
        screening, eligibility = (texts(works, stage) for stage in STAGES)
        named = [
            f"{one.ids[0]} (screening: {one_line(screening[one.row], 20) or 'blank'}, "
            f"eligibility: {one_line(eligibility[one.row], 20) or 'blank'})"
            for one in undecided
        ]
        cause = f"{name} has {count(len(named), 'work')} undecided, or included after being "
        fix = "Decide each with add_decisions, with final=True for a conflict or a maybe."
        raise WebError(Code.INVALID_INPUT, f"{cause}screened out: {first_few(named)}.", fix)


def _give_earlier_ids(
    works: pd.DataFrame,
    reports: list[_Report],
    before: pd.DataFrame,
    earlier: list[_Report],
    titles: bool,
) -> None:
    """A later search that was merged on its own has other ids for the works screened before."""
    undecided = [one for one in reports if not one.fate]
    rows = [*identities(before), *identities(works.iloc[_rows(undecided)])] if undecided else []
    numbers = work_numbers(rows, titles=titles)
    ids = {number: one.ids for one, number in zip(earlier, numbers, strict=False)}
    for one, number in zip(undecided, numbers[len(earlier) :], strict=True):
        one.ids.extend(ids.get(number, ()))


def _not_in_previous(reports: list[_Report], earlier: list[_Report]) -> list[_Report]:
    """Return the reports that are new, or that were left out then and are included now."""
    fates = {name: one.fate for one in earlier for name in one.ids}
    fresh = []
    for one in reports:
        then = {fates[name] for name in one.ids if name in fates}
        if "include" in then and one.fate not in ("include", ""):
            cause = f"{one.ids[0]} is included in previous, and no longer."
            fix = "PRISMA has no box for that. Exclude it in previous too, and report the change."
            raise WebError(Code.INVALID_INPUT, cause, fix)
        if not then or (one.fate == "include" and "include" not in then):
            fresh.append(one)
    return fresh


def _require_whole(before: pd.DataFrame, works: pd.DataFrame, fresh: list[_Report]) -> None:
    """A work that was screened then, and is missing from `before`, would be counted as new."""
    searched = {one.hash for row in origins(before) for one in row if one.hash and one.query}
    known, found = {name for ids in given_ids(before) for name in ids}, origins(works)
    if lacking := [
        one.ids[0]
        for one in fresh
        if known.isdisjoint(one.ids) and any(origin.hash in searched for origin in found[one.row])
    ]:
        cause = f"previous lacks {count(len(lacking), 'work')} that its searches found"
        fix = "Pass the earlier review's whole table, with the works that it excluded."
        raise WebError(Code.INVALID_INPUT, f"{cause}: {first_few(lacking)}.", fix)


def _arms(
    session: Session, works: pd.DataFrame, before: pd.DataFrame, reports: list[_Report]
) -> Iterator[Count]:
    searched = {one.hash for row in origins(before) for one in row if one.hash}
    # A fetch finds nothing new, but a row that was typed in is a record.
    found = [
        [one for one in row if one.hash not in searched and (one.query or not (status or one.hash))]
        for row, status in zip(origins(works), texts(works, "status"), strict=True)
    ]
    listed = listings(session, (one for row in found for one in row))
    if absent := sum(bool(origin.hash) and not one.is_held for origin, one in listed.items()):
        warn(
            f"With {count(absent, 'search', 'searches')} not stored here, the flow takes any web "
            "search among them for a database's. Open the archive that the table came from."
        )
    for arm in (DATABASES, OTHER_METHODS):
        is_other = arm == OTHER_METHODS
        own = [one for one in listed.values() if bool(one.other_method) == is_other]
        # A work that any database listed was found there.
        here = [x for x in reports if all(listed[o].other_method for o in found[x.row]) == is_other]
        sources: Counter[str] = Counter()
        for one in own:
            sources[one.other_method or one.source] += one.records
        sources += Counter({"Other sources": sum(not found[one.row] for one in here)})
        if sources or not is_other:
            yield from _boxes(arm, sources, sum(one.blank for one in own), here)


def _boxes(arm: str, sources: Counter[str], blank: int, reports: list[_Report]) -> Iterator[Count]:
    fates = Counter(one.fate for one in reports)
    reasons = [one.reason or "No reason given" for one in reports if one.fate == "exclude"]
    spelling = {reason.casefold(): reason for reason in sorted(reasons, reverse=True)}
    by_reason = Counter(spelling[reason.casefold()] for reason in sorted(reasons))
    removed = {"duplicates": sources.total() - blank - len(reports)}
    removed |= {"automation": fates["automation"], "other reasons": blank}
    screened = len(reports) - fates["automation"]
    sought = screened - fates["screened out"]
    for box, total, parts in (
        ("identified", sources.total(), sources),
        ("removed", sum(removed.values()), removed),
        ("screened", screened, {}),
        ("records excluded", fates["screened out"], {}),
        ("sought", sought, {}),
        ("not retrieved", fates["not retrieved"], {}),
        ("assessed", sought - fates["not retrieved"], {}),
        ("reports excluded", fates["exclude"], dict(by_reason.most_common())),
    ):
        yield Count(arm, box, "", total)
        yield from (Count(arm, box, detail, n) for detail, n in parts.items())
