"""Tracing the works that survived screening back to the rows that the searches gave."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from webmagic.errors import Code, WebError
from webmagic.frames.provenance import Origin, origins
from webmagic.review.duplicates.grouping import WorkIdentity, identities, work_numbers
from webmagic.review.duplicates.work_ids import given_ids, record_ids
from webmagic.text import count, one_line


class Found:
    """A review's hits, numbered as works. It lives for one `search_log` or `flow`."""

    def __init__(self, hits: pd.DataFrame, kept: Iterable[pd.DataFrame], *, titles: bool) -> None:
        """Hits that one of the `kept` tables has merged, as by hand, are one work here too."""
        self._titles = titles
        self.rows = identities(hits)
        merged = [ids for table in kept for ids in given_ids(table)]
        self.works = work_numbers(self.rows, titles=titles, ids=[*record_ids(hits), *merged])
        self._works_of: dict[WorkIdentity, set[int]] = {}
        self._catalogues: dict[int, set[str]] = {}  # the hashes of those that list each work
        for row, work, found in zip(self.rows, self.works, origins(hits), strict=True):
            self._works_of.setdefault(row, set()).add(work)
            if row.is_catalogued:
                self._catalogues.setdefault(work, set()).update(_searches(found))

    def trace(self, table: pd.DataFrame, name: str) -> list[set[int]]:
        """Return, for each entry that `cite` would write for `table`, the works that it can be.

        That is one work, unless the hits hold several rows that nothing tells apart, or an edit
        has since shown two to be one.
        """
        filled = [
            x for x in zip(identities(table), given_ids(table), strict=True) if not x[0].is_blank
        ]
        rows = [row for row, _ in filled]
        numbers = work_numbers(rows, titles=self._titles, ids=[ids for _, ids in filled])
        altered = [row for row in dict.fromkeys(rows) if row not in self._works_of]
        self._works_of |= zip(altered, self._recognise(altered), strict=True)
        entries: dict[int, tuple[WorkIdentity, set[int]]] = {}
        with_record = set()
        for row, number in zip(rows, numbers, strict=True):
            entries.setdefault(number, (row, set()))[1].update(self._works_of[row])
            if not row.is_page:
                with_record.add(number)
        if strangers := [row for row, works in entries.values() if not works]:
            cause = f"{name} has {count(len(strangers), 'work')} that the hits lack"
            fix = "Pass the hits that it was screened from, with any other source's stacked below."
            raise WebError(Code.INVALID_INPUT, f"{cause}, such as {label(strangers[0])}.", fix)
        # As `cite` does, pass over a stacked page whose own record was screened out.
        searches = {digest for found in origins(table) for digest in _searches(found)}
        return [
            works
            for number, (_, works) in entries.items()
            if number in with_record
            or all(searches.isdisjoint(self._catalogues.get(work, ())) for work in works)
        ]

    def _recognise(self, altered: list[WorkIdentity]) -> Iterable[set[int]]:
        """Place rows that were merged, fetched or edited, or came back from a screening tool."""
        by_name: dict[object, set[int]] = {}
        for row, work in zip(self.rows, self.works, strict=True) if altered else ():
            for name in _names(row):
                by_name.setdefault(name, set()).add(work)
        candidates = [[by_name[n] for n in _names(row) if n in by_name] for row in altered]
        placed = [next((one for one in sets if len(one) == 1), set()) for sets in candidates]
        if unplaced := [at for at, works in enumerate(placed) if not works]:
            joint = work_numbers([*self.rows, *(altered[at] for at in unplaced)])
            together: dict[int, set[int]] = {}
            for number, work in zip(joint, self.works, strict=False):
                together.setdefault(number, set()).add(work)
            for at, number in zip(unplaced, joint[len(self.rows) :], strict=True):
                placed[at] = together.get(number) or min(candidates[at], key=len, default=set())
        return placed


def _searches(found: list[Origin]) -> list[str]:
    return [origin.hash for origin in found if origin.query]


def _names(row: WorkIdentity) -> list[object]:
    """Return what may single out a row's work, surest first."""
    title = row.record.title
    names = [row.address, *row.names]
    titled = [(name, title) for name in names if name and title]
    return [*titled, *filter(None, names), *([(title,)] if title and not any(names) else [])]


def label(row: WorkIdentity) -> str:
    return repr(one_line(row.record.title or row.address, 80))
