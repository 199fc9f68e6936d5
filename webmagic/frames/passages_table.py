"""The passages of pages and abstracts: those that best answer a question, or all."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd

from webmagic.broker.session import Session
from webmagic.documents.passages import PassageSource, question_terms, rank, unranked
from webmagic.errors import Code, WebError, warn
from webmagic.frames.provenance import held_snapshot, origins
from webmagic.frames.table import Table
from webmagic.frames.validate import require, texts
from webmagic.frames.views.excerpt import as_read
from webmagic.frames.views.markup import dim, highlighted, title_link
from webmagic.frames.views.view import HASH, Column, Line, ShownRow, View
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.text import count, one_line
from webmagic.text.words import spans_of, terms_of

COLUMNS = ("score", "passage", "matched", "title", "url", "page", "start", "end", "hash")

_LIMIT = 10
_FIRST_MARKDOWN_PDF_READER = 4  # earlier ones stored plain text
_TABLE_RULE = re.compile(r"\n\|[-:| ]+\|$", re.MULTILINE)
# Put on one line, a heading or a table's row would run into what follows it.
_RUNS_ON = re.compile(r"^(#{1,6} .*|\|.*\|)(?=\n)", re.MULTILINE)


def passages(
    session: Session, frame: pd.DataFrame, question: str | None, *, limit: int | None
) -> pd.DataFrame:
    has_abstracts = isinstance(frame, pd.DataFrame) and "abstract" in frame
    needed = ["url", "abstract" if has_abstracts else "text", "hash"]
    require(frame, "passages", needed, "fetch or a scholarly search: a snippet is not the page")
    terms = question_terms(question) if isinstance(question, str) else []
    if question is not None and not terms:
        cause = "passages needs some words to look for."
        fix = 'Try passages(pages, "installation cost"), or passages(pages) for them all.'
        raise WebError(Code.INVALID_INPUT, cause, fix)
    if limit is not None and (type(limit) is bool or not isinstance(limit, Integral) or limit < 1):
        cause = f"limit cannot be {one_line(repr(limit), 60)}."
        raise WebError(Code.INVALID_INPUT, cause, "Give a whole number from 1 up.")
    documents = _documents(frame)
    stored = cache(partial(held_snapshot, session))
    sources = (
        PassageSource(one.text, _page_starts(stored(one.hashes[0])) if one.may_be_pdf else ())
        for one in documents
    )
    chosen = rank(sources, terms, limit or _LIMIT) if terms else islice(unranked(sources), limit)
    found: list[dict[str, Any]] = []
    for best in chosen:
        document = documents[best.source]
        passage = document.text[best.start : best.end]
        about = {"title": document.title or None, "url": document.url, "hash": document.hashes[0]}
        ranked = {"score": best.score, "passage": passage, "matched": " ".join(best.words) or None}
        found.append(ranked | about | _place(passage, best.start, document, stored))
    if strays := sum("start" not in one for one in found):
        warn(
            f"The text column was edited: no offsets are given for {count(strays, 'passage')} "
            "that the stored pages do not hold."
        )
    result = Passages({name: [one.get(name) for one in found] for name in COLUMNS})
    hashes = sorted({one["hash"] for one in found})
    if plain := [digest for digest in hashes if not is_markdown(stored(digest))]:
        result.attrs["plain_text"] = plain
    if searches := [digest for digest in hashes if isinstance(stored(digest), SearchSnapshot)]:
        result.attrs["abstracts"] = searches
    return result.astype({"score": "float64", **dict.fromkeys(("page", "start", "end"), "Int64")})


class _Document(NamedTuple):
    """A row's text, or else its abstract."""

    text: str
    title: str
    url: str
    hashes: list[str]  # its own, and then those of any rows that were merged into it
    may_be_pdf: bool


def _documents(frame: pd.DataFrame) -> list[_Document]:
    names = ("text", "abstract", "content_type", "title", "url", "hash")
    rows = zip(*(texts(frame, name) for name in names), origins(frame), strict=True)
    # A page that was reached twice counts once. Different works can share a stock abstract.
    documents: dict[tuple[str, str], _Document] = {}
    lacking = 0
    for text, abstract, kind, title, url, digest, merged in rows:
        hashes = [digest, *(origin.hash for origin in merged)]
        if text or abstract:
            document = _Document(text or abstract, title, url, hashes, _may_be_pdf(kind))
            documents.setdefault((document.text, "" if text else url), document)
        else:
            lacking += 1
    if len(frame) and not documents:
        cause = "No row of the table has any text or abstract, so there is nothing to look through."
        fix = "Fetch their urls first, or see the status and notice columns."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    if lacking and "abstract" in frame:
        warn(f"Left out {lacking:,} of {count(len(frame), 'row')}, for want of an abstract.")
    return list(documents.values())


