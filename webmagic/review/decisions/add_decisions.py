"""Counting screeners' votes into a table's columns, and saying how far they agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import pandas as pd

from webmagic.broker.session import Session
from webmagic.broker.supplied.recorded_decisions import recorded
from webmagic.broker.supplied.which_file import path_as_text, shown_path
from webmagic.errors import Code, WebError, warn
from webmagic.frames.text_type import text_column
from webmagic.frames.validate import texts
from webmagic.frames.views.view import tally
from webmagic.request.operations.decisions import Ballots, Vote
from webmagic.review.decisions.ballots import ballots_in, checked
from webmagic.review.decisions.screened_rows import screened_rows
from webmagic.review.decisions.values import DECISIONS, SETTLING, STAGES, decision_in, outcome_of
from webmagic.review.duplicates.dedupe import as_works
from webmagic.review.duplicates.work_ids import given_ids
from webmagic.text import count, first_few, one_line

_SCREENED_OUT = set(SETTLING["screening"]) - {"include"}


def add_decisions(
    session: Session,
    works: pd.DataFrame,
    paths: Sequence[object],
    stage: str,
    decision: str | None,
    *,
    final: bool,
) -> pd.DataFrame:
    works = as_works(works, "add_decisions").copy()
    if stage not in STAGES:
        cause = f"stage cannot be {one_line(repr(stage), 60)}."
        raise WebError(Code.INVALID_INPUT, cause, 'Give "screening" or "eligibility".')
    if not paths:
        raise WebError(Code.INVALID_INPUT, "paths names no file.", "Check the folder or pattern.")
    options = {"stage": stage}
    if decision is not None:
        options["decision"] = checked(str(decision), stage, "decision=")
    row_of = {one: row for row, ids in enumerate(given_ids(works)) for one in ids}
    screeners: dict[str, list[Vote]] = {}
    files = {Path(path).expanduser().absolute(): path for path in map(path_as_text, paths)}
    for path in files.values():  # a file that is named twice is still one screener
        ballots = _ballots(session, path, options, works, row_of)
        for number, votes in enumerate(ballots, 1):
            name = shown_path(path)
            screeners[f"{name} (screener {number})" if len(ballots) > 1 else name] = votes

    doubted = [
        decision_in(screening) not in ("include", "") and not eligibility
        for screening, eligibility in zip(*(texts(works, name) for name in STAGES), strict=True)
    ]
    for name in STAGES:
        cast = {who: _by_row(votes, name, row_of) for who, votes in screeners.items()}
        cast = {who: votes for who, votes in cast.items() if votes}
        if cast or name == stage:
            column = list(map(decision_in, texts(works, name)))
            for row in set().union(*cast.values()):
                earlier = "" if final else column[row]
                column[row] = outcome_of([earlier, *(one.get(row, "") for one in cast.values())])
            works[name] = text_column(column, works.index)
        if cast:
            # A work that was screened out awaits no later decision, and so is not blank.
            due = zip(column, map(decision_in, texts(works, "screening")), strict=True)
            said = (one or "blank" for one, first in due if one or first not in _SCREENED_OUT)
            totals = tally(said, [*DECISIONS, "blank"])
            print(f"{name.capitalize()}: {totals}.", *_agreements(cast), sep="\n")
    works["reason"] = _reasons(works, list(screeners.values()), row_of, doubted, final=final)
    return works


def _ballots(
    session: Session,
    path: str,
    options: dict[str, str],
    works: pd.DataFrame,
    row_of: Mapping[str, int],
) -> Ballots:
    name, archive = shown_path(path), session.archive
    try:
        content = Path(path).expanduser().read_bytes()
    except FileNotFoundError:
        if not (ballots := recorded(session, path, options, [])):
            lack = f", and {archive.name} has no decisions from it" if archive else ""
            code = Code.NOT_RECORDED if archive and session.is_offline else Code.INVALID_INPUT
            fix = "Check the path and the arguments, or open the archive that recorded it."
            raise WebError(code, f"There is no file at {name}{lack}.", fix) from None
    except OSError as error:
        cause = f"{name} cannot be read: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Check the path.") from None
    else:
        rows = screened_rows(content, name, needs_votes="decision" not in options)
        ballots = recorded(session, path, options, ballots_in(rows, name, works, row_of, **options))
    if not ballots:
        warn(f"{name} has no decisions yet. If it is a plain list, say which with decision=.")
    if strangers := sorted({x.work_id for votes in ballots for x in votes} - row_of.keys()):
        cause = f"The recorded decisions of {name} name {count(len(strangers), 'work')} that the "
        fix = "Pass the table that was screened."
        raise WebError(Code.INVALID_INPUT, f"{cause}table lacks: {first_few(strangers)}.", fix)
    return ballots


def _by_row(votes: list[Vote], stage: str, row_of: Mapping[str, int]) -> dict[int, str]:
    """One screener may have voted on two records that are now one work."""
    decided: dict[int, str] = {}
    for vote in votes:
        if vote.stage == stage:
            row = row_of[vote.work_id]
            decided[row] = outcome_of([decided.get(row, ""), vote.decision])
    return decided


def _reasons(
    works: pd.DataFrame,
    ballots: Ballots,
    row_of: Mapping[str, int],
    doubted: Sequence[bool],
    *,
    final: bool,
) -> pd.Series:
    """Pool each work's reasons. A final one replaces the others, and an included work has none."""
    given: dict[int, set[str]] = {}
    for votes in ballots:
        for vote in votes:
            said = vote.reasons if vote.decision != "include" else ()
            given.setdefault(row_of[vote.work_id], set()).update(said)
    column = texts(works, "reason")
    decided = list(zip(*(texts(works, stage) for stage in STAGES), strict=True))
    for row, reasons in given.items():
        # A reason against an abstract that went on after all is no reason to exclude its report.
        is_overruled = doubted[row] and decided[row][0] == "include"
        earlier = [] if is_overruled or (final and reasons) else [column[row]]
        parts = (part.strip() for one in (*earlier, *sorted(reasons)) for part in one.split(";"))
        pooled = {part.casefold(): part for part in parts if part}
        is_included = outcome_of(decided[row]) == "include"
        column[row] = "" if is_included else "; ".join(pooled[key] for key in sorted(pooled))
    return text_column(column, works.index)


def _agreements(cast: Mapping[str, Mapping[int, str]]) -> Iterator[str]:
    """Compare each pair of screeners, over the works on which both voted."""
    for (one, ours), (other, theirs) in combinations(cast.items(), 2):
        if pairs := [(ours[row], theirs[row]) for row in ours.keys() & theirs.keys()]:
            total, agreed = len(pairs), sum(a == b for a, b in pairs)
            first, second = map(Counter, zip(*pairs, strict=True))
            by_chance = sum(first[value] * second[value] for value in first) / total
            kappa = "undefined, since every vote is the same"
            if by_chance < total:
                kappa = f"{(agreed - by_chance) / (total - by_chance):.4f}"
            share = f"{agreed:,} of {total:,} ({agreed / total:.1%})"
            yield f"{one} and {other} agree on {share}. Cohen's kappa is {kappa}."
