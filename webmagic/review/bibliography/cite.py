"""Writing a frame's works to a file, in the format that its suffix names."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from msgspec.structs import asdict

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, suggestion, warn
from webmagic.frames.table import Table
from webmagic.frames.text_type import text_column
from webmagic.frames.validate import require
from webmagic.frames.views import markup
from webmagic.frames.views.view import Column, Line, ShownRow, View, tally
from webmagic.review.bibliography.merge import entries_in
from webmagic.review.decisions.sheet import is_as_written, new_sheet, sheet_rows, warn_of_edited
from webmagic.review.duplicates.dedupe import as_works
from webmagic.storage.atomic_files import AtomicFile, read_file
from webmagic.text import count, one_line
from webmagic.text.option_names import spell
from webmagic.works.entry import CHECKSUM, SIGNATURE, Entry, keyed
from webmagic.works.formats.supported import USE_A_SUFFIX, WRITERS, Writer

COLUMNS = ("key", "type", "title", "author", "year", "doi", "url", "evidence", "accessed", "hash")


def cite(
    session: Session,
    frame: pd.DataFrame,
    path: Path,
    *,
    notes: str | Iterable[str] | None = None,
    titles: bool = True,
) -> pd.DataFrame:
    if path.suffix.lower() == ".xlsx":
        return _screening_sheet(as_works(frame, "cite", titles=titles), path.expanduser(), notes)
    if not (form := WRITERS.get(path.suffix.lower())):
        cause = f"The suffix of {path.name or path} names no bibliography format."
        raise WebError(Code.INVALID_INPUT, cause, USE_A_SUFFIX)
    require(frame, "cite", ["url", "title", "retrieved_at", "hash"], "search, fetch or dedupe")
    # In a note, which is all that both ASReview and Rayyan give back.
    carried = ["work_id"] if form.suffix == ".ris" else []
    works = keyed(entries_in(session, frame, carried + _note_columns(frame, notes), titles=titles))
    _save(path.expanduser(), works, form)
    if not works:
        warn(f"The table has no rows, so {path.name} has no entries.")
    for flag in ("retracted", "withdrawn"):
        if keys := [key for key, work in works.items() if getattr(work, flag)]:
            warn(f"{path.name} cites {count(len(keys), f'{flag} work')}: {', '.join(keys)}")
    rows = [
        asdict(work)
        | work.evidence._asdict()
        | {"key": key, "type": work.work_type, "author": work.author_line}
        | {"evidence": work.evidence.level}
        for key, work in works.items()
    ]
    columns = {name: text_column(one[name] for one in rows) for name in COLUMNS if name != "year"}
    columns["year"] = pd.Series([one["year"] or None for one in rows], dtype="Int64")
    return Bibliography(columns, columns=list(COLUMNS))


def _screening_sheet(
    works: pd.DataFrame, path: Path, notes: str | Iterable[str] | None
) -> pd.DataFrame:
    rows = sheet_rows(works, _note_columns(works, notes))
    with _writing(path):
        if (old := read_file(path)) and not is_as_written(old):
            warn_of_edited(path.name, old, works)
            rows.attrs["left_alone"] = True
        elif content := new_sheet(rows, old):
            _replace(path, content)
    return rows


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


def _save(path: Path, works: Mapping[str, Entry], form: Writer) -> None:
    """Replace a bibliography, unless that would lose something of its owner's.

    Each entry carries a checksum of its own text, so an edit shows on any machine.
    """
    # In order of key, so that sorting the table does not change the file.
    content = form.join([_sealed(form.write(key, works[key])) for key in sorted(works)])
    with _writing(path):
        old = (read_file(path) or b"").decode("utf-8-sig", errors="replace")
        pieces = [piece.strip() for piece in form.split(old.replace("\r\n", "\n")) if piece.strip()]
        if foreign := next((piece for piece in pieces if not _is_ours(piece, form)), None):
            cause = f"{path} holds an entry, an edit or a comment that cite did not write, which "
            cause += f"would be lost. The first is in: {one_line(foreign[:400], 70)}"
            fix = (
                "Name another file, or move your changes into the table (see notes) and delete it."
            )
            raise WebError(Code.INVALID_INPUT, cause, fix)
        if pieces and not works:
            cause = f"The table has no rows, so every entry in {path} would be lost."
            raise WebError(Code.INVALID_INPUT, cause, "Check the screening, or delete that file.")
        _replace(path, content.encode())


def _replace(path: Path, content: bytes) -> None:
    target = path.resolve()  # a link to a shared bibliography stays a link
    with AtomicFile(target.parent) as atomic:
        atomic.file.write(content)
        atomic.commit(target)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"Cannot write {path}: {error.strerror or error}."
        raise WebError(Code.INVALID_INPUT, cause, "Name a file in a writable folder.") from None


def _sealed(entry: str) -> str:
    """Fill in the checksum, which is the last field."""
    before, label, after = entry.rpartition(CHECKSUM)
    # White space is left out, since git and editors change it unasked.
    digest = hashlib.sha256("".join(entry.split()).encode(errors="replace")).hexdigest()
    return f"{before}{label} {digest[:8]}{after}"


def _is_ours(piece: str, form: Writer) -> bool:
    before, label, after = piece.rpartition(CHECKSUM)
    if not label:
        return SIGNATURE in piece and bool(form.former_entry and form.former_entry.fullmatch(piece))
    return _sealed(before + label + after[len(" 01234567") :]) == piece


class _BibliographyView(View):
    layouts = (COLUMNS,)

    def suits(self) -> bool:
        return super().suits() and all(
            type(one["key"]) is type(one["evidence"]) is str for one in self.records
        )

    def columns(self) -> list[Column]:
        return [Column("Work", _work, is_prose=True), Column("Evidence and hash", _evidence)]

    def notes(self) -> list[str]:
        evidence = self.frame["evidence"].dropna()
        summary = tally(evidence, sorted(set(evidence)))
        return [self.extent("entry", "entries") + (summary and f": {summary}") + "."]


class Bibliography(Table):
    """The table that `cite` returns: a row for each entry written."""

    _views = (_BibliographyView,)


def _work(record: ShownRow) -> list[Line]:
    entry = one_line(f"{record['key']} [{record['evidence']}] {record['title']}", 160)
    facts = [record["author"] and one_line(record["author"], 90), record["year"], record["type"]]
    details = markup.dim(markup.text(" · ".join(str(fact) for fact in facts if fact)))
    key = markup.line(markup.text(record["key"]), "font-family:monospace;font-size:12px")
    return [
        Line(entry, lambda _: markup.title_link(str(record["url"]), record["title"], 200), "title"),
        Line("", lambda _: markup.line(details) + key),
    ]


def _evidence(record: ShownRow) -> list[Line]:
    look = markup.badge if record["evidence"] == "unread" else markup.text
    return [
        Line(record["evidence"], look, "unprinted"),
        Line(record["hash"] or "", markup.short_hash, "unprinted"),
    ]