def _may_be_pdf(content_type: str) -> bool:
    return bool(content_type) and not (content_type.startswith("text/") or "html" in content_type)


def _page_starts(snapshot: Snapshot | None) -> Sequence[int]:
    return (snapshot.page_starts if isinstance(snapshot, FetchSnapshot) else None) or ()


def is_markdown(snapshot: Snapshot | None) -> bool:
    """In plain text, the marks of "a*b*c" and "- 5" are part of what it says."""
    if isinstance(snapshot, SearchSnapshot):
        return False
    if not isinstance(snapshot, FetchSnapshot) or snapshot.content_type == "text/markdown":
        return True
    if snapshot.document == "pdf":
        return (snapshot.parser or 0) >= _FIRST_MARKDOWN_PDF_READER
    return snapshot.document != "text"


def _place(
    passage: str, start: int, document: _Document, stored: Callable[[str], Snapshot | None]
) -> dict[str, Any]:
    """Locate a passage in the stored text or abstract, which is what its hash vouches for."""
    if not stored(document.hashes[0]):
        return {"start": start, "end": start + len(passage)}
    for snapshot in filter(None, map(stored, dict.fromkeys(document.hashes))):
        for text in _texts_in(snapshot, document.text):
            at = start if text.startswith(passage, start) else text.find(passage)
            if at >= 0:
                page = page_at(snapshot, at)
                return {"start": at, "end": at + len(passage), "page": page, "hash": snapshot.hash}
    return {}


def _texts_in(snapshot: Snapshot, shown: str) -> list[str]:
    if isinstance(snapshot, SearchSnapshot):
        abstracts = [row.abstract for row in snapshot.rows if row.abstract]
        return [shown] if shown in abstracts else abstracts
    return [snapshot.text or ""] if isinstance(snapshot, FetchSnapshot) else []


def page_at(snapshot: Snapshot, offset: int) -> int | None:
    """Return the page of a PDF, counted from 1, that holds an offset of its text."""
    return bisect_right(_page_starts(snapshot), offset) or None


def place_label(page: int | None, start: int | None, end: int | None) -> str:
    offsets = "" if start is None or end is None else f"characters {start:,}–{end:,}"
    return f"page {page}, {offsets}" if page else offsets


def readable(passage: str, is_markdown: bool) -> str:
    if not is_markdown:
        return one_line(passage)
    return one_line(as_read(_RUNS_ON.sub(r"\1 ·", _TABLE_RULE.sub("", passage))))


class _PassagesView(View):
    layouts = (COLUMNS,)
    is_spaced = True

    def suits(self) -> bool:
        return (
            super().suits()
            and all(
                self.frame[name].dtype.kind in "if" for name in ("score", "page", "start", "end")
            )
            and all(
                type(one["passage"]) is type(one["url"]) is type(one["hash"]) is str
                and all(type(one[name]) in (str, type(None)) for name in ("title", "matched"))
                for one in self.records
            )
        )

    def columns(self) -> list[Column]:
        return [Column("Passage", self._passage, is_prose=True), HASH]

    def notes(self) -> list[str]:
        if not self.records:
            return ["No passage holds any of those words."]
        pages = count(len(self.frame[["hash", "url"]].drop_duplicates()), "document")
        return [f"{self.extent('passage')} from {pages}."]

    def _passage(self, record: ShownRow) -> list[Line]:
        attrs, url = self.frame.attrs, record["url"]
        facts = [
            "abstract" if record["hash"] in attrs.get("abstracts", ()) else "",
            place_label(record["page"], record["start"], record["end"]) or "not in the stored page",
            "" if record["score"] is None else f"score {record['score']:.2f}",
        ]
        about = "· " + " · ".join(filter(None, facts))
        target = f"{url.partition('#')[0]}#page={record['page']}" if record["page"] else url
        source = title_link(target, record["title"] or url, 120) + " " + dim(about)
        words = readable(record["passage"], record["hash"] not in attrs.get("plain_text", ()))
        terms = terms_of(str(record["matched"] or ""))
        return [
            Line(f"{url} {about}", lambda _: source),
            Line(words, lambda _: highlighted(words, spans_of(terms, words)), "title", wraps=True),
        ]


class Passages(Table):
    """The table that `passages` returns, with the matching words marked."""

    _views = (_PassagesView,)
