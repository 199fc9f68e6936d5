"""The stored pages and files of one check, as the texts in which quotations are sought."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from webmagic.broker import uses
from webmagic.broker.session import Body, Session, no_page
from webmagic.citations.quotations.searchable import Searchable, Span, Syntax
from webmagic.documents.html.read_html import read_text_nodes, read_whole_text
from webmagic.documents.page import Page
from webmagic.documents.plain import decode, size_of
from webmagic.documents.read import Read
from webmagic.documents.sniff import SNIFFED_BYTES, Sample
from webmagic.errors import Code, WebError
from webmagic.frames.passages_table import is_markdown
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.storage.snapshot_codec import is_snapshot, read_snapshot
from webmagic.text import one_line, strip_controls
from webmagic.text.typography import fold_typography, long_words_in

OUTSIDE_MAIN_TEXT = "outside the main text"
MAX_FILE_BYTES = 100_000_000

_HYPHENATED = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HYPHENS = str.maketrans("\u2010\u2011", "--")  # which older readers left in the text
# Beside a sign, between a number and its unit, and before a closing mark. Never within a number.
_THIN_SPACE = re.compile(
    r" ?(?=[=<>≤≥±×%°)]|[,;.] )|(?<=[=<>≤≥±×(]) ?|(?<=\d) ?(?=[^\W\d_])(?![eE][-−+]?\d)"
)
_UNKNOWN = "\ufffd"
_AFTER_UNKNOWN = re.compile(r"(?<=\ufffd)\S|(?<=\ufffd )[\d.]")


class _PdfText(Searchable):
    """Confirms nothing that holds or touches a glyph that was not read, which may be a minus."""

    def find(self, pattern: str | re.Pattern[str], within: Span | None = None) -> Iterator[Span]:
        return (span for span in super().find(pattern, within) if _is_sure(self.text, span))

    def find_markup(self, markdown: str) -> Span | None:
        span = super().find_markup(markdown)
        return span if span and _is_sure(self.stored, span) else None

    @cached_property
    def without_notes(self) -> Searchable | None:
        plain = super().without_notes
        return plain and _PdfText(plain.stored, plain.syntax, plain.removed)


def _is_sure(text: str, span: Span) -> bool:
    start, end = span
    return _UNKNOWN not in text[start : end + 1] and not _AFTER_UNKNOWN.match(text, start)


def as_title(folded: str) -> str:
    """A writer may change a title's capitals, and put a comma or a stop inside its marks."""
    return folded.casefold().rstrip(".,")


