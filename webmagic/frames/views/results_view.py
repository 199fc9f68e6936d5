"""How the tables of `search` and `fetch` read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import compress, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from webmagic.frames.views import markup
from webmagic.frames.views.excerpt import BETWEEN_CELLS, excerpt
from webmagic.frames.views.markup import badge, dim, join, line, note, short_hash, text
from webmagic.frames.views.own_columns import is_ours, with_addresses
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
# The sentences under a table speak of these, in all its rows and not only those that are shown.
_SUMMED_UP = ("status", "truncated", "notice", "provider", "retrieved_at")


class _ResultsView(View):
    """What both share: the columns that a user added, and the notes."""

    needs: tuple[str, ...]
    optional: tuple[str, ...] = ()
    essential: tuple[str, ...]  # if the user wrote over one of these, pandas displays the table
    subject: str  # the column that says which request a notice is about
    url_types: tuple[type, ...] = (str,)
    is_numbered = is_spaced = wraps_notes = True

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        super().__init__(frame, shown)
        self._whole_columns: dict[str, list[Any]] = {}

    def suits(self) -> bool:
        names = self.frame.columns.tolist()
        present = set(names)
        # A named index holds something that the user put there to be seen.
        if len(present) < len(names) or any(self.frame.index.names):
            return False
        # `frame.isna()` and `frame.astype(str)` have our columns and none of our values.
        return (
            present.issuperset(self.needs)
            and str(getattr(self.frame["retrieved_at"].dtype, "tz", "")) == "UTC"
            and all(
                is_hash(one["hash"]) and type(one["url"]) in self.url_types for one in self._rows
            )
            and self.ours.issuperset(present.intersection(self.essential))
            and bool(self._rows or not self.added)
        )

    @cached_property
    def _rows(self) -> list[ShownRow]:
        return records_of(self.frame, self.shown)

    @cached_property
    def ours(self) -> set[str]:
        """The columns that still hold what we put in them."""
        present, known = (
            set(self.frame.columns.tolist()),
            getattr(self.frame, "_fingerprints", None),
        )

        def cells(name: str) -> Iterable[Any]:
            if name == "status" and known:
                return with_addresses(self.values("url"), self.values(name))
            return self.distinct(name) if name in _SUMMED_UP else map(itemgetter(name), self._rows)

        names = present.intersection([*self.needs, *self.optional, "status"])
        return {name for name in names if is_ours(name, cells(name), known, present)}

    @cached_property
    def _added_names(self) -> list[Any]:
        drawn = self.ours.intersection([*self.needs, *self.optional])
        return [name for name in self.frame.columns.tolist() if name not in drawn]

    @cached_property
    def records(self) -> list[ShownRow]:
        """A user's cells are set apart, so that nothing can read one as ours."""
        for row in self._rows if self._added_names else ():
            row.added = {name: row[name] for name in self._added_names}
            row.update(dict.fromkeys(self._added_names))
        return self._rows

    @cached_property
    def added(self) -> list[Column]:
        return [Column(text(name), partial(_added_cell, name)) for name in self._added_names]

    def values(self, name: str) -> list[Any]:
        """Return a whole column, beyond the rows that are shown."""
        if name not in self._whole_columns:
            is_shown = len(self._rows) == len(self.frame)
            cells = [row[name] for row in self._rows] if is_shown else values_of(self.frame[name])
            self._whole_columns[name] = cells
        return self._whole_columns[name]

    def distinct(self, name: str) -> list[Any]:
        """Return what a column holds, with few repeats. Making 5,000 timestamps would be slow."""
        if name == "retrieved_at" and len(self._rows) < len(self.frame):
            return list(self.frame[name].agg(["min", "max"]).dropna())
        return [value for value in self.values(name) if value is not None]

    @cached_property
    def read(self) -> list[bool]:
        """Whether each row was read."""
        read = [status == "ok" for status in self.values("status")]
        if {"text", "content_type"}.issubset(self.frame.columns):
            for place in np.flatnonzero(self.frame["text"].isna()):
                kind, notice = self.values("content_type")[place], self.values("notice")[place]
                read[place] = read[place] and _is_data_file(kind, notice)
        return read

    def source(self) -> str:
        providers = ", ".join(map(str, dict.fromkeys(self.distinct("provider"))))
        days = sorted({str(moment)[:10] for moment in self.distinct("retrieved_at")})
        return f"{providers} on {' to '.join(dict.fromkeys([*days[:1], *days[-1:]]))}"

    def notices(self, notices: list[Any]) -> list[str]:
        if not any(notices):
            return []
        # A page that is stacked among results has no query.
        named = zip(self.values(self.subject), self.values("url"), strict=True)
        subjects = [subject or url for subject, url in named]
        about: dict[str, dict[str, None]] = {}
        for subject, notice in zip(subjects, notices, strict=True):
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

    needs, optional, subject = search.COLUMNS, search.SCHOLARLY_COLUMNS, "query"
    essential = ("query", "truncated", "notice", "provider", "retrieved_at")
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
        # A `status` or a `text` that the user brought may say otherwise.
        unread = "" if {"status", "text"} & {*self._added_names} else " and not yet read"
        summary = f"{self.extent('result')}, listed by {self.source()}{unread}."
        has_more = self.values("truncated")
        if "status" in self.ours:  # stacked or merged with fetched pages
            summary = f"{self.extent('row')} from {self.source()}, {sum(self.read):,} of them read."
            rows = zip(has_more, self.values("status"), strict=True)
            has_more = [is_cut for is_cut, status in rows if not status]
        more = " More are available." if any(has_more) else ""
        return [summary + more, *self.notices(self.values("notice"))]


