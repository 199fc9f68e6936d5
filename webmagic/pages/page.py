"""What reading a body gives."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Page(NamedTuple):
    """A page's main text as Markdown, and what it says about itself."""

    text: str = ""
    title: str | None = None
    authors: tuple[str, ...] = ()
    published: str | None = None  # YYYY-MM-DD, only when the day is known
    year: int | None = None
    doi: str | None = None
    venue: str | None = None
    site: str | None = None
    language: str | None = None
    kind: Literal["html", "pdf", "text", "data"] = "html"
    status: Literal["ok", "blocked", "empty"] = "ok"
    notice: str | None = None
    encoding: str | None = None
    page_starts: tuple[int, ...] = ()  # for a PDF, the offset in `text` of each page

    @property
    def author(self) -> str | None:
        return "; ".join(self.authors) or None