class Source:
    """One snapshot, for one check. Each of its texts is read and folded when first needed.

    A page that was not read is an error, since "not found" would say that it had been.
    """

    def __init__(self, session: Session, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._session = session
        self._syntax: Syntax = "markdown" if is_markdown(snapshot) else "prose"
        if not isinstance(snapshot, FetchSnapshot | CaptureSnapshot):
            raise no_page(snapshot, "Fetch the row's url, and use that hash.")
        if isinstance(snapshot, FetchSnapshot) and snapshot.text:
            starts = tuple(snapshot.page_starts or ())
            self.page = Page(snapshot.text, format=snapshot.document or "", page_starts=starts)
        elif snapshot.outcome == "ok":
            self.page = self._read_body()
        else:
            raise self._unread(snapshot.outcome)

    @cached_property
    def title(self) -> str:
        return as_title(fold_typography(getattr(self.snapshot, "title", None) or ""))

    @cached_property
    def main(self) -> Searchable:
        kind = _PdfText if self.page.format == "pdf" else Searchable
        return kind(self.page.text, self._syntax)

    @cached_property
    def whole(self) -> Searchable:
        """All that a web page shows. The main text of any other format is its whole."""
        return Searchable(self._read_html(read_whole_text), "markdown")

    @cached_property
    def main_words(self) -> set[str]:
        return long_words_in(self.page.text)

    @cached_property
    def whole_words(self) -> set[str]:
        return long_words_in(self._read_html(read_text_nodes))

    def texts(self) -> Iterator[Searchable]:
        yield self.main
        yield self.whole

    def page_at(self, offset: int) -> int | None:
        """Return the page of a PDF, counted from 1, that holds an offset of the main text."""
        return bisect_right(self.page.page_starts, offset) or None

    def respelled(self, quotation: str) -> str:
        """Take the stored spelling where a PDF leaves it open.

        That is a word broken at a hyphen that may be its own, and a thin space, as in "n = 12".
        """
        if self.page.format != "pdf":
            return quotation
        spell = self._spellings.get
        spelt = _HYPHENATED.sub(lambda word: spell(word[0].replace("-", ""), word[0]), quotation)
        parts = [part for part in _THIN_SPACE.split(spelt) if part]
        found = parts[1:] and re.search(" ?".join(map(re.escape, parts)), self.main.text)
        return found[0] if found else spelt

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """The PDF reader ends a line after such a word, and wraps no other."""
        ends = (line.rpartition(" ")[2] for line in self.page.text.split("\n"))
        words = (word for end in ends for word in _HYPHENATED.findall(end.translate(_HYPHENS)))
        return {word.replace("-", ""): word for word in words}

    def _read_html(self, read: Read[str]) -> str:
        is_a_readers = isinstance(self.snapshot, FetchSnapshot) and not self.snapshot.original
        if self.page.format != "html" or is_a_readers:
            return ""
        body = self._session.document_of(self.snapshot)
        with body.file as file:
            return read(file, body.content_type, body.url)

    def _read_body(self) -> Page:
        """Read a data file or a captured reply, of which no text is stored."""
        body = self._session.document_of(self.snapshot)
        with body.file as file, self._session.context() as context:
            page = context.reader.page(file, body.content_type, body.url)
            if page.format == "data":
                page = self._read_data(body)
            elif page.format == "text" and "markdown" not in (body.content_type or ""):
                self._syntax = "prose"
        if not page.text:
            raise self._unread(page.notice or "it is a file with no text")
        return page

    def _read_data(self, body: Body) -> Page:
        size = size_of(body.file)
        if Sample(body.file.read(SNIFFED_BYTES), body.content_type, body.url).is_binary:
            return Page()
        if size > MAX_FILE_BYTES:
            raise self._unread(f"it is over {MAX_FILE_BYTES // 10**6} MB")
        body.file.seek(0)
        _, text = decode(body.file.read(), body.content_type, body.url)
        text = strip_controls(text.replace("\r\n", "\n").replace("\r", "\n"))
        # Where semicolons or tabs separate the fields, a comma may be a decimal point.
        header = text[:SNIFFED_BYTES].partition("\n")[0]
        is_csv = header.count(",") > header.count(";") + header.count("\t")
        self._syntax = "csv" if is_csv and "csv" in " ".join(body.names).lower() else "lines"
        return Page(text, format="data")

    def _unread(self, why: str) -> WebError:
        cause = f"No text of {one_line(self.snapshot.subject, 120)} was read ({why.rstrip('.')})."
        return WebError(Code.INVALID_INPUT, cause, "Fetch a readable copy, and use that hash.")


class Library:
    """Opens each page once, from whichever archive has it, and lasts for one check.

    With `cites`, the running cell lists the pages among those that it used.
    """

    def __init__(self, sessions: Sequence[Session], *, cites: bool) -> None:
        self._sessions, self._cites = sessions, cites
        self._opened: dict[str, Source | WebError] = {}

    def open(self, typed: str) -> Source | WebError:
        """Return the page that a hash or a prefix names, or why it cannot be quoted."""
        if typed not in self._opened:
            errors = []
            for session in self._sessions:
                try:
                    self._opened[typed] = self._open_in(session, typed)
                    break
                except WebError as error:
                    if error.code == Code.ABORTED:
                        raise
                    errors.append(error)
            else:
                self._opened[typed] = min(errors, key=lambda one: one.code == Code.NOT_RECORDED)
        return self._opened[typed]

    def readable(self, hashes: Sequence[str]) -> list[Source]:
        opened = map(self.open, hashes)
        return [*dict.fromkeys(one for one in opened if isinstance(one, Source))]

    def _open_in(self, session: Session, typed: str) -> Source:
        objects, digest = session.locate(typed)
        if isinstance(known := self._opened.get(digest), Source):
            return known
        if not is_snapshot(objects, digest):
            cause = f"{digest[:19]} names a body, not a page."
            raise WebError(Code.INVALID_INPUT, cause, "Cite the row's hash, not its body_hash.")
        if self._cites:
            uses.note_hash(session.archive, digest)
        self._opened[digest] = source = Source(session, read_snapshot(objects, digest))
        return source
