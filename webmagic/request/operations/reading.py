"""A reading: what `tables` or `links` returned for a stored page. It sends nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Struct

from webmagic.errors import Code, WebError
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.options import Option, bad_value
from webmagic.request.snapshot import Hash, Snapshot, Word


class ReadingOptions(TypedDict, total=False):
    function: Annotated[str, Option("tables or links", "NAME", str)]
    decimal: Annotated[str, Option("the decimal mark of a column such as 51,544", "MARK", str)]


class ReadingRequest(Struct, omit_defaults=True):
    """A new option defaults to None, and is then absent. Declare it in `ReadingOptions` too."""

    page: Hash
    function: Word
    decimal: Literal[".", ","] | None = None


class ReadingSnapshot(Snapshot, kw_only=True, tag="reading"):
    """Its body is the result, as JSON."""

    request: ReadingRequest

    @property
    def subject(self) -> str:
        return self.request.page

    @property
    def outcome(self) -> str:
        return "ok"

    @property
    def is_consistent(self) -> bool:
        return bool(self.body_hash)


class Reading(Operation):
    name = "reading"
    plural = "readings"
    subject = "page"
    options_type = ReadingOptions
    snapshot_type = ReadingSnapshot
    bodies_travel = True
    sends = False

    def repeat(self, snapshot: ReadingSnapshot) -> UserRequest:
        error = _not_a_page(snapshot)
        return UserRequest(self, snapshot.subject, None, {}, error=error)

    def columns(self, snapshots: Sequence[ReadingSnapshot]) -> dict[str, list[Any]]:
        raise _not_a_page(snapshots[0])

    def describe(self, request: Mapping[str, Any]) -> str:
        options = {name: value for name, value in request.items() if name != "function"}
        return super().describe(options | {"page": f"{request.get('function')}({request['page']})"})


def decimal_mark(thousands: str | None, decimal: str | None) -> str | None:
    """Return the mark that the two settle. Spaces and apostrophes always group, and settle none."""
    if thousands not in (None, ",", ".", " ", "'"):
        raise bad_value("thousands", thousands, "a comma, a point, a space or an apostrophe")
    if decimal not in (None, ".", ",") or (decimal and decimal == thousands):
        raise bad_value("decimal", decimal, '"." or ",", whichever does not mark thousands')
    return decimal or {",": ".", ".": ","}.get(thousands or "")


def _not_a_page(snapshot: ReadingSnapshot) -> WebError:
    function, page = snapshot.request.function, snapshot.request.page
    cause = f"{snapshot.hash[:19]} is what {function} returned for a page, and not the page."
    return WebError(Code.INVALID_INPUT, cause, f'Call webmagic.{function}("{page}").')


READING = Reading()
