"""What the reader of each format makes of a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple


class TextGrid(NamedTuple):
    """One table as plain text, with "" for a blank cell. Short rows are padded on the right."""

    head: list[list[str]]  # if empty, a first row of words above numbers names them
    body: list[list[str]]
    caption: str = ""
    notes: Sequence[str] = ()
    attrs: dict[Any, Any] | None = None  # more for the frame's attrs, such as its page
    language: str | None = None  # as its document declares it
