"""Which rows are the same work: by their identifiers first, and then by their descriptions."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import pandas as pd
from msgspec.structs import replace

from webmagic.frames.validate import texts
from webmagic.request.typed.addresses import has_masked_secret
from webmagic.request.typed.work_names import WorkIds, described_in
from webmagic.works import likeness
from webmagic.works.descriptions import DESCRIBING, Description, describe, work_in_cells
from webmagic.works.identifiers import (
    arxiv_id_of,
    canonical_url,
    doi_in_publisher_url,
    doi_of,
    pmcid_in_url,
    pmid_of,
)
from webmagic.works.work import Work

_LIVE = "today"  # sorts after any capture's time
_COMPARED = 12  # descriptions that stand for a work, however many rows it has


class WorkIdentity(NamedTuple):
    """What one row says about which work it is. Anything unknown is ""."""

    ids: WorkIds
    address: str
    open_copy: str = ""
    redirect: str = ""
    fetched: bool = False
    version: str = ""  # of a page that was read: the time of its capture, or `_LIVE`
    record: Work = Work()  # only what `describe` reads

    @property
    def names(self) -> tuple[str, str, str]:
        """The identifiers of which a work has only one."""
        return self.ids.doi, self.ids.arxiv, self.ids.pmid

    @property
    def is_catalogued(self) -> bool:
        is_listed = self.ids.doi and not self.fetched
        return bool(self.record.year is not None or self.record.venue or is_listed)

    @property
    def is_page(self) -> bool:
        """Whether the row holds only what a page says of itself, and no catalogue's record."""
        return self.fetched and not self.is_catalogued

    @property
    def is_blank(self) -> bool:
        """Whether the row is empty, as the last rows of a spreadsheet often are."""
        return not (self.address or self.fetched or any(self.names) or self.record != Work())

    def contradicts(self, other: WorkIdentity) -> bool:
        pairs = zip(self.names, other.names, strict=True)
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def identify(url: str, doi: str = "", open_access_url: str = "", pmid: str = "") -> WorkIdentity:
    address = url and canonical_url(url)
    open_copy = open_access_url and canonical_url(open_access_url)
    doi = doi_of(doi, address)
    if arxiv := arxiv_id_of(doi):
        doi = ""  # the journal's DOI for the same paper must not count as a conflict
    arxiv = arxiv or arxiv_id_of(address) or arxiv_id_of(open_copy)
    pmcid = pmcid_in_url(address) or pmcid_in_url(open_copy)
    return WorkIdentity(WorkIds(doi, pmid_of(pmid, address), pmcid, arxiv), address, open_copy)


def identities(frame: pd.DataFrame) -> list[WorkIdentity]:
    named = map(identify, *(texts(frame, n) for n in ("url", "doi", "open_access_url", "pmid")))
    records = map(work_in_cells, zip(*(texts(frame, name) for name in DESCRIBING), strict=True))
    fetches = map(_Fetch, *(texts(frame, name) for name in _Fetch._fields))
    found = [
        _with_fetch(one._replace(record=record), fetch)
        for one, record, fetch in zip(named, records, fetches, strict=True)
    ]
    # A page may declare the DOI of its preprint, or of its book. The catalogue knows better.
    listed = {one.address for one in found if one.ids.doi and not one.is_page}
    return [
        one._replace(ids=one.ids._replace(doi=doi_of("", one.address)))
        if one.is_page and (one.address in listed or doi_of("", one.address))
        else one
        for one in found
    ]


class _Fetch(NamedTuple):
    """The cells that say how a row was fetched, if it was."""

    url: str
    status: str
    final_url: str
    hash: str
    provider: str
    captured_at: str


def _with_fetch(one: WorkIdentity, fetch: _Fetch) -> WorkIdentity:
    if record := described_in(fetch.url):  # the record whose full text was looked up by title
        one = one._replace(record=record)
    if has_masked_secret(fetch.url):  # the hidden part may be all that tells two files apart
        one = one._replace(address=fetch.hash and f"{one.address} {fetch.hash}")
    if fetch.status != "ok":
        return one._replace(fetched=True) if fetch.status else one
    if fetch.provider == "wayback":
        return one._replace(fetched=True, version=fetch.captured_at or fetch.hash)
    landed = fetch.final_url != fetch.url and not has_masked_secret(fetch.final_url)
    redirect = canonical_url(fetch.final_url) if landed else ""
    return one._replace(fetched=True, redirect=redirect, version=_LIVE)


class Matches(NamedTuple):
    numbers: list[int]  # each row's work, counted from 0 as the works first appear
    reasons: list[list[str]]  # what joined each work's rows


