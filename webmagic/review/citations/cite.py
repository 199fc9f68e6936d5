"""Writing a frame's works to a file, in the format that its suffix names."""

from __future__ import annotations

import re
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from webmagic.atomic_files import AtomicFile, read_file
from webmagic.broker.session import Session
from webmagic.display.markup import (
    WRAPPED,
    badge,
    dim,
    frame_table,
    line,
    short_hash,
    text,
    title_link,
)
from webmagic.display.records import SHOWN_ROWS, Record, View, records_of
from webmagic.display.static_view import StaticView, extent, has_only
from webmagic.errors import Code, WebError, warn
from webmagic.frames.table import Table
from webmagic.frames.validate import require
from webmagic.review.citations import bibtex, csl, ris
from webmagic.review.citations.cite_keys import keyed
from webmagic.review.citations.entry import SIGNATURE
from webmagic.review.citations.merge import works_in
from webmagic.text import count, one_line

COLUMNS = ("key", "type", "title", "author", "year", "doi", "url", "evidence", "accessed", "hash")
_FORMATS = {".bib": bibtex, ".ris": ris, ".json": csl}


def cite(session: Session, frame: pd.DataFrame, path: Path, *, titles: bool = True) -> pd.DataFrame:
    if not (writer := _FORMATS.get(path.suffix.lower())):
        cause = f"The suffix of {path.name or path} names no bibliography format."
        raise WebError(Code.INVALID_INPUT, cause, "Use .bib, .ris, or .json for CSL-JSON.")
    require(frame, "cite", ["url", "title", "retrieved_at", "hash"], "search, fetch or dedupe")
    works = keyed(works_in(session, frame, titles=titles))
    # In order of key, so that sorting the table does not change the file.
    _save(path.expanduser(), writer.write(dict(sorted(works.items()))), writer.ENTRY)
    if retracted := [key for key, work in works.items() if work.retracted]:
        warn(f"{path.name} cites {count(len(retracted), 'retracted work')}: {', '.join(retracted)}")
    rows = [
        work._asdict() | {"key": key, "author": "; ".join(map(str, work.authors))}
        for key, work in works.items()
    ]
    cited = Bibliography({name: [one[name] or None for one in rows] for name in COLUMNS})
    return cited.astype({"year": "Int64"})


def _save(path: Path, content: str, entry: re.Pattern[bytes]) -> None:
    try:
        old = (read_file(path) or b"").strip()
        ours = old.count(SIGNATURE.encode())
        if old not in (b"", b"[]") and (not ours or len(entry.findall(old)) > ours):
            cause = f"{path} holds entries or text that cite did not write, which would be lost."
            raise WebError(Code.INVALID_INPUT, cause, "Name another file, or delete that one.")
        target = path.resolve()  # a link to a shared bibliography stays a link
        with AtomicFile(target.parent) as atomic:
            atomic.file.write(content.encode())
            atomic.commit(target)
    except OSError as error:
        cause = f"Cannot write {path}: {error.strerror or error}."
        raise WebError(Code.INVALID_INPUT, cause, "Name a file in a writable folder.") from None


class Bibliography(Table):
    """The table that `cite` returns: a row for each entry written."""

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        if not has_only(self, COLUMNS):
            return None
        records = records_of(self, shown)
        if not all(type(one["key"]) is type(one["evidence"]) is str for one in records):
            return None
        tally = self["evidence"].value_counts().sort_index()
        summary = ", ".join(f"{number:,} {evidence}" for evidence, number in tally.items())
        return StaticView(
            frame_table(["Work", "Evidence and hash"], records, _cells),
            [one_line(f"{one['key']} [{one['evidence']}] {one['title']}", 160) for one in records],
            [
                extent(len(records), len(self), "entry", "entries")
                + (summary and f": {summary}")
                + "."
            ],
        )


def _cells(record: Record) -> list[Markup]:
    title = title_link(str(record["url"]), record["title"], 200)
    facts = [record["author"] and one_line(record["author"], 90), record["year"], record["type"]]
    details = dim(text(" · ".join(str(fact) for fact in facts if fact)))
    evidence = record["evidence"]
    key = line(text(record["key"]), "font-family:monospace;font-size:12px")
    status = line(badge(evidence) if evidence == "unread" else text(evidence))
    return [
        line(line(title) + line(details) + key, WRAPPED),
        status + short_hash(record["hash"] or ""),
    ]
