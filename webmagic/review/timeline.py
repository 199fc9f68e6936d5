"""Results by year and provider, as a chart."""

from __future__ import annotations

from collections import Counter
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pandas as pd

from webmagic.errors import Code, WebError
from webmagic.frames.provenance import origins
from webmagic.frames.validate import require, texts, year_in
from webmagic.text import count, one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEVERAL = "several providers"


def timeline(frame: pd.DataFrame) -> Figure:
    dated_by = "year" if "year" in getattr(frame, "columns", ()) else "published"
    require(frame, "timeline", ["provider", dated_by], "search, fetch or dedupe")
    if not find_spec("matplotlib"):
        cause = "timeline needs matplotlib, which is not installed."
        raise WebError(Code.INVALID_INPUT, cause, "Run %pip install matplotlib")
    from webmagic.review.timeline_chart import stacked_years

    rows = origins(frame)
    # Beside search results, a fetched page is one of those results over again.
    listed_only = any(one.query for found in rows for one in found)
    years: dict[str, Counter[int]] = {}
    total = 0
    for found, year, day in zip(rows, texts(frame, "year"), texts(frame, "published"), strict=True):
        if providers := {one.provider for one in found if one.query or not listed_only}:
            total += 1
            if known := year_in(year) or year_in(day):
                name = _SEVERAL if len(providers) > 1 else one_line(providers.pop(), 40)
                years.setdefault(name or "unknown", Counter())[known] += 1
    undated = total - sum(counts.total() for counts in years.values())
    title = f"{count(total, 'result')} by year of publication"
    if undated:
        title += f" ({undated:,} undated, not shown)"
    names = sorted(years, key=lambda name: (name == _SEVERAL, name))
    return stacked_years({name: years[name] for name in names}, title)