def work_numbers(
    rows: Sequence[WorkIdentity], *, titles: bool = True, ids: Sequence[Sequence[str]] = ()
) -> list[int]:
    return match(rows, titles=titles, ids=ids).numbers


def match(
    rows: Sequence[WorkIdentity], *, titles: bool = True, ids: Sequence[Sequence[str]] = ()
) -> Matches:
    """`ids` has each row's work ids, and then any further groups of ids that are one work."""
    rows = _with_captures_apart(rows)
    works = _Works(rows)
    _join_by_identifiers(works, rows)
    if titles:
        _join_by_descriptions(works, rows)
    _join_by_work_ids(works, ids, len(rows))
    places: dict[int, int] = {}
    numbers = [places.setdefault(works.root(row), len(places)) for row in range(len(rows))]
    reasons: list[list[str]] = [[] for _ in places]
    for row, reason in works.reasons:
        reasons[numbers[row]].append(reason)
    return Matches(numbers, reasons)


def _join_by_work_ids(works: _Works, ids: Sequence[Sequence[str]], rows: int) -> None:
    """The user's word outranks every rule. It comes last, so that it changes no other match."""
    first_with: dict[str, int] = {}
    for at, own in enumerate(ids):
        if at < rows:
            sharing = [at, *(first_with.setdefault(one, at) for one in own)]
        else:
            sharing = [first_with[one] for one in own if one in first_with]
        if len(roots := set(map(works.root, sharing))) > 1:
            works.unite(sorted(roots), "work_id" if at < rows else "by hand")


def _join_by_identifiers(works: _Works, rows: Sequence[WorkIdentity]) -> None:
    at_address = _rows_by(row.address for row in rows)
    with_doi = _rows_by(row.ids.doi for row in rows)
    for reason, named in (
        ("pmid", _rows_by(row.ids.pmid for row in rows)),
        ("doi", with_doi),
        ("arxiv", _rows_by(row.ids.arxiv for row in rows)),
        ("pmcid", _rows_by(row.ids.pmcid for row in rows)),
        ("url", at_address),
    ):
        for sharing in named.values():
            if len(sharing) > 1:
                for group in _one_work_each(works, rows, sharing, reason):
                    works.join(group, reason)

    for address, sharing in at_address.items():
        if (others := with_doi.get(doi_in_publisher_url(address))) and works.are_one(others):
            for group in works.told_apart([sharing[0], others[0]]):
                works.join(group, "doi")
    # A dead link often redirects to a front page, which is not the work that a search listed.
    listed = {row.address for row in rows if not row.fetched}
    redirects = (row.redirect if row.ids.doi or row.address not in listed else "" for row in rows)
    for reason, pointers in (
        ("open copy", _rows_by(row.open_copy for row in rows)),
        ("redirect", _rows_by(redirects)),
    ):
        for address, pointing in pointers.items():
            # Where several works lead is a login page, or a whole volume of proceedings.
            if "/" in address and address in at_address and works.are_one(pointing):
                for group in works.told_apart([pointing[0], *at_address[address]]):
                    works.join(group, reason)


def _one_work_each(
    works: _Works, rows: Sequence[WorkIdentity], sharing: list[int], name: str
) -> list[list[int]]:
    """Group rows that share a name. Abstracts or chapters may have one DOI and one address."""
    if name == "url":
        return works.told_apart(sharing)
    if name != "doi":
        return [sharing]
    # A page may declare the DOI of its book, and a PDF print a reference's. So pages count only if
    # they agree with each other, and have the record's first author or its title.
    pages = [at for at in sharing if rows[at].is_page and not doi_of("", rows[at].address)]
    claims = set(pages)
    records = [row for row in sharing if row not in claims]
    groups = works.told_apart(records)
    if not pages:
        return groups
    if records and len(groups) == len(works.told_apart(pages, claims)) == 1:
        page, record = works.description(pages[0]), works.description(records[0])
        if likeness.same_first_author(page, record):
            return [sharing]
    return groups + works.told_apart(sharing, claims)


def _with_captures_apart(rows: Sequence[WorkIdentity]) -> list[WorkIdentity]:
    """Make each earlier capture of a page a work of its own. A listing goes with the latest."""
    latest: dict[str, str] = {}
    for row in rows:
        if row.version:
            latest[row.address] = max(row.version, latest.get(row.address, ""))
    return [
        WorkIdentity(WorkIds(), f"{row.version} {row.address}")
        if row.version and row.version != latest[row.address]
        else row
        for row in rows
    ]


