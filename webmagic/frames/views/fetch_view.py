"""How a fetch frame reads, in HTML and in a terminal: one page as a card, more as a table."""

from __future__ import annotations

from itertools import groupby
from operator import itemgetter

from markupsafe import Markup

from webmagic.frames.views.excerpt import BETWEEN_CELLS, excerpt
from webmagic.frames.views.markup import (
    WRAPPED,
    badge,
    dim,
    frame_table,
    join,
    line,
    note,
    row,
    short_hash,
    table,
    text,
    title_link,
)
from webmagic.frames.views.results_view import Results, byline_of, details_of, title_of, wrapped
from webmagic.frames.views.row_limits import unfolded_rows
from webmagic.frames.views.static_view import problems_html, problems_plain
from webmagic.frames.views.view import ShownRow, records_of
from webmagic.request.operations import fetch
from webmagic.text import count, one_line


class FetchView(Results):
    """Fetched pages, each with its status and the opening of its text."""

    needs, own, subject = fetch.COLUMNS, fetch.COLUMNS, "url"

    def footer(self) -> list[str]:
        if not self.records:
            return ["No pages."]
        cut = sum(map(bool, self.values("truncated")))
        notes = [f"The text of {count(cut, 'page')} was cut at max_chars."] if cut else []
        if len(self.frame) > 1:
            read = sum(status == "ok" for status in self.values("status"))
            notes.insert(0, f"{self.extent('page')}, {read:,} read by {self.source()}.")
        return notes + self.notices()

    def html(self) -> Markup:
        if len(self.frame) == 1 and not self.added:
            return self._card(self.records[0]) + self.html_footer()
        headings = ["Page", *map(text, self.added), "Status and hash"]
        listing = frame_table(headings, self.records, self._cells)
        return listing + problems_html(self._unread(unfolded_rows())) + self.html_footer()

    def plain(self) -> str:
        lines = []
        size = 1200 if len(self.frame) == 1 else 240
        for record in self.records:
            opening = [block for _, block in excerpt(record["text"], size, record["title"])]
            label = f"{record.label}. " if len(self.frame) > 1 else ""
            lines += [one_line(f"{label}[{record['status']}] {title_of(record)}", 200)]
            lines += [f"   {one_line(record['url'])}", f"   {record['hash']}"]
            lines += wrapped([_retrieval(record), *self.added_lines(record)], "   ")
            lines += [*wrapped(opening or [record["error"] or _no_text(record)], "   "), ""]
        unread = problems_plain(self._unread(len(self.records)))
        return "\n".join([*lines, *wrapped([*unread, *self.footer()])]).rstrip()

    def _cells(self, record: ShownRow) -> list[str]:
        opening = " · ".join(block for _, block in excerpt(record["text"], 240, record["title"]))
        page = _heading(record) + line(text(record["error"] or opening or _no_text(record), 400))
        status = line(_status(record)) + short_hash(record["hash"])
        return [line(page, WRAPPED), *self.added_cells(record), status]

    def _unread(self, seen: int) -> list[str]:
        """Describe the pages past the first `seen` that were not read, which must not be missed."""
        statuses = self.values("status")
        places = [place for place in range(seen, len(statuses)) if statuses[place] != "ok"]
        if not places:
            return []
        unread = self.frame.iloc[places][["url", "status", "error"]]
        return [
            f"Row {one.label} was not read: {one_line(str(one['url']), 120)} · "
            + one_line(str(one["error"] or _no_text(one)), 200)
            for one in records_of(unread, len(unread))
        ]

    def _card(self, record: ShownRow) -> Markup:
        blocks = excerpt(record["text"], 1200, record["title"])
        body = [
            _blocks_html(kind, [block for _, block in run])
            for kind, run in groupby(blocks, itemgetter(0))
        ]
        if not body:
            body = [_BLOCKS["paragraph"].format(text(record["error"] or _no_text(record)))]
        size = f" · {count(len(str(record['text'])), 'character')}" if record["text"] else ""
        source = dim(text(f"· {_retrieval(record)}{size} ·"))
        footer = join([_status(record), source, short_hash(record["hash"])], " ")
        parts = [
            _heading(record, "font-size:16px"),
            *body,
            line(footer, "font-size:12px;margin-top:8px"),
            note(f'webmagic.show("{record["hash"][:19]}") displays all of it.' if size else ""),
        ]
        return line(join(parts), f"line-height:1.5;margin:4px 0;{WRAPPED}")


_BLOCKS = {
    "heading": Markup('<div style="margin-top:8px"><b>{}</b></div>'),
    "paragraph": Markup('<div style="margin-top:6px" dir="auto">{}</div>'),
    "item": Markup('<div style="margin-left:14px" dir="auto">• {}</div>'),
    "code": Markup('<div style="margin-left:14px;font-family:monospace;font-size:12px">{}</div>'),
}


def _blocks_html(kind: str, blocks: list[str]) -> Markup:
    if kind != "row":
        return join(_BLOCKS[kind].format(text(block)) for block in blocks)
    rows = (row(map(text, block.split(BETWEEN_CELLS))) for block in blocks)
    return line(table([], rows, fold=False), "overflow:auto")


def _heading(record: ShownRow, style: str = "") -> Markup:
    title = title_link(record["url"], title_of(record), 200)
    return line(title, style) + line(
        dim(text(" · ".join(filter(None, [details_of(record), byline_of(record)]))))
    )


def _status(record: ShownRow) -> Markup:
    if record["status"] == "ok":
        return text("read")
    is_http = record["status"] == "http_error" and record["http_status"]
    return badge(str(record["http_status"] if is_http else record["status"]))


def _retrieval(record: ShownRow) -> str:
    return f"{record['provider']} · {str(record['retrieved_at'])[:16]} UTC"


def _no_text(record: ShownRow) -> str:
    if record["status"] != "ok":
        return {"blocked": "A challenge page.", "empty": "No readable text."}.get(
            record["status"], ""
        )
    return f"A file ({record['content_type'] or 'unknown type'}). webmagic.open gives its bytes."
