"""Comparing a replay with what a notebook showed, cell by cell."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import unified_diff
from functools import cached_property
from itertools import islice
from typing import Any

from webmagic.archives.runs.execution import Execution
from webmagic.archives.runs.output_lines import left_out_of, lines_of, with_stand_ins
from webmagic.archives.runs.recorded_run import (
    RecordedCell,
    RecordedRun,
    code_digest,
    outputs_digest,
)
from webmagic.archives.runs.run_table import Row
from webmagic.archives.runs.varying_lines import ANY_LINES, fits, pattern_of
from webmagic.text import one_line
from webmagic.text.credentials import MASK, is_long_and_opaque

_DIFF_LINES = 12
_VARIES = "What differs also differs between two replays, and went unchecked."


class Comparison:
    """One replay beside the cells as shown. It replays again only if something differs."""

    def __init__(
        self,
        shown: Mapping[int, Any],
        replay: Execution,
        again: Callable[[], Execution],
        secrets: Collection[str],
        run: RecordedRun | None = None,
    ) -> None:
        self._shown, self._first, self._again = shown, replay, again
        self._secrets, self._run = sorted(secrets, key=len, reverse=True), run
        self._patterns: dict[int, list[str]] = {}

    @cached_property
    def _second(self) -> Execution:
        return self._again()

    def rows(self, numbers: Iterable[int], *, has_outputs: bool = True) -> list[Row]:
        rows = [self._row(number, has_outputs) for number in numbers]
        # A notebook that fails one time in two does not replay.
        if (second := vars(self).get("_second")) and second.failure and not self._first.failure:
            return [row_of_failure(second, row.cell) or row for row in rows]
        return rows

    def _row(self, number: int, has_outputs: bool) -> Row:
        if row := row_of_failure(self._first, number):
            return row
        if not has_outputs:
            return Row(number, "not compared", "The notebook was saved with no outputs.")
        if reason := self._first.unchecked.get(number):
            return Row(number, "not compared", reason)
        cell, replayed = self._shown[number], lines_of(self._first.cells[number])
        shown = self.lines(cell, number)
        if shown == replayed:
            left_out = left_out_of(cell) or left_out_of(self._first.cells[number])
            return Row(number, "not compared" if left_out and not shown else "same", left_out)
        recorded = (
            [one for one in self._run.cells if one.code == code_digest(cell)] if self._run else None
        )
        if recorded == []:
            return self._differs(number, shown, replayed, "Its code has changed since the run.")
        # Cells may share their code, and what varies in one says nothing of another.
        if recorded and all(
            one.varies and one.shows(shown) and one.shows(replayed) for one in recorded
        ):
            return Row(number, "varies", _VARIES)
        if number in self._second.cells and not row_of_failure(self._second, number):
            pattern = pattern_of(replayed, second := lines_of(self._second.cells[number]))
            if second != replayed and fits(shown, pattern):
                self._patterns[number] = pattern
                return Row(number, "varies", _VARIES)
        return self._differs(number, shown, replayed)

    def lines(self, cell: Any, number: int) -> list[str]:
        """Return a cell's lines, hiding secrets and whatever the replay has a stand-in for."""
        lines = lines_of(cell)
        for secret in self._secrets:
            lines = [line.replace(secret, MASK) for line in lines]
        return with_stand_ins(lines, lines_of(self._first.cells[number]))

    def _differs(self, number: int, shown: list[str], replayed: list[str], *notes: str) -> Row:
        if any(MASK in line for line in replayed):  # the author's secret may stand in its place
            shown = [
                " ".join(MASK if _may_hold_secret(word) else word for word in line.split())
                if line not in replayed
                else line
                for line in shown
            ]
        changes = islice(unified_diff(shown, replayed, n=0, lineterm=""), 2, None)
        diff = [f"{line[0]} {one_line(line[1:], 200)}" for line in changes if line[0] != "@"]
        more = [f"And {len(diff) - _DIFF_LINES:,} more lines."] * (len(diff) > _DIFF_LINES)
        return Row(number, "differs", "\n".join([*diff[:_DIFF_LINES], *more, *notes]))

    def recorded_cell(self, number: int, saved: Any) -> RecordedCell:
        if number in self._first.unchecked:
            return RecordedCell(code_digest(saved), outputs_digest([]), [ANY_LINES])
        digest = outputs_digest(lines_of(self._first.cells[number]))
        return RecordedCell(code_digest(saved), digest, self._patterns.get(number, []))


def row_of_failure(execution: Execution, number: int) -> Row | None:
    if not execution.failure or number < execution.failure[0]:
        return None
    failed, reason = execution.failure
    if number == failed:
        return Row(number, "error", reason)
    return Row(number, "not compared", f"The run stopped at cell {failed}.")


def _may_hold_secret(word: str) -> bool:
    return any(is_long_and_opaque(piece) for piece in re.split(r"[^\w.~+/=|:!%-]", word))
