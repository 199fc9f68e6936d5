"""A reading: what `tables` or `links` returned for a stored page. It sends nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Struct

from webmagic.errors import Code, WebError
from webmagic.request.operations.recorded_result import ResultOperation, ResultSnapshot
from webmagic.request.options import Option, bad_value
from webmagic.request.snapshot import Hash, Word


class ReadingOptions(TypedDict, total=False):
    function: Annotated[str, Option("tables or links", "NAME", str)]
    decimal: Annotated[str, Option("the decimal mark of a column such as 51,544", "MARK", str)]


class ReadingRequest(Struct, omit_defaults=True):
    """A new option defaults to None, and is then absent. Declare it in `ReadingOptions` too."""

    page: Hash
    function: Word
    decimal: Literal[".", ","] | None = None


class ReadingSnapshot(ResultSnapshot, kw_only=True, tag="reading"):
    request: ReadingRequest

    @property
    def subject(self) -> str:
        return self.request.page


class Reading(ResultOperation):
    name = "reading"
    plural = "readings"
    subject = "page"
    options_type = ReadingOptions
    snapshot_type = ReadingSnapshot

    def refusal(self, snapshot: ReadingSnapshot) -> WebError:
        function, page = snapshot.request.function, snapshot.request.page
        cause = f"{snapshot.hash[:19]} is what {function} returned for a page, and not the page."
        return WebError(Code.INVALID_INPUT, cause, f'Call webmagic.{function}("{page}").')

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


READING = Reading()
