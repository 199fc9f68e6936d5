"""What the displays of search and fetch frames share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import pandas as pd
from markupsafe import Markup

from webmagic.frames.views.markup import join, note
from webmagic.frames.views.static_view import extent
from webmagic.frames.views.view import ShownRow, records_of, values_of
from webmagic.text import one_line

_SHOWN_NOTICES = 5
_WRAPPER = textwrap.TextWrapper(width=76, break_long_words=False, break_on_hyphens=False)


class Results:
    """The base of both views: the rows shown, the columns a user added, and the footer."""

    needs: tuple[str, ...]
    own: tuple[str, ...]
    subject: str  # the column that says which request a notice is about

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        self.frame = frame
        self.records = records_of(frame, shown)
        self.added = [name for name in frame.columns.tolist() if name not in self.own]

    def values(self, name: str) -> list[Any]:
        """Return a whole column, beyond the rows that are shown."""
        if len(self.records) == len(self.frame):
            return [record[name] for record in self.records]
        return values_of(self.frame[name])

    def distinct(self, name: str) -> list[Any]:
        """Return the values that a column holds, each once and in order."""
        if len(self.records) == len(self.frame):
            return list(dict.fromkeys(filter(None, self.values(name))))
        return list(filter(None, values_of(self.frame[name].drop_duplicates())))

    def added_cells(self, record: ShownRow) -> list[str]:
        return [
            "" if record[name] is None else one_line(str(record[name]), 120) for name in self.added
        ]

    def added_lines(self, record: ShownRow) -> list[str]:
        return [one_line(f"{name}: {record[name]}", 160) for name in self.added]

    def extent(self, noun: str) -> str:
        return extent(len(self.records), len(self.frame), noun)

    def source(self) -> str:
        providers = ", ".join(map(str, self.distinct("provider")))
        days = sorted({str(moment)[:10] for moment in self.distinct("retrieved_at")})
        return f"{providers} on {' to '.join(dict.fromkeys([*days[:1], *days[-1:]]))}"

    def notices(self) -> list[str]:
        if not self.distinct("notice"):
            return []
        subjects = self.values(self.subject)
        about: dict[str, dict[str, None]] = {}
        for subject, notice in zip(subjects, self.values("notice"), strict=True):
            if notice:
                about.setdefault(str(notice), {})[str(subject)] = None
        everything = len(set(map(str, subjects)))
        lines = []
        for notice, (first, *others) in list(about.items())[:_SHOWN_NOTICES]:
            which = f"“{one_line(first, 60)}”" + (f" and {len(others):,} more" if others else "")
            lines.append(notice if len(others) + 1 == everything else f"{which}: {notice}")
        if len(about) > _SHOWN_NOTICES:
            lines.append(f"The notice column has {len(about) - _SHOWN_NOTICES:,} more.")
        return lines

    def footer(self) -> list[str]:
        raise NotImplementedError

    def html_footer(self) -> Markup:
        return join(map(note, self.footer()))


def title_of(record: ShownRow) -> str:
    return str(record["title"] or _place(record["url"]))


def _place(url: str | None) -> str:
    if not url:
        return ""
    if url.startswith("hash://"):
        return "a supplied file"
    return one_line(url.partition("://")[2].removeprefix("www.").rstrip("/") or url, 80)


def details_of(record: ShownRow, *, place: bool = True) -> str:
    cited = record.get("cited_by")
    parts = [
        place and record["title"] and _place(record.get("final_url") or record["url"]),
        record.get("venue"),
        record["published"] or record.get("year"),
        cited and f"cited by {cited}",
    ]
    return " · ".join(str(part) for part in parts if part)


def byline_of(record: ShownRow) -> str:
    names = str(record["author"] or "").split("; ")
    return one_line(f"{'; '.join(names[:3])} et al." if len(names) > 4 else "; ".join(names), 120)


def wrapped(paragraphs: Iterable[object], indent: str = "") -> list[str]:
    lines = (part for whole in paragraphs for part in _WRAPPER.wrap(one_line(str(whole))))
    return [indent + part for part in lines]
