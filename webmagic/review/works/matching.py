"""Which rows are the same work. In doubt they stay apart, and titles never count."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from webmagic.frames.validate import texts
from webmagic.identifiers import (
    arxiv_id_of,
    canonical_url,
    doi_in_publisher_url,
    doi_of,
)
from webmagic.inputs.addresses import has_masked_secret


class Identity(NamedTuple):
    """What one row says about which work it is. Anything unknown is ""."""

    doi: str
    arxiv: str
    address: str
    open_copy: str = ""
    redirect: str = ""
    fetched: bool = False

    def contradicts(self, other: Identity) -> bool:
        pairs = ((self.doi, other.doi), (self.arxiv, other.arxiv))
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def identify(url: str, doi: str = "", open_access_url: str = "") -> Identity:
    address = canonical_url(url)
    open_copy = open_access_url and canonical_url(open_access_url)
    doi = doi_of(doi, address)
    if arxiv := arxiv_id_of(doi):
        doi = ""  # the journal's DOI for the same paper must not count as a conflict
    return Identity(
        doi, arxiv or arxiv_id_of(address) or arxiv_id_of(open_copy), address, open_copy
    )


def identities(frame: pd.DataFrame) -> list[Identity]:
    names = ("url", "doi", "open_access_url", "status", "final_url", "hash")
    found = []
    for url, doi, open_url, status, final_url, digest in zip(
        *(texts(frame, name) for name in names), strict=True
    ):
        one = identify(url, doi, open_url)
        if status:
            landed = status == "ok" and final_url != url and not has_masked_secret(final_url)
            one = one._replace(fetched=True, redirect=canonical_url(final_url) if landed else "")
        if has_masked_secret(url):  # the hidden part may be all that tells two files apart
            one = one._replace(address=digest and f"{one.address} {digest}")
        found.append(one)
    return found


def work_numbers(rows: Sequence[Identity]) -> list[int]:
    """Number the works from 0 as they first appear, and return each row's number."""
    works = _Works(rows)
    at_address = _rows_by(row.address for row in rows)
    with_doi = _rows_by(row.doi for row in rows)
    for named in (with_doi, _rows_by(row.arxiv for row in rows), at_address):
        for sharing in named.values():
            if len(sharing) > 1:
                works.join(sharing)

    for address, sharing in at_address.items():
        if others := with_doi.get(doi_in_publisher_url(address)):
            works.join([sharing[0], others[0]])
    # A dead link often redirects to a front page, which is not the work that a search listed.
    listed = {row.address for row in rows if not row.fetched}
    redirects = (row.redirect if row.doi or row.address not in listed else "" for row in rows)
    for pointers in (_rows_by(row.open_copy for row in rows), _rows_by(redirects)):
        for address, pointing in pointers.items():
            # Where several works lead is a login page, or a whole volume of proceedings.
            if "/" in address and address in at_address and works.are_one(pointing):
                works.join([pointing[0], *at_address[address]])

    numbers: dict[int, int] = {}
    return [numbers.setdefault(works.root(row), len(numbers)) for row in range(len(rows))]


def _rows_by(keys: Iterable[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        if key:
            rows.setdefault(key, []).append(row)
    return rows


class _Works:
    """Disjoint sets of rows. No set ever holds two DOIs or two arXiv ids."""

    def __init__(self, rows: Sequence[Identity]) -> None:
        self._parents = list(range(len(rows)))
        self._dois = [row.doi for row in rows]
        self._arxiv_ids = [row.arxiv for row in rows]

    def root(self, row: int) -> int:
        parents = self._parents
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    def are_one(self, rows: Iterable[int]) -> bool:
        return len(set(map(self.root, rows))) == 1

    def join(self, rows: Iterable[int]) -> None:
        roots = set(map(self.root, rows))
        if len(roots) == 1:
            return
        dois = {self._dois[root] for root in roots} - {""}
        arxiv_ids = {self._arxiv_ids[root] for root in roots} - {""}
        if len(dois) > 1 or len(arxiv_ids) > 1:
            # A row with fewer names could be either work, so only those named alike are joined.
            alike: dict[tuple[str, str], int] = {}
            for root in sorted(roots):
                names = (self._dois[root], self._arxiv_ids[root])
                self._parents[root] = alike.setdefault(names, root)
            return
        first = min(roots)
        for root in roots:
            self._parents[root] = first
        self._dois[first], self._arxiv_ids[first] = "".join(dois), "".join(arxiv_ids)
