"""Lists of queries and addresses, as people paste and save them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from webmagic.errors import Code, WebError
from webmagic.text.markdown import LINK, address_of, without_fences
from webmagic.text.urls import is_web_url

_BULLET = re.compile(r"(?:[-*+–—]\s+(?:\[[ xX]\]\s+)?|[•◦▪‣·●○■⁃・\uf0b7\uf0a7]\s*)(?=\S)")
_NUMBER = re.compile(r"(?:\(?(\d{1,4})[.)]|\[(\d{1,4})\])\s+(?=\S)")
_WRAPPED = re.compile(
    r"""(?:<(.*)>|"(.*)"|'(.*)'|“(.*)”|‘(.*)’|`(.*)`|\((.*)\)|\[(.*)\](?!:))[.,;]?"""
)
_LABEL = re.compile(r".*?\s(?=[<(\[\"“`]?https?://)")
# A space alone may be part of a file's name, but these start a remark.
_REMARK = re.compile(r"\s(?:(?:[-–—|]\s|#)(?!.*\.\w{3,4}$)|\([^()]*\)$)")
_EDGES = " \t\r\n\u00a0\u3000\u200b\u200e\u200f\u2060\ufeff"


def cells_of(given: Any, column: str) -> list[str]:
    """Return the non-blank entries of a string, a collection, or a frame's `column`."""
    if hasattr(given, "columns"):
        if column not in list(given.columns):
            present = ", ".join(map(str, given.columns)) or "none"
            cause = f"The table has no {column} column (it has: {present})."
            raise WebError(Code.INVALID_INPUT, cause, "Pass the column that you mean.")
        given = column_of(given, column)
        if column == "query":
            given = dict.fromkeys(given)  # a search table repeats its query on every row
    elif isinstance(given, str):
        given = without_fences(given).splitlines()
    elif isinstance(given, bytes | Mapping) or not isinstance(given, Iterable):
        raise _not_text(given, column)
    elif isinstance(given, set | frozenset):
        given = sorted(given, key=str)  # a set's order changes from run to run
    cells = []
    for cell in given:
        if isinstance(cell, str):
            if trimmed := cell.strip(_EDGES).strip():
                cells.append(trimmed)
        elif not is_missing(cell):
            raise _not_text(cell, column)
    return cells


def column_of(table: Any, name: str) -> Any:
    if hasattr(table[name], "columns"):  # iterating over it would give the columns' names
        cause = f"The table has more than one {name} column."
        raise WebError(Code.INVALID_INPUT, cause, "Pass the column that you mean.")
    return table[name]


def queries_in(given: Any) -> list[str]:
    cells = cells_of(given, "query")
    if len(cells) == 1 or hasattr(given, "columns"):
        return cells  # a lone query is no list: it goes exactly as typed
    return _unnumbered(cells) or _unbulleted(cells)


def _unnumbered(cells: list[str]) -> list[str] | None:
    """Drop numbers only where they count the lines: "1. FC Köln" is a query."""
    markers = [found for cell in cells if (found := _NUMBER.match(cell))]
    numbers = [int(marker[1] or marker[2]) for marker in markers]
    bare = [marker.string[marker.end() :] for marker in markers]
    rising = all(1 <= later - earlier <= 3 for earlier, later in pairwise(numbers))
    # No list starts at a year, as the law reports "[2019] UKSC 41" and "[2020] UKSC 5" do.
    counted = rising and len(bare) == len(cells) and len(set(bare)) > 1 and numbers[0] < 1000
    return bare if counted else None


def _unbulleted(cells: list[str]) -> list[str]:
    markers = [_BULLET.match(cell) for cell in cells]
    marked = [marker.string for marker in markers if marker]
    if len(marked) == 1 and marked[0][0] in "*+":
        return cells  # a wildcard, as in "* is the new black"
    return [
        cell[found.end() :] if found else cell for cell, found in zip(cells, markers, strict=True)
    ]


def addresses_in(given: Any) -> list[str]:
    cells = cells_of(given, "url")
    # An address may end in a comma, but not every address of a list.
    if len(cells) > 1 and all(cell.endswith((",", ";")) for cell in cells[:-1]):
        cells = [cell.rstrip(",; ") or cell for cell in cells]
    return [cell if is_web_url(cell) and " " not in cell else _unwrap(cell) for cell in cells]


def _unwrap(cell: str) -> str:
    """Return the one address on a line. A line with several is left whole, to be refused."""
    if marker := _BULLET.match(cell) or _NUMBER.match(cell):
        cell = cell[marker.end() :]
    if links := [address_of(link) for link in LINK.finditer(cell) if link["address"]]:
        is_alone = len(links) == 1 and "://" not in LINK.sub("", cell)
        return links[0] if is_alone else cell
    if len(re.findall(r"(?<![/=])https?://", cell)) > 1:
        return cell
    if not is_web_url(cell) and (label := _LABEL.match(cell)):
        cell = _without_sentence_end(cell[label.end() :])
    if remark := _REMARK.search(cell):
        cell = cell[: remark.start()].rstrip()
    if wrapped := _WRAPPED.fullmatch(cell):
        return wrapped[wrapped.lastindex or 0].strip() or cell
    return cell


def _without_sentence_end(address: str) -> str:
    """Drop what closes the words before an address, as in "Title (see https://…)."."""
    address = address.rstrip(".,;")
    return address.removesuffix(")") if address.count(")") > address.count("(") else address


def is_missing(cell: object) -> bool:
    return cell is None or str(cell) in ("nan", "<NA>", "NaT")


def _not_text(value: object, column: str) -> WebError:
    return WebError(
        Code.INVALID_INPUT,
        f"A {column.replace('url', 'URL')} must be text, not {type(value).__name__}.",
        f"Give a string, a list or Series of strings, or a table with a {column} column.",
    )