def _join_by_descriptions(works: _Works, rows: Sequence[WorkIdentity]) -> None:
    described: dict[Description, list[int]] = {}
    for row, identity in enumerate(rows):
        # Web pages have none of these, and many share a title, an author and a date.
        if identity.record.year is not None or identity.record.volume:
            described.setdefault(works.description(row), []).append(row)
    # In order of content, so that the order of the rows decides nothing.
    records = sorted(described)
    pairs = likeness.candidates(records)
    pairs.update((at, at) for at, record in enumerate(records) if len(described[record]) > 1)
    found = [
        (one != other, likeness.EVIDENCE.index(reason), one, other)
        for one, other in pairs
        if (reason := likeness.evidence(records[one], records[other]))
    ]
    for _, strength, one, other in sorted(found):
        alike = [*described[records[one]], *described[records[other]]]
        if not works.are_one(alike) and not works.are_apart(alike[0], alike[-1]):
            works.join(alike, likeness.EVIDENCE[strength])


def _rows_by(keys: Iterable[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        if key:
            rows.setdefault(key, []).append(row)
    return rows


class _Works:
    """Disjoint sets of rows, for one `match`. `join` never puts two DOIs, say, in one set."""

    def __init__(self, rows: Sequence[WorkIdentity]) -> None:
        self._rows = rows
        self._parents = list(range(len(rows)))
        self._names: list[tuple[str, ...]] = [row.names for row in rows]
        self._members: dict[int, list[int]] = {}
        self._describe = cache(describe)
        self.reasons: list[tuple[int, str]] = []

    def root(self, row: int) -> int:
        parents = self._parents
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    def are_one(self, rows: Iterable[int]) -> bool:
        return len(set(map(self.root, rows))) == 1

    def description(self, row: int) -> Description:
        one = self._rows[row]
        is_preprint = one.ids.arxiv and not (one.record.venue or one.ids.doi)
        return self._describe(replace(one.record, venue="arXiv") if is_preprint else one.record)

    def told_apart(self, rows: list[int], pages: Container[int] = ()) -> list[list[int]]:
        """Split rows that share a name, if their records show that it is not one work's."""
        by_record: dict[Work, list[int]] = {}
        undescribed = []
        for row in rows:
            one = self._rows[row]
            # Other titles prove nothing: a page's may be its site's, an engine rewrites them, and
            # a preprint's changes.
            trusted = row in pages or (one.is_catalogued and not (one.fetched or one.ids.arxiv))
            if trusted and one.record.title:
                by_record.setdefault(one.record, []).append(row)
            else:
                undescribed.append(row)
        if len(by_record) < 2:
            return [rows]
        groups: list[list[int]] = []
        # In order of title, a record need meet only the last few groups.
        for alike in sorted(by_record.values(), key=lambda same: self.description(same[0])):
            fitting = (one for one in groups[-_COMPARED:] if self._fits(alike[0], one))
            if group := next(fitting, None):
                group += alike
            else:
                groups.append(alike)
        # A row with no description could be any of several.
        return [rows] if len(groups) == 1 else [*groups, undescribed]

    def _fits(self, row: int, group: list[int]) -> bool:
        return not any(
            likeness.plainly_differ(self.description(row), self.description(other))
            for other in {group[0], group[-1]}
            if self.root(other) != self.root(row)
        )

    def are_apart(self, one: int, other: int) -> bool:
        """Say whether a join would chain two publications through a record that fits both."""
        if (roots := (self.root(one), self.root(other)))[0] == roots[1]:
            return False
        ours, theirs = (
            # A preprint has its own year and venue.
            [row for row in self._members.get(root, [root]) if not self._rows[row].ids.arxiv]
            for root in roots
        )
        return any(
            likeness.published_apart(self.description(a), self.description(b))
            for a, b in product(ours, theirs)
        )

    def join(self, rows: Iterable[int], reason: str) -> None:
        roots = sorted(set(map(self.root, rows)))
        if len(roots) < 2:
            return
        kinds = [set(kind) - {""} for kind in zip(*(self._names[at] for at in roots), strict=True)]
        if all(len(kind) <= 1 for kind in kinds):
            self.unite(roots, reason)
            self._names[roots[0]] = tuple(map("".join, kinds))
            return
        # A row with fewer names could be either work, so only those named alike are joined.
        alike: dict[tuple[str, ...], list[int]] = {}
        for root in roots:
            alike.setdefault(self._names[root], []).append(root)
        for group in alike.values():
            if len(group) > 1:
                self.unite(group, reason)

    def unite(self, roots: list[int], reason: str) -> None:
        members = [row for root in roots for row in self._members.pop(root, [root])]
        self._members[roots[0]] = members[:_COMPARED]
        for root in roots:
            self._parents[root] = roots[0]
        self.reasons.append((roots[0], reason))
