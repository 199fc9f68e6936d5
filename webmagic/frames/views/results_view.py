"""How the tables of `search` and `fetch` read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd
from markupsafe import Markup

from webmagic.frames.views import markup
from webmagic.frames.views.excerpt import BETWEEN_CELLS, excerpt
from webmagic.frames.views.markup import badge, dim, join, line, note, short_hash, text
from webmagic.frames.views.view import (
    Column,
    Line,
    ShownRow,
    View,
    records_of,
    titled,
    values_of,
)
from webmagic.request.operations import fetch, search
from webmagic.text import count, one_line
from webmagic.text.hashes import is_hash

_SHOWN_NOTICES = 5


class _ResultsView(View):
    """What both share: the columns that a user added, and the notes."""

    needs: tuple[str, ...]
    own: tuple[str, ...]
    subject: str  # the column that says which request a notice is about
    url_types: tuple[type, ...] = (str,)
    is_numbered = is_spaced = wraps_notes = True

    def suits(self) -> bool:
        names = self.frame.columns.tolist()
        present = set(names)
        # A named index holds something that the user put there to be seen.
        if len(present) < len(names) or any(self.frame.index.names):
            return False
        # `frame.isna()` and `frame.describe()` have our columns and none of our values.
        return present.issuperset(self.needs) and all(
            is_hash(one["hash"]) and type(one["url"]) in self.url_types for one in self.records
        )

    @cached_property
    def added(self) -> list[Column]:
        names = (name for name in self.frame.columns.tolist() if name not in self.own)
        return [Column(text(name), partial(_added_cell, name)) for name in names]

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


class SearchView(_ResultsView):
    """Results under a heading for each query."""

    needs, own, subject = search.COLUMNS, search.SCHOLARLY_COLUMNS, "query"
    url_types = (str, type(None))  # an imported record may have none

    def columns(self) -> list[Column]:
        return [Column("Result", _result, is_prose=True), *self.added, Column("Hash", _drawn_hash)]

    def group(self, record: ShownRow) -> Sequence[str]:
        provider = f" · {record['provider']}" if self._has_several_providers else ""
        return f"{record['query']}{provider}", record["hash"], ""

    @cached_property
    def _has_several_providers(self) -> bool:
        return len(set(map(str, self.values("provider")))) > 1

    def notes(self) -> list[str]:
        if not self.records:
            return ["No results."]
        summary = f"{self.extent('result')}, listed by {self.source()} and not yet read."
        if "status" in self.frame:  # stacked or merged with fetched pages
            read = self.values("status").count("ok")
            summary = f"{self.extent('row')} from {self.source()}, {read:,} of them read."
        more = " More are available." if any(self.values("truncated")) else ""
        return [summary + more, *self.notices()]


class FetchView(_ResultsView):
    """Fetched pages, each with its status and the opening of its text. One alone is a card."""

    needs, own, subject = fetch.COLUMNS, fetch.COLUMNS, "url"

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        super().__init__(frame, shown)
        self.is_numbered = len(frame) > 1

    def columns(self) -> list[Column]:
        outcome = Column("Status and hash", lambda one: [_status(one), _drawn_hash(one)])
        return [Column("Page", self._page, is_prose=True), *self.added, outcome]

    def _page(self, record: ShownRow) -> list[Line]:
        opening = _opening(record, 240)
        # A terminal has no card, so a page alone gets a longer opening there.
        printed = _opening(record, 1200) if len(self.frame) == 1 else opening
        return [
            *titled(record["url"], _title(record)),
            Line(_about(record), lambda words: dim(text(words)), "unprinted"),
            Line(record["hash"], None),
            Line(_retrieval(record), None),
            Line(record["error"] or " · ".join(opening), partial(text, limit=400), "unprinted"),
            *(Line(block, None, wraps=True) for block in printed),
        ]

    def drawn_rows(self, records: list[ShownRow]) -> Markup:
        is_alone = len(self.frame) == 1 and not self.added
        return _card(records[0]) if is_alone else super().drawn_rows(records)

    def problems(self, seen: int) -> list[str]:
        statuses = self.values("status")
        places = [place for place in range(seen, len(statuses)) if statuses[place] != "ok"]
        if not places:
            return []
        unread = self.frame.iloc[places][["url", "status", "error"]]
        return [
            f"Row {one.label} was not read: {one_line(str(one['url']), 120)} · "
            + one_line(_no_text(one), 200)
            for one in records_of(unread, len(unread))
        ]

    def notes(self) -> list[str]:
        if not self.records:
            return ["No pages."]
        cut = sum(map(bool, self.values("truncated")))
        notes = [f"The text of {count(cut, 'page')} was cut at max_chars."] if cut else []
        if len(self.frame) > 1:
            read = sum(status == "ok" for status in self.values("status"))
            notes.insert(0, f"{self.extent('page')}, {read:,} read by {self.source()}.")
        return notes + self.notices()


def _added_cell(name: object, record: ShownRow) -> Line:
    value = record[name]
    drawn = "" if value is None else one_line(str(value), 120)
    return Line(one_line(f"{name}: {value}", 160), lambda _: drawn, wraps=True)


def _drawn_hash(record: ShownRow) -> Line:
    """A terminal prints the hash higher up: under the query, or under the page's address."""
    return Line(record["hash"], short_hash, "unprinted")


