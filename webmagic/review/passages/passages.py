"""The passages of fetched pages that best answer a question."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import pandas as pd
from markupsafe import Markup

from webmagic.broker.session import Session
from webmagic.display.markup import (
    WRAPPED,
    dim,
    frame_table,
    line,
    short_hash,
    title_link,
)
from webmagic.display.records import SHOWN_ROWS, Record, View, records_of
from webmagic.display.results_view import wrapped
from webmagic.display.static_view import StaticView, extent, has_only, highlighted
from webmagic.errors import Code, WebError, warn
from webmagic.frames.provenance import held_snapshot
from webmagic.frames.table import Table
from webmagic.frames.validate import require, texts
from webmagic.operations.fetch import FetchSnapshot
from webmagic.operations.snapshot import Snapshot
from webmagic.review.passages.bm25 import Source, question_terms, rank
from webmagic.review.passages.tokenize import spans_of, terms_of
from webmagic.text import count, one_line
from webmagic.text.markdown import rendered

COLUMNS = ("score", "passage", "matched", "title", "url", "page", "start", "end", "hash")

_FIRST_MARKDOWN_PDF_READER = 4  # earlier ones stored plain text
_TABLE_RULE = re.compile(r"\n\|[-:| ]+\|$", re.MULTILINE)
# Put on one line, a heading or a table's row would run into what follows it.
_RUNS_ON = re.compile(r"^(#{1,6} .*|\|.*\|)(?=\n)", re.MULTILINE)


def passages(session: Session, frame: pd.DataFrame, question: str, *, limit: int) -> pd.DataFrame:
    require(frame, "passages", ["url", "text", "hash"], "fetch: a snippet is not the page")
    if not isinstance(question, str) or not (terms := question_terms(question)):
        cause = "passages needs some words to look for."
        raise WebError(Code.INVALID_INPUT, cause, 'Try passages(pages, "installation cost").')
    if isinstance(limit, bool) or not isinstance(limit, Integral) or limit < 1:
        cause = f"limit cannot be {one_line(repr(limit), 60)}."
        raise WebError(Code.INVALID_INPUT, cause, "Give a whole number from 1 up.")
    names = ("text", "content_type", "title", "url", "hash")
    bodies, kinds, titles, urls, hashes = (texts(frame, name) for name in names)
    first_rows: dict[str, int] = {}  # a page that was reached twice is ranked once
    for number, body in enumerate(bodies):
        if body:
            first_rows.setdefault(body, number)
    rows = list(first_rows.values())
    if len(frame) and not rows:
        cause = "No row of the table has any text, so there is nothing to look through."
        raise WebError(Code.INVALID_INPUT, cause, "See its status and notice columns.")

    snapshots = {
        hashes[n]: held_snapshot(session, hashes[n]) for n in rows if _may_be_pdf(kinds[n])
    }
    sources = (Source(bodies[n], _page_starts(snapshots.get(hashes[n]))) for n in rows)
    found = []
    for best in rank(sources, terms, limit):
        number = rows[best.source]
        digest, passage = hashes[number], bodies[number][best.start : best.end]
        if digest not in snapshots:
            snapshots[digest] = held_snapshot(session, digest)
        about = {"title": titles[number] or None, "url": urls[number], "hash": digest}
        ranked = {"score": best.score, "passage": passage, "matched": " ".join(best.words)}
        found.append(ranked | about | _place(passage, best.start, snapshots[digest]))
    if strays := sum("start" not in one for one in found):
        warn(
            f"The text column was edited: no offsets are given for {count(strays, 'passage')} "
            "that the stored pages do not hold."
        )
    result = Passages({name: [one.get(name) for one in found] for name in COLUMNS})
    if plain := sorted({one["hash"] for one in found if not is_markdown(snapshots[one["hash"]])}):
        result.attrs["plain_text"] = plain
    return result.astype({"score": "float64", **dict.fromkeys(("page", "start", "end"), "Int64")})


def _may_be_pdf(content_type: str) -> bool:
    return bool(content_type) and not (content_type.startswith("text/") or "html" in content_type)


def _page_starts(snapshot: Snapshot | None) -> Sequence[int]:
    return (snapshot.page_starts if isinstance(snapshot, FetchSnapshot) else None) or ()


def is_markdown(snapshot: Snapshot | None) -> bool:
    """In plain text, the marks of "a*b*c" and "- 5" are part of what it says."""
    if not isinstance(snapshot, FetchSnapshot) or snapshot.content_type == "text/markdown":
        return True
    if snapshot.document == "pdf":
        return (snapshot.parser or 0) >= _FIRST_MARKDOWN_PDF_READER
    return snapshot.document != "text"


def _place(passage: str, start: int, snapshot: Snapshot | None) -> dict[str, Any]:
    """Locate a passage in the stored text, which is what its hash vouches for."""
    if snapshot:
        stored = (snapshot.text if isinstance(snapshot, FetchSnapshot) else None) or ""
        if not stored.startswith(passage, start) and (start := stored.find(passage)) < 0:
            return {}
    page = snapshot and page_at(snapshot, start)
    return {"start": start, "end": start + len(passage), "page": page}


def page_at(snapshot: Snapshot, offset: int) -> int | None:
    """Return the page of a PDF, counted from 1, that holds an offset of its text."""
    return bisect_right(_page_starts(snapshot), offset) or None


def place_label(page: int | None, start: int | None, end: int | None) -> str:
    offsets = "" if start is None or end is None else f"characters {start:,}–{end:,}"
    return f"page {page}, {offsets}" if page else offsets


def readable(passage: str, is_markdown: bool) -> str:
    if not is_markdown:
        return one_line(passage)
    return one_line(rendered(_RUNS_ON.sub(r"\1 ·", _TABLE_RULE.sub("", passage))).text)


class Passages(Table):
    """The table that `passages` returns, with the matching words marked."""

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        if not has_only(self, COLUMNS):
            return None
        records = records_of(self, shown)
        if not all(type(one["passage"]) is type(one["url"]) is str for one in records):
            return None
        if not records:
            return StaticView(Markup(), [], ["No passage holds any of those words."])
        plain = self.attrs.get("plain_text", ())

        def words_of(record: Record) -> str:
            return readable(record["passage"], record["hash"] not in plain)

        lines = [
            part
            for one in records
            for part in (
                *wrapped([words_of(one)]),
                f"   {one_line(one['url'])} · {_where(one)}",
                f"   score {one['score']:.2f} · {one['hash']}\n",
            )
        ]
        markup = frame_table(["Passage", "Hash"], records, lambda one: _cells(one, words_of(one)))
        pages = count(self["hash"].nunique(), "document")
        return StaticView(
            markup, lines, [f"{extent(len(records), len(self), 'passage')} from {pages}."]
        )


def _where(record: Record) -> str:
    return place_label(record["page"], record["start"], record["end"]) or "not in the stored page"


def _cells(record: Record, words: str) -> list[Markup]:
    url = record["url"]
    if record["page"]:
        url = f"{url.partition('#')[0]}#page={record['page']}"
    title = title_link(url, record["title"] or record["url"], 120)
    marked = highlighted(words, spans_of(terms_of(str(record["matched"])), words))
    facts = dim(f"· {_where(record)} · score {record['score']:.2f}")
    passage = line(title + " " + facts) + line(marked)
    return [line(passage, WRAPPED), short_hash(record["hash"])]
