"""Telling the columns of a search or fetch from a user's columns of the same names.

A name cannot tell: people add a `year` to results, and write over the `language` of pages. So a
new table keeps fingerprints of its values, and a column is ours while it holds no others.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

import pandas as pd

from webmagic.frames.views.view import values_of
from webmagic.request.operations import fetch, search

Fingerprints = Mapping[str, frozenset[int]]  # by column. They hold for this process alone

# A view shows these as they stand, whoever wrote them.
EDITABLE = ("query", "title", "url", "snippet", "text", "hash")

# A merged table's view leaves out `doi`, so that says nothing.
_SCHOLARLY = frozenset(search.SCHOLARLY_COLUMNS) - {*search.COLUMNS, "doi"}
_OF_A_PAGE = frozenset(fetch.COLUMNS) - {*search.COLUMNS, "doi"}
_FLAGS = (True, False, None)
_CHOICES = {"status": (*get_args(fetch.Status), None), "truncated": _FLAGS, "retracted": _FLAGS}


def fingerprints_of(columns: Mapping[str, Sequence[Any]]) -> Fingerprints:
    values = {name: set(column) for name, column in columns.items() if name not in EDITABLE}
    values["retrieved_at"] = set(map(datetime.fromisoformat, values["retrieved_at"]))
    if "status" in columns:
        values["status"] = set(with_addresses(columns["url"], columns["status"]))
    return {name: fingerprint(column) for name, column in values.items()}


def fingerprint(values: Iterable[Any]) -> frozenset[int]:
    return frozenset(map(hash, [*values, None]))


def combined(known: Sequence[Fingerprints | None]) -> Fingerprints | None:
    """Return those of tables that were stacked or joined, unless one of them has none."""
    kept = list(filter(None, known))
    if not kept or len(kept) < len(known):
        return None
    names = {name for one in kept for name in one}
    return {name: frozenset[int]().union(*(one.get(name, ()) for one in kept)) for name in names}


def still_ours(frame: pd.DataFrame, known: Fingerprints) -> dict[str, bool]:
    names = sorted(known)  # so that equal tables pickle to equal bytes
    return {name: is_ours(name, _cells(frame, name), known, frame.columns) for name in names}


def fingerprints_again(frame: pd.DataFrame, ours: Mapping[str, bool]) -> Fingerprints:
    return {name: fingerprint(_cells(frame, name) if ours[name] else ()) for name in ours}


def with_addresses(urls: Iterable[Any], statuses: Iterable[Any]) -> Iterable[Any]:
    """A status goes with its page, since "ok" is ours, but not for a page that failed."""
    return (row for row in zip(urls, statuses, strict=True) if row[1] is not None)


def _cells(frame: pd.DataFrame, name: str) -> Iterable[Any]:
    column = frame.get(name)
    if not isinstance(column, pd.Series):  # it is absent, or repeated
        return []
    if name != "status":
        return values_of(column)
    urls = _cells(frame, "url")
    return with_addresses(urls, values_of(column)) if urls else []


def is_ours(
    name: str, values: Iterable[Any], known: Fingerprints | None, columns: Collection[Any]
) -> bool:
    """With no fingerprints, as in an old pickle, judge by the values and the other `columns`."""
    if name in _OF_A_PAGE and "body_hash" not in (known or columns):
        return False
    if name in EDITABLE and name not in (known or ()):
        return all(value is None or type(value) is str for value in values)
    try:
        distinct = set(values)
    except TypeError:  # lists, which we never put in a cell
        return False
    if known:
        return name in known and known[name].issuperset(map(hash, distinct))
    is_of_a_work = name in _SCHOLARLY or (name == "doi" and "body_hash" not in columns)
    if is_of_a_work and not _SCHOLARLY.issubset(columns):
        return False
    return distinct.issubset(_CHOICES.get(name, distinct))
