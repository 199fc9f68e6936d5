"""The search log's columns, and how it reads."""

from __future__ import annotations

from typing import ClassVar

from markupsafe import Markup

from webmagic.frames.table import Table
from webmagic.frames.views.markup import (
    WRAPPED,
    badge,
    bold,
    dim,
    frame_table,
    isolated,
    join,
    line,
    short_hash,
    text,
)
from webmagic.frames.views.static_view import StaticView, extent, has_only
from webmagic.frames.views.view import SHOWN_ROWS, ShownRow, View, records_of
from webmagic.request.operations.search import SearchRequest
from webmagic.text import one_line
from webmagic.text.hashes import is_hash

_LIMITS = tuple(name for name in SearchRequest.__struct_fields__ if name != "query")
_FLOW = ("total", "retrieved", "duplicates", "dropped", "kept")
COUNTS = ("limit", *_FLOW)
COLUMNS = (
    *("provider", "query", "sent", *_LIMITS[:5], "options", "date", "outcome"),
    *(*_FLOW, "notice", "hash"),
    *_LIMITS[5:],  # a later option's column goes at the end
)


class _Log(Table):
    """The table that `search_log` returns. `_scope` says which searches it can know of."""

    _scope: ClassVar[str]

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        if not has_only(self, COLUMNS):
            return None
        records = records_of(self, shown)
        if not all(is_hash(record["hash"]) for record in records):
            return None
        sums = {name: int(self[name].sum()) for name in _FLOW if self[name].notna().any()}
        sums.pop("total", None)  # catalogues' totals overlap
        flow = [name for name in _FLOW if name != "dropped" or sums.get(name)]
        headings = ["Search", *map(str.capitalize, flow)]
        figures = ", ".join(f"{sums[name]:,} {name}" for name in flow if name in sums)
        searches = extent(len(records), len(self), "search", "searches")
        return StaticView(
            # A log is read whole, with its failures, unlike a list of results.
            frame_table(headings, records, lambda one: _cells(one, flow), fold=False),
            [one for record in records for one in _lines(record, flow)],
            [f"{searches}. In all: {figures}." if figures else f"{searches}.", self._scope],
        )


class ArchiveLog(_Log):
    _scope = "Taken from the archive, empty and failed searches included."


class FrameLog(_Log):
    _scope = "If these rows came from CSV, empty and failed searches are only in search_log()."


def _details(record: ShownRow) -> list[str]:
    limits = [f"{name} {record[name]}" for name in _LIMITS if record[name]]
    sent = record["sent"] not in (None, record["query"]) and f"Sent as: {record['sent']}"
    settings = " · ".join(filter(None, [*limits, record["options"]]))
    return [detail for detail in (sent, settings, record["notice"]) if detail]


def _figure(number: int | None) -> str:
    return "–" if number is None else f"{number:,}"


def _cells(record: ShownRow, flow: list[str]) -> list[Markup]:
    mark = "" if record["outcome"] == "ok" else " " + badge(record["outcome"])
    query = line(bold(isolated(text(record["query"]))) + mark)
    query += join(line(dim(text(detail))) for detail in _details(record))
    source = text(f"{record['provider'] or 'auto'} · {record['date'] or 'undated'}")
    query += line(source + " " + short_hash(record["hash"]))
    figures = (line(_figure(record[name]), "text-align:right") for name in flow)
    return [line(query, WRAPPED), *figures]


def _lines(record: ShownRow, flow: list[str]) -> list[str]:
    figures = ", ".join(f"{name} {_figure(record[name])}" for name in flow)
    facts = [*_details(record), f"{record['date'] or 'Undated'}: {figures}", record["hash"]]
    heading = f"[{record['outcome']}] {record['provider'] or 'auto'}: {record['query']}"
    return [one_line(heading), *(f"   {one_line(fact)}" for fact in facts), ""]