def _result(record: ShownRow) -> list[Line]:
    title, url = titled(record["url"], _title(record))
    if record.get("retracted"):
        link = markup.title_link(url.words, title.words, 200)
        title = Line(
            f"[RETRACTED] {title.words}", lambda _: badge("RETRACTED") + " " + link, "title"
        )
    details = Line(
        _details(record, place=False), lambda _: dim(text(_details(record), 300)), wraps=True
    )
    return [title, url, details, Line(_dotted(record["snippet"], _byline(record)), wraps=True)]


def _opening(record: ShownRow, size: int) -> list[str]:
    blocks = excerpt(record["text"], size, record["title"])
    return [block for _, block in blocks] or [_no_text(record)]


def _card(record: ShownRow) -> Markup:
    blocks = excerpt(record["text"], 1200, record["title"]) or [("paragraph", _no_text(record))]
    size = f" · {count(len(str(record['text'])), 'character')}" if record["text"] else ""
    source = dim(text(f"· {_retrieval(record)}{size} ·"))
    footer = join([_drawn_status(record), source, short_hash(record["hash"])], " ")
    parts = [
        line(markup.title_link(record["url"], _title(record), 200), "font-size:16px"),
        line(dim(text(_about(record)))),
        *(
            _blocks_html(kind, [block for _, block in run])
            for kind, run in groupby(blocks, itemgetter(0))
        ),
        line(footer, "font-size:12px;margin-top:8px"),
        note(f'webmagic.show("{record["hash"][:19]}") displays all of it.' if size else ""),
    ]
    return line(join(parts), f"line-height:1.5;margin:4px 0;{markup.WRAPPED}")


_BLOCKS = {
    "heading": Markup('<div style="margin-top:8px"><b>{}</b></div>'),
    "paragraph": Markup('<div style="margin-top:6px" dir="auto">{}</div>'),
    "item": Markup('<div style="margin-left:14px" dir="auto">• {}</div>'),
    "code": Markup('<div style="margin-left:14px;font-family:monospace;font-size:12px">{}</div>'),
}


def _blocks_html(kind: str, blocks: list[str]) -> Markup:
    if kind != "row":
        return join(_BLOCKS[kind].format(text(block)) for block in blocks)
    rows = (markup.row(map(text, block.split(BETWEEN_CELLS))) for block in blocks)
    return line(markup.table([], rows), "overflow:auto")


def _status(record: ShownRow) -> Line:
    return Line(str(record["status"]), lambda _: _drawn_status(record), "status")


def _drawn_status(record: ShownRow) -> Markup:
    if record["status"] == "ok":
        return text("read")
    is_http = record["status"] == "http_error" and record["http_status"]
    return badge(str(record["http_status"] if is_http else record["status"]))


def _retrieval(record: ShownRow) -> str:
    return f"{record['provider']} · {str(record['retrieved_at'])[:16]} UTC"


def _no_text(record: ShownRow) -> str:
    if record["error"]:
        return str(record["error"])
    if record["status"] != "ok":
        return {"blocked": "A challenge page.", "empty": "No readable text."}.get(
            record["status"], ""
        )
    return f"A file ({record['content_type'] or 'unknown type'}). webmagic.open gives its bytes."


def _title(record: ShownRow) -> str:
    return str(record["title"] or _place(record["url"]))


def _place(url: str | None) -> str:
    if not url:
        return ""
    if url.startswith("hash://"):
        return "a supplied file"
    return one_line(url.partition("://")[2].removeprefix("www.").rstrip("/") or url, 80)


def _about(record: ShownRow) -> str:
    return _dotted(_details(record), _byline(record))


def _details(record: ShownRow, *, place: bool = True) -> str:
    cited = record.get("cited_by")
    return _dotted(
        place and record["title"] and _place(record.get("final_url") or record["url"]),
        record.get("venue"),
        record["published"] or record.get("year"),
        cited and f"cited by {cited}",
    )


def _dotted(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def _byline(record: ShownRow) -> str:
    names = str(record["author"] or "").split("; ")
    return one_line(f"{'; '.join(names[:3])} et al." if len(names) > 4 else "; ".join(names), 120)
