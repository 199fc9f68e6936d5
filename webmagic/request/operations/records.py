"""Records: a database's export, as a scholarly search that the user ran elsewhere."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Annotated, Any, ClassVar

from msgspec import field

from webmagic.request.operations.search import (
    MAX_QUERY_CHARS,
    SEARCH,
    SearchRequest,
    SearchSnapshot,
)
from webmagic.request.operations.supplied import FileOperation, FileOptions
from webmagic.request.options import Expected, Option
from webmagic.request.snapshot import Int64
from webmagic.text import count, one_line, strip_controls
from webmagic.text.urls import mask_in_text


def _source(given: Any) -> str:
    if not (isinstance(given, str) and len(given) <= 100):
        raise Expected("the name of a database, such as Embase")
    return one_line(given)


def _query(given: Any) -> str:
    if not (isinstance(given, str) and len(given) <= 10 * MAX_QUERY_CHARS):
        raise Expected(f"the search as text, of at most {10 * MAX_QUERY_CHARS:,} characters")
    return strip_controls(given).strip()  # a strategy's numbered lines stay lines


class RecordsOptions(FileOptions, total=False):
    source: Annotated[str | None, Option("the database that it came from", "NAME", _source)]
    query: Annotated[str | None, Option("the search that you ran there", "TEXT", _query)]


class RecordsRequest(SearchRequest, kw_only=True):
    """The file, and the user's word on where it came from. A search's options are never set."""

    query: str = ""
    limit: Int64 = 0
    sites: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    since: str | None = None
    region: str | None = None
    source: str = ""
    name: str
    content: str

    def options(self) -> dict[str, Any]:
        return {}


class RecordsSnapshot(SearchSnapshot, kw_only=True, tag="records"):
    """A kind of its own, so that it can never answer a search of its query."""

    NEWEST_FORMAT: ClassVar[int] = 1

    request: RecordsRequest

    @property
    def subject(self) -> str:
        return self.request.name

    @property
    def query(self) -> str:
        return self.request.query or self.request.name

    def has_same_content(self, other: SearchSnapshot) -> bool:
        return self.bodies == other.bodies


class Records(FileOperation):
    name = "records"
    singular = "export"
    plural = "exports"
    options_type = RecordsOptions
    snapshot_type = RecordsSnapshot
    column_types = SEARCH.column_types
    rows_like = SEARCH
    why_not_repeated = (
        "is an export, so its search cannot be run again from here.",
        "Add a newer export, and dedupe the two.",
    )

    def arguments(self, source: object, query: object, secrets: Collection[str]) -> dict[str, Any]:
        parsed = self.parse_options({"source": source, "query": query})
        return {name: mask_in_text(text, secrets) for name, text in parsed.items()}

    def summary(self, snapshots: Sequence[RecordsSnapshot], asked: int) -> str:
        read = [snapshot for snapshot in snapshots if not snapshot.error]
        summary = (
            f"{count(sum(len(one.rows) for one in read), 'record')} added" if read else "failed"
        )
        return summary + (f" from {len(read):,} of {count(asked, 'file')}" if asked > 1 else "")


RECORDS = Records()