class FetchView(_ResultsView):
    """Fetched pages, each with its status and the opening of its text. One alone is a card."""

    needs, subject = fetch.COLUMNS, "url"
    essential = (*_SUMMED_UP, "text", "error", "http_status")

    def __init__(self, frame: pd.DataFrame, shown: int) -> None:
        super().__init__(frame, shown)
        self.is_numbered = len(frame) > 1

    def suits(self) -> bool:
        # A row with no status is a result that was stacked among the pages.
        return super().suits() and None not in self.values("status")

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
            Line(" · ".join(opening), role="unprinted"),
            *(Line(block, None, wraps=True) for block in printed),
        ]

    def drawn_rows(self, records: list[ShownRow]) -> Markup:
        is_alone = len(self.frame) == 1 and not self.added
        return _card(records[0]) if is_alone else super().drawn_rows(records)

    def problems(self, seen: int) -> list[str]:
        places = [place for place in range(seen, len(self.frame)) if not self.read[place]]
        if not places:
            return []
        unread = self.frame.iloc[places][["url", "status", "http_status", "error", "notice"]]
        return [
            f"Row {one.label} was not read: {one_line(str(one['url']), 120)} · {_why_unread(one)}"
            for one in records_of(unread, len(unread))
        ]

    def notes(self) -> list[str]:
        if not self.records:
            return ["No pages."]
        hashes = self.values("hash")  # a page that was asked for twice has two rows, and one hash
        pages, read, cut = (
            len(set(compress(hashes, which)))
            for which in (hashes, self.read, self.values("truncated"))
        )
        notes = [f"The text of {count(cut, 'page')} was cut at max_chars."] if cut else []
        if len(hashes) > 1:
            extent = self.extent("page")
            if pages < len(hashes):
                extent = f"{self.extent('row')} for {count(pages, 'page')}"
                notes.append('Some rows repeat. Before a join, use .drop_duplicates("url").')
            notes.insert(0, f"{extent}, {read:,} read by {self.source()}.")
        # An unread row gives its own notice.
        notices = zip(self.read, self.values("notice"), strict=True)
        return notes + self.notices([is_read and notice for is_read, notice in notices])


def _added_cell(name: object, record: ShownRow) -> Line:
    value = record.added[name]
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


def _is_data_file(content_type: object, notice: object) -> bool:
    """For an `ok` row with no text. Any other is a scan, or a document that could not be read."""
    return content_type != "application/pdf" and not notice


def _outcome(record: ShownRow) -> str:
    if record["status"] != "ok" or record["text"] is not None:
        return str(record["status"])
    return "ok" if _is_data_file(record["content_type"], record["notice"]) else "not read"


def _status(record: ShownRow) -> Line:
    return Line(_outcome(record), lambda _: _drawn_status(record), "status")


def _drawn_status(record: ShownRow) -> Markup:
    if (outcome := _outcome(record)) == "ok":
        return text("read")
    is_http = outcome == "http_error" and record["http_status"]
    return badge(str(record["http_status"] if is_http else outcome))


def _retrieval(record: ShownRow) -> str:
    return f"{record['provider']} · {str(record['retrieved_at'])[:16]} UTC"


def _no_text(record: ShownRow) -> str:
    if _outcome(record) != "ok":
        return _why_unread(record)
    return f"A file ({record['content_type'] or 'unknown type'}). webmagic.open gives its bytes."


def _why_unread(record: ShownRow) -> str:
    """Return the row's reason, with a next step where its notice or error has none."""
    status, code, step = record["status"], record["http_status"], ""
    if status == "http_error" and code in (404, 410):
        step = "Check the address, or try --provider wayback."
    elif status == "http_error" and code and (code == 429 or code >= 500):
        step = "Run it again later."
    elif status == "blocked" and not code and "robots.txt" in str(record["notice"]):
        step = "Save it from your own browser, and bring it in with webmagic.add."
    reason = _dotted(record["error"], record["notice"])
    return _dotted(
        reason or ("Not the page." if status == "blocked" else "No readable text."), step
    )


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
