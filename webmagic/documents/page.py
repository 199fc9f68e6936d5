"""What reading a body gives."""

from __future__ import annotations

from typing import Literal, NamedTuple

from webmagic.works.work import Work

_TRY_A_READER = "A hosted reader may get further: try --provider jina."
_TRY_A_BROWSER = "Try --provider browser, or a hosted reader such as --provider jina."
BLOCKED = f"The site sent a bot challenge in place of the page. {_TRY_A_READER}"
NEEDS_SCRIPTS = f"The page has no text until its JavaScript runs. {_TRY_A_BROWSER}"
NO_TEXT = f"The page has no text. {_TRY_A_BROWSER}"
UNCOVERED = "The page hides this text until its JavaScript runs, so a browser may show another."
PAYWALLED = "The page says that it is for subscribers, so this may be only part of its text."
NO_FULL_TEXT = "The file has only the article's abstract or record, not its full text."


class Page(NamedTuple):
    """A document's main text as Markdown, and its metadata.

    An immutable value, made for each body that is read. A fetch copies it into a snapshot.
    """

    text: str = ""
    title: str | None = None
    authors: tuple[str, ...] = ()
    published: str | None = None  # YYYY-MM-DD, only when the day is known
    year: int | None = None
    doi: str | None = None
    venue: str | None = None
    site: str | None = None
    language: str | None = None
    format: str = "html"  # a name in `formats.FORMATS`
    status: Literal["ok", "blocked", "empty"] = "ok"
    notice: str | None = None
    encoding: str | None = None
    page_starts: tuple[int, ...] = ()  # for a PDF, the offset in `text` of each page
    publication: Work | None = None  # what else a scholarly page says for its citation
    unread: bool = False  # its reader was stopped, and may finish another time

    @property
    def has_failed(self) -> bool:
        """Whether it is a document that gave no text, such as a damaged or scanned PDF."""
        return bool(self.notice) and not self.text and self.format != "data"

    @property
    def author(self) -> str | None:
        return "; ".join(self.authors) or None


EMPTY_BODY = Page(format="text", status="empty", notice=NO_TEXT)
