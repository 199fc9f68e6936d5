"""How a search frame reads, in HTML and in a terminal."""

from __future__ import annotations

from collections.abc import Iterable

from markupsafe import Markup

from webmagic.display.markup import (
    WRAPPED,
    badge,
    dim,
    heading_row,
    line,
    row,
    short_hash,
    table,
    text,
    title_link,
)
from webmagic.display.records import Record
from webmagic.display.results_view import Results, byline_of, details_of, title_of, wrapped
from webmagic.operations import search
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
        rows = []
        for heading, record in self._with_headings():
            if heading:
                rows.append(heading_row(heading, 3 + len(self.added)))
            title = title_link(record["url"], title_of(record), 200)
            if record.get("retracted"):
                title = badge("RETRACTED") + " " + title
            result = (
                line(title) + line(dim(text(details_of(record)))) + line(text(_snippet(record)))
            )
            cells = [dim(text(record["position"])), line(result, WRAPPED)]
            rows.append(row([*cells, *self.added_cells(record), short_hash(record["hash"])]))
        headings = ["#", "Result", *map(text, self.added), "Hash"]
        return (table(headings, rows) if rows else Markup()) + self.html_footer()

    def plain(self) -> str:
        lines, last_hash = [], None
        for heading, record in self._with_headings():
            if heading or record["hash"] != last_hash:
                lines += [one_line(str(record["query"])), last_hash := record["hash"], ""]
            mark = "[RETRACTED] " if record.get("retracted") else ""
            lines.append(one_line(f"{record['position']}. {mark}{title_of(record)}", 200))
            facts = [details_of(record, place=False), _snippet(record), *self.added_lines(record)]
            lines += [f"   {one_line(record['url'])}", *wrapped(facts, "   "), ""]
        return "\n".join([*lines, *wrapped(self.footer())])

    def _with_headings(self) -> Iterable[tuple[str | None, Record]]:
        several = len(set(map(str, self.values("provider")))) > 1
        last = None
        for record in self.records:
            heading = (
                f"{record['query']} · {record['provider']}" if several else str(record["query"])
            )
            yield (heading if heading != last else None), record
            last = heading


def _snippet(record: Record) -> str:
    return " · ".join(str(part) for part in (record["snippet"], byline_of(record)) if part)
