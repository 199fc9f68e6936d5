"""How a fetch frame reads, in HTML and in a terminal: one page as a card, more as a table."""

from __future__ import annotations

from itertools import groupby
from operator import itemgetter

from markupsafe import Markup

from webmagic.display.excerpt import BETWEEN_CELLS, excerpt
from webmagic.display.markup import (
    WRAPPED,
    badge,
    dim,
    join,
    line,
    row,
    short_hash,
    table,
    text,
    title_link,
)
from webmagic.display.records import Record
from webmagic.display.results_view import Results, byline_of, details_of, title_of, wrapped
from webmagic.operations import fetch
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
        rows = []
        for label, record in zip(self.frame.index[: len(self.records)], self.records, strict=True):
            blocks = excerpt(record["text"], 240, record["title"])
            opening = " · ".join(block for _, block in blocks)
            page = _heading(record) + line(
                text(record["error"] or opening or _no_text(record), 300)
            )
            cells = [dim(text(label)), line(page, WRAPPED), _status(record)]
            rows.append(row([*cells, *self.added_cells(record), short_hash(record["hash"])]))
        headings = ["", "Page", "Status", *map(text, self.added), "Hash"]
        return (table(headings, rows) if rows else Markup()) + self.html_footer()

    def plain(self) -> str:
        lines = []
        size = 1200 if len(self.frame) == 1 else 240
        for record in self.records:
            opening = [block for _, block in excerpt(record["text"], size, record["title"])]
            lines += [one_line(f"[{record['status']}] {title_of(record)}", 200)]
            lines += [f"   {one_line(record['url'])}", f"   {record['hash']}"]
            lines += wrapped([_retrieval(record), *self.added_lines(record)], "   ")
            lines += [*wrapped(opening or [record["error"] or _no_text(record)], "   "), ""]
        return "\n".join([*lines, *wrapped(self.footer())]).rstrip()

    def _card(self, record: Record) -> Markup:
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
    return table([], (row(map(text, block.split(BETWEEN_CELLS))) for block in blocks))


def _heading(record: Record, style: str = "") -> Markup:
    title = title_link(record["url"], title_of(record), 200)
    return line(title, style) + line(
        dim(text(" · ".join(filter(None, [details_of(record), byline_of(record)]))))
    )


def _status(record: Record) -> Markup:
    if record["status"] == "ok":
        return text("read")
    is_http = record["status"] == "http_error" and record["http_status"]
    return badge(str(record["http_status"] if is_http else record["status"]))


def _retrieval(record: Record) -> str:
    return f"{record['provider']} · {str(record['retrieved_at'])[:16]} UTC"


def _no_text(record: Record) -> str:
    if record["status"] != "ok":
        return {"blocked": "A challenge page.", "empty": "No readable text."}.get(
            record["status"], ""
        )
    return f"A file ({record['content_type'] or 'unknown type'}). webmagic.open gives its bytes."
