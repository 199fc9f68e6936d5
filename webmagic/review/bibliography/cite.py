"""Writing a frame's works to a file, in the format that its suffix names."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, suggestion, warn
from webmagic.frames.table import Table
from webmagic.frames.validate import require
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
from webmagic.frames.views.static_view import StaticView, extent, has_only
from webmagic.frames.views.view import SHOWN_ROWS, ShownRow, View, records_of
from webmagic.review.bibliography.merge import works_in
from webmagic.review.bibliography.saving import BibliographyFormat, save
from webmagic.text import count, one_line
from webmagic.text.option_names import spell
from webmagic.works.cite_keys import keyed
from webmagic.works.formats import bibtex_writer, csl_writer, ris_writer

COLUMNS = ("key", "type", "title", "author", "year", "doi", "url", "evidence", "accessed", "hash")
_FORMATS: dict[str, BibliographyFormat] = {
    ".bib": bibtex_writer,
    ".ris": ris_writer,
    ".json": csl_writer,
}


def cite(
    session: Session,
    frame: pd.DataFrame,
    path: Path,
    *,
    notes: str | Iterable[str] | None = None,
    titles: bool = True,
) -> pd.DataFrame:
    if not (form := _FORMATS.get(path.suffix.lower())):
        cause = f"The suffix of {path.name or path} names no bibliography format."
        raise WebError(Code.INVALID_INPUT, cause, "Use .bib, .ris, or .json for CSL-JSON.")
    require(frame, "cite", ["url", "title", "retrieved_at", "hash"], "search, fetch or dedupe")
    works = keyed(works_in(session, frame, _note_columns(frame, notes), titles=titles))
    save(path.expanduser(), works, form)
    if not works:
        warn(f"The table has no rows, so {path.name} has no entries.")
    for flag in ("retracted", "withdrawn"):
        if keys := [key for key, work in works.items() if getattr(work, flag)]:
            warn(f"{path.name} cites {count(len(keys), f'{flag} work')}: {', '.join(keys)}")
    rows = [
        work._asdict() | {"key": key, "author": "; ".join(map(str, work.authors))}
        for key, work in works.items()
    ]
    cited = Bibliography({name: [one[name] or None for one in rows] for name in COLUMNS})
    return cited.astype({"year": "Int64"})


def _note_columns(frame: pd.DataFrame, notes: str | Iterable[str] | None) -> list[str]:
    if notes is None:
        return []
    names = list(notes) if isinstance(notes, Iterable) and not isinstance(notes, str) else [notes]
    for name in names:
        if not (isinstance(name, str) and name in frame.columns):
            cause = f"{spell('notes')} names {one_line(repr(name), 60)}, which is not a column."
            nearest = suggestion(str(name), list(map(str, frame.columns)))
            raise WebError(Code.INVALID_INPUT, cause, nearest or "Name the table's own columns.")
    return names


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


def _cells(record: ShownRow) -> list[Markup]:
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
