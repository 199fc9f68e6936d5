"""The place in some texts that a quotation most resembles."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from webmagic.citations.quotations.locate import Occurrence
from webmagic.citations.quotations.searchable import Searchable

_RUN = 12  # characters: about two words, in any script
_MAX_RUNS = 16
_MAX_PLACES = 20  # of each run


def nearest(quotation: str, texts: Sequence[Searchable]) -> Occurrence | None:
    """Return where most runs of a folded quotation lie together, if a fair share of them do."""
    size = min(_RUN, max(3, len(quotation) // 4))
    step = max(size // 2, len(quotation) // _MAX_RUNS)
    runs = [quotation[at : at + size] for at in range(0, len(quotation) - size + 1, step)]
    if len(texts) > 2:  # one changed word leaves most of a quotation whole
        third = len(quotation) // 3
        thirds = [quotation[at : at + third] for at in (1, third, 2 * third - 1)]
        texts = [*islice((one for one in texts if any(part in one.text for part in thirds)), 10)]
    best, most = None, len(runs) // 5
    for text in texts:
        votes, start, end = _densest(runs, text.text, len(quotation))
        if votes > most:
            best, most = Occurrence(text, start, end + size), votes
    return best


def _densest(runs: list[str], text: str, length: int) -> tuple[int, int, int]:
    places = []
    for number, run in enumerate(runs):
        at = -1
        for _ in range(_MAX_PLACES):
            if (at := text.find(run, at + 1)) < 0:
                break
            places.append((at, number))
    places.sort()
    best, last = (0, 0, 0), 0
    for first, (start, _) in enumerate(places):
        while last < len(places) and places[last][0] < start + 1.5 * length:
            last += 1
        if (votes := len({number for _, number in places[first:last]})) > best[0]:
            best = votes, start, places[last - 1][0]
    return best
