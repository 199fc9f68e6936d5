"""Which results of a search are new, have moved or have gone."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from webmagic.request.operations.search import SearchRow, SearchSnapshot
from webmagic.text.diff import ADDED, REMOVED
from webmagic.works.identifiers import canonical_url


class _Listed(NamedTuple):
    position: int
    url: str
    title: str


def compare_results(old: SearchSnapshot, new: SearchSnapshot) -> Iterator[tuple[str, str, str]]:
    """Yield each result's URL, change and diff: today's results first, then those that went."""
    shared = _shared_urls(old) | _shared_urls(new)
    then, now = _ranked(old.rows, shared), _ranked(new.rows, shared)
    in_order = _in_order([then[key].position for key in now if key in then])
    for key, (position, url, title) in now.items():
        if key not in then:
            yield url, "new", f"{ADDED}Came in at {position}: {title}"
        elif (before := then[key].position) == position or before in in_order:
            yield url, "same", ""
        else:
            yield url, "moved", f"Moved from {before} to {position}: {title}"
    remark = "\nIt may only have fallen below the search's limit." if _was_cut(new) else ""
    for key, (position, url, title) in then.items():
        if key not in now:
            yield url, "gone", f"{REMOVED}Went from {position}: {title}{remark}"


def _was_cut(search: SearchSnapshot) -> bool:
    if search.total is not None:
        return search.total > len(search.rows)
    return len(search.rows) == search.request.limit


def _shared_urls(search: SearchSnapshot) -> set[str]:
    """Return the URLs of several records, as when a supplement's abstracts have one DOI."""
    listed = Counter(canonical_url(row.url) for row in search.rows if search.scholarly)
    return {url for url, times in listed.items() if times > 1}


def _ranked(rows: Sequence[SearchRow], shared: Container[str]) -> dict[object, _Listed]:
    ranks: dict[object, _Listed] = {}
    for position, row in enumerate(rows, 1):
        url = canonical_url(row.url)
        key = (url, row.title) if url in shared else url
        ranks.setdefault(key, _Listed(position, row.url, row.title or row.url))
    return ranks


def _in_order(positions: list[int]) -> set[int]:
    """Return the old positions that kept their order: those in every longest rising run.

    So a result that others merely pushed down has not moved, and two that swapped both have.
    """
    before = _run_lengths(positions)
    after = _run_lengths(-position for position in reversed(positions))[::-1]
    longest = max(before, default=0)
    steps = {
        position: up
        for position, up, down in zip(positions, before, after, strict=True)
        if up + down - 1 == longest
    }
    rivals = Counter(steps.values())
    return {position for position, step in steps.items() if rivals[step] == 1}


def _run_lengths(numbers: Iterable[int]) -> list[int]:
    """Return the length of the longest rising subsequence that ends at each number."""
    lowest_ends: list[int] = []
    lengths = []
    for number in numbers:
        place = bisect_left(lowest_ends, number)
        lowest_ends[place : place + 1] = [number]
        lengths.append(place + 1)
    return lengths
