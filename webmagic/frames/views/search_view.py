"""How a search frame reads, in HTML and in a terminal."""

from __future__ import annotations

from functools import cached_property

from markupsafe import Markup

from webmagic.frames.views.markup import (
    WRAPPED,
    badge,
    dim,
    frame_table,
    line,
    short_hash,
    text,
    title_link,
)
from webmagic.frames.views.results_view import Results, byline_of, details_of, title_of, wrapped
from webmagic.frames.views.view import ShownRow
from webmagic.request.operations import search
from webmagic.text import one_line


class SearchView(Results):
    """Results under a heading for each query."""

    needs, own, subject = search.COLUMNS, search.SCHOLARLY_COLUMNS, "query"

    def footer(self) -> list[str]:
        if not self.records:
            return ["No results."]
        summary = f"{self.extent('result')}, listed by {self.source()} and not yet read."
        if "status" in self.added:  # stacked or merged with fetched pages
            read = self.values("status").count("ok")
            summary = f"{self.extent('row')} from {self.source()}, {read:,} of them read."
        more = " More are available." if any(self.values("truncated")) else ""
        return [summary + more, *self.notices()]

    def html(self) -> Markup:
        headings = ["Result", *map(text, self.added), "Hash"]
        return frame_table(headings, self.records, self._cells, self._group) + self.html_footer()

    def plain(self) -> str:
        lines, last = [], None
        for record in self.records:
            if (search := (self._group(record), record["hash"])) != last:
                lines += [one_line(str(record["query"])), record["hash"], ""]
                last = search
            mark = "[RETRACTED] " if record.get("retracted") else ""
            lines.append(one_line(f"{record.label}. {mark}{title_of(record)}", 200))
            facts = [details_of(record, place=False), _snippet(record), *self.added_lines(record)]
            lines += [f"   {one_line(record['url'])}"] if record["url"] else []
            lines += [*wrapped(facts, "   "), ""]
        return "\n".join([*lines, *wrapped(self.footer())])

    def _cells(self, record: ShownRow) -> list[str]:
        title = title_link(record["url"] or "", title_of(record), 200)
        if record.get("retracted"):
            title = badge("RETRACTED") + " " + title
        details = line(dim(text(details_of(record), 300)))
        result = line(title) + details + line(text(_snippet(record)))
        return [line(result, WRAPPED), *self.added_cells(record), short_hash(record["hash"])]

    def _group(self, record: ShownRow) -> str:
        query = str(record["query"])
        return f"{query} · {record['provider']}" if self._has_several_providers else query

    @cached_property
    def _has_several_providers(self) -> bool:
        return len(set(map(str, self.values("provider")))) > 1


def _snippet(record: ShownRow) -> str:
    return " · ".join(str(part) for part in (record["snippet"], byline_of(record)) if part)
