"""How search and fetch frames read, in HTML and in a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, Protocol

import pandas as pd

from webmagic.frames import columns
from webmagic.frames.arrays import arrays_of
from webmagic.frames.excerpt import excerpt
from webmagic.frames.markup import CELL, badge, dim, line, link, row, short_hash, table, text
from webmagic.storage.objects import is_hash
from webmagic.text import count, one_line

SHOWN_ROWS = 20
_SHOWN_NOTICES = 5
_WRAPPED = "max-width:720px;overflow-wrap:anywhere"
_LINE = re.compile(r"\S.{0,75}(?= |$)|\S+")

Record = dict[Any, Any]


class View(Protocol):
    def html(self) -> str: ...
    def plain(self) -> str: ...


def view_of(frame: pd.DataFrame, shown: int = SHOWN_ROWS) -> View | None:
    names = frame.columns.tolist()
    present = set(names)
    # A named index holds something that the user put there to be seen.
    if len(present) < len(names) or any(frame.index.names):
        return None
    for view in (_SearchView, _FetchView):
        if present.issuperset(view.needs):
            made = view(frame, shown)
            # `frame.isna()` and `frame.describe()` have our columns and none of our values.
            sound = all(is_hash(one["hash"]) and type(one["url"]) is str for one in made.records)
            return made if sound else None
    return None


def hashes_in(frame: pd.DataFrame) -> list[str]:
    named = zip(frame.columns.tolist(), arrays_of(frame), strict=True)
    hashes = (value for name, array in named if name == "hash" for value in array.tolist())
    values = (value for value in hashes if type(value) is str)
    return [value for value in dict.fromkeys(values) if is_hash(value)]


def records_of(frame: pd.DataFrame, shown: int) -> list[Record]:
    """Return the first rows, with None for every kind of missing value."""
    names = frame.columns.tolist()
    heads = (array if len(array) <= shown else array[:shown] for array in arrays_of(frame))
    return [dict(zip(names, row, strict=True)) for row in zip(*map(_values, heads), strict=True)]


def _values(array: Any) -> list[Any]:
    return [value if type(value) is str else _present(value) for value in array.tolist()]


def _present(value: Any) -> Any:
    missing = value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)
    return None if missing else value


class _Rows:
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
        return _values(self.frame[name])

    def added_cells(self, record: Record) -> list[str]:
        return ["" if record[name] is None else text(record[name], 120) for name in self.added]

    def added_lines(self, record: Record) -> list[str]:
        return [one_line(f"{name}: {record[name]}", 160) for name in self.added]

    def extent(self, noun: str) -> str:
        whole = count(len(self.frame), noun)
        return (
            whole
            if len(self.records) == len(self.frame)
            else f"First {len(self.records)} of {whole}"
        )

    def source(self) -> str:
        providers = ", ".join(map(str, dict.fromkeys(filter(None, self.values("provider")))))
        days = sorted({str(moment)[:10] for moment in set(self.values("retrieved_at")) if moment})
        return f"{providers} on {' to '.join(dict.fromkeys([*days[:1], *days[-1:]]))}"

    def notices(self) -> list[str]:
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

    def html_footer(self) -> str:
        style = f"font-size:12px;opacity:0.75;{_WRAPPED}"
        return "".join(line(text(note), style) for note in self.footer())


class _SearchView(_Rows):
    needs, own, subject = columns.SEARCH, columns.SCHOLARLY, "query"

    def footer(self) -> list[str]:
        if not self.records:
            return ["No results."]
        summary = f"{self.extent('result')}, listed by {self.source()} and not yet read."
        if "status" in self.added:  # stacked or merged with fetched pages
            read = self.values("status").count("ok")
            summary = f"{self.extent('row')} from {self.source()}, {read:,} of them read."
        more = " More are available." if any(self.values("truncated")) else ""
        return [summary + more, *self.notices()]

    def html(self) -> str:
        rows = []
        for heading, record in self._with_headings():
            if heading:
                span = 3 + len(self.added)
                rows.append(
                    f'<tr><th colspan="{span}" style="{CELL}">{text(heading, 200)}</th></tr>'
                )
            title = link(record["url"], f"<b><bdi>{text(_title(record), 200)}</bdi></b>")
            if record.get("retracted"):
                title = f"{badge('RETRACTED')} {title}"
            result = line(title) + line(dim(text(_details(record)))) + line(text(_snippet(record)))
            cells = [dim(text(record["position"])), line(result, _WRAPPED)]
            rows.append(row([*cells, *self.added_cells(record), short_hash(record["hash"])]))
        headings = ["#", "Result", *map(text, self.added), "Hash"]
        return (table(headings, rows) if rows else "") + self.html_footer()

    def plain(self) -> str:
        lines, last_hash = [], None
        for heading, record in self._with_headings():
            if heading or record["hash"] != last_hash:
                lines += [one_line(str(record["query"])), last_hash := record["hash"], ""]
            mark = "[RETRACTED] " if record.get("retracted") else ""
            lines.append(one_line(f"{record['position']}. {mark}{_title(record)}", 200))
            facts = [_details(record, place=False), _snippet(record), *self.added_lines(record)]
            lines += [f"   {one_line(record['url'])}", *_wrapped(facts, "   "), ""]
        return "\n".join([*lines, *_wrapped(self.footer())])

    def _with_headings(self) -> Iterable[tuple[str | None, Record]]:
        several = len(set(map(str, self.values("provider")))) > 1
        last = None
        for record in self.records:
            heading = (
                f"{record['query']} · {record['provider']}" if several else str(record["query"])
            )
            yield (heading if heading != last else None), record
            last = heading


class _FetchView(_Rows):
    needs, own, subject = columns.FETCH, columns.FETCH, "url"

    def footer(self) -> list[str]:
        if not self.records:
            return ["No pages."]
        cut = sum(map(bool, self.values("truncated")))
        notes = [f"The text of {count(cut, 'page')} was cut at max_chars."] if cut else []
        if len(self.frame) > 1:
            read = sum(status == "ok" for status in self.values("status"))
            notes.insert(0, f"{self.extent('page')}, {read:,} read by {self.source()}.")
        return notes + self.notices()

    def html(self) -> str:
        if len(self.frame) == 1 and not self.added:
            return self._card(self.records[0]) + self.html_footer()
        rows = []
        for label, record in zip(self.frame.index[: len(self.records)], self.records, strict=True):
            opening = " ".join(block for _, block in excerpt(record["text"], 240, record["title"]))
            page = _heading(record) + line(
                text(record["error"] or opening or _no_text(record), 300)
            )
            cells = [dim(text(label)), line(page, _WRAPPED), _status(record)]
            rows.append(row([*cells, *self.added_cells(record), short_hash(record["hash"])]))
        headings = ["", "Page", "Status", *map(text, self.added), "Hash"]
        return (table(headings, rows) if rows else "") + self.html_footer()

    def plain(self) -> str:
        lines = []
        size = 1200 if len(self.frame) == 1 else 240
        for record in self.records:
            opening = [block for _, block in excerpt(record["text"], size, record["title"])]
            lines += [one_line(f"[{record['status']}] {_title(record)}", 200)]
            lines += [f"   {one_line(record['url'])}", f"   {record['hash']}"]
            lines += _wrapped([_retrieval(record), *self.added_lines(record)], "   ")
            lines += [*_wrapped(opening or [record["error"] or _no_text(record)], "   "), ""]
        return "\n".join([*lines, *_wrapped(self.footer())]).rstrip()

    def _card(self, record: Record) -> str:
        blocks = excerpt(record["text"], 1200, record["title"])
        body = [_BLOCKS[kind].format(text(block)) for kind, block in blocks]
        if not body:
            body = [_BLOCKS["paragraph"].format(text(record["error"] or _no_text(record)))]
        size = f" · {count(len(str(record['text'])), 'character')}" if record["text"] else ""
        source = f"{_status(record)} {dim(text('· ' + _retrieval(record) + size + ' ·'))}"
        parts = [_heading(record, "font-size:16px"), *body]
        parts.append(
            line(f"{source} {short_hash(record['hash'])}", "font-size:12px;margin-top:8px")
        )
        return line("".join(parts), f"line-height:1.5;margin:4px 0;{_WRAPPED}")


_BLOCKS = {
    "heading": '<div style="margin-top:8px"><b>{}</b></div>',
    "paragraph": '<div style="margin-top:6px" dir="auto">{}</div>',
    "item": '<div style="margin-left:14px" dir="auto">• {}</div>',
    "code": '<div style="margin-left:14px;font-family:monospace;font-size:12px">{}</div>',
}


def _title(record: Record) -> str:
    return str(record["title"] or _place(record["url"]))


def _place(url: str) -> str:
    return one_line(url.partition("://")[2].removeprefix("www.").rstrip("/") or url, 80)


def _details(record: Record, *, place: bool = True) -> str:
    cited = record.get("cited_by")
    parts = [
        place and record["title"] and _place(record.get("final_url") or record["url"]),
        record.get("venue"),
        record["published"] or record.get("year"),
        cited and f"cited by {cited}",
    ]
    return " · ".join(str(part) for part in parts if part)


def _byline(record: Record) -> str:
    names = str(record["author"] or "").split("; ")
    return one_line(f"{'; '.join(names[:3])} et al." if len(names) > 4 else "; ".join(names), 120)


def _snippet(record: Record) -> str:
    return " · ".join(str(part) for part in (record["snippet"], _byline(record)) if part)


def _heading(record: Record, style: str = "") -> str:
    title = link(record["url"], f"<b><bdi>{text(_title(record), 200)}</bdi></b>")
    return line(title, style) + line(
        dim(text(" · ".join(filter(None, [_details(record), _byline(record)]))))
    )


def _status(record: Record) -> str:
    if record["status"] == "ok":
        return "read"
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


def _wrapped(paragraphs: Iterable[object], indent: str = "") -> list[str]:
    # textwrap would take longer than the rest of a cached search.
    lines = (part for whole in paragraphs for part in _LINE.findall(one_line(str(whole))))
    return [indent + part for part in lines]
