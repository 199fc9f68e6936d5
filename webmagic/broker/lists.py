"""Lists of queries and addresses, as people paste and save them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from webmagic.errors import Code, WebError

_BULLET = re.compile(r"(?:[-*+–—]\s+(?:\[[ xX]\]\s+)?|[•◦▪‣·]\s*)(?=\S)")
_NUMBER = re.compile(r"\(?(\d{1,4})[.)]\s+(?=\S)")
_LINK = re.compile(r"""\[.*\]\(\s*<?(?P<url>\S+?)>?(?:\s+["'].*["'])?\s*\)[.,;]?""")
_WRAPPED = re.compile(r"""(?:<(.*)>|"(.*)"|'(.*)'|“(.*)”|‘(.*)’|`(.*)`)[.,;]?""")
_EDGES = " \t\r\n\u00a0\u3000\u200b\ufeff"


def cells_of(given: Any, column: str) -> list[str]:
    """Return the non-blank entries of a string, a collection, or a frame's `column`."""
    if hasattr(given, "columns"):
        if column not in list(given.columns):
            present = ", ".join(map(str, given.columns)) or "none"
            cause = f"The table has no {column} column (it has: {present})."
            raise WebError(Code.INVALID_INPUT, cause, "Pass the column that you mean.")
        given = given[column]
        if column == "query":
            given = dict.fromkeys(given)  # a search table repeats its query on every row
    elif isinstance(given, str):
        given = re.split(r"\r\n?|\n", given)
    elif isinstance(given, bytes | Mapping) or not isinstance(given, Iterable):
        raise _not_text(given, column)
    elif isinstance(given, set | frozenset):
        given = sorted(given, key=str)  # a set's order changes from run to run
    cells = []
    for cell in given:
        if isinstance(cell, str):
            if trimmed := cell.strip(_EDGES).strip():
                cells.append(trimmed)
        elif not _is_missing(cell):
            raise _not_text(cell, column)
    return cells


def queries_in(given: Any) -> list[str]:
    cells = cells_of(given, "query")
    if len(cells) == 1 or hasattr(given, "columns"):
        return cells  # a lone query is no list: it goes exactly as typed
    # "1. FC Köln" is a query, so numbers go only where they count the lines.
    numbers = [_NUMBER.match(cell) for cell in cells]
    if all(number and int(number[1]) == place for place, number in enumerate(numbers, 1)):
        return [_NUMBER.sub("", cell, count=1) for cell in cells]
    return [cell[found.end() :] if (found := _BULLET.match(cell)) else cell for cell in cells]


def addresses_in(given: Any) -> list[str]:
    return [cell if cell.startswith("http") else _unwrap(cell) for cell in cells_of(given, "url")]


def _unwrap(cell: str) -> str:
    if marker := _BULLET.match(cell) or _NUMBER.match(cell):
        cell = cell[marker.end() :]
    if link := _LINK.fullmatch(cell):
        return link["url"]
    if wrapped := _WRAPPED.fullmatch(cell):
        return wrapped[wrapped.lastindex or 0].strip() or cell
    return cell


def _is_missing(cell: object) -> bool:
    return cell is None or str(cell) in ("nan", "<NA>", "NaT")


def _not_text(value: object, column: str) -> WebError:
    return WebError(
        Code.INVALID_INPUT,
        f"A {column.replace('url', 'URL')} must be text, not {type(value).__name__}.",
        f"Give a string, a list or Series of strings, or a table with a {column} column.",
    )
