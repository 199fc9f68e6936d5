"""A work's fields, declared once for providers, pages, exports, snapshots and bibliographies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import asdict, fields

_Int64 = Annotated[int, Meta(ge=1 - 2**63, le=2**63 - 1)]  # what a table's column can hold


class Name(NamedTuple):
    """A name whose parts the source tells apart, so that nothing has to guess them."""

    family: str  # the whole name, for an organisation or a person with one name
    given: str = ""
    suffix: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, self))


class Work(Struct, frozen=True, omit_defaults=True):
    """What one source says of a work or a web page, as plain text.

    The names are the stored format and the order is the plugins' interface, so a new field goes
    last and has a default, which is never stored.
    """

    url: str = ""
    title: str | None = None
    snippet: str | None = None
    author: str | None = None  # leave unset when `authors` is given
    published: str | None = None  # YYYY-MM-DD, only when the day is really known
    # The rest is for scholarly providers.
    authors: Sequence[Name | str] = ()  # a `Name` wherever the service tells the parts apart
    doi: str | None = None  # bare, such as 10.1000/xyz
    year: _Int64 | None = None
    venue: str | None = None
    abstract: str | None = None
    cited_by: _Int64 | None = None
    open_access_url: str | None = None
    retracted: bool | None = None  # None when the service does not say
    work_type: str | None = None  # a CSL type, such as article-journal; "article" for preprints
    volume: str | None = None
    issue: str | None = None
    pages: str | None = None  # or the article number, where there are none
    pmid: str | None = None  # PubMed's id, as digits
    editors: Sequence[Name | str] = ()
    keywords: Sequence[str] = ()
    publisher: str | None = None  # of a thesis or a report, the institution
    series: str | None = None
    isbn: str | None = None
    genre: str | None = None  # the kind of thesis or report, such as "PhD thesis"
    version: str | None = None  # of software or data
    withdrawn: bool = False
    captured_at: str | None = None  # ISO time, for a web archive's copy of a page

    @property
    def author_line(self) -> str | None:
        """Its authors as a table's `author` column has them."""
        return "; ".join(map(str, self.authors)) if self.authors else self.author

    def without_blanks(self) -> Work:
        """Return it with every empty field unset, and so left out of a snapshot."""
        return Work(**{name: value for name, value in asdict(self).items() if value})


class Hit(Work, frozen=True):
    """One search result. The broker folds its white space, cuts its snippet and stores it."""

    url: str
    # Set by the broker, which stores `authors` as text: the same again, if any came in parts.
    names: Sequence[Name | str] = ()


TEXT_FIELDS = tuple(field.name for field in fields(Work) if field.type == str | None)
