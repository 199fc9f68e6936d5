"""Scholarly works as people name them, and the queries that chase their citations."""

from __future__ import annotations

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from webmagic.errors import Code, WebError, warn
from webmagic.request.typed.addresses import completed_url
from webmagic.request.typed.pasted_lists import addresses_in, column_of, is_missing
from webmagic.text import count, first_few, one_line
from webmagic.text.option_names import spell
from webmagic.works.descriptions import DESCRIBING, LONGEST_FIELD, work_in_cells
from webmagic.works.identifiers import arxiv_id_of, canonical_url, doi_of, pmcid_in_url, pmid_of
from webmagic.works.record import DATABASE_PAGE
from webmagic.works.work import Work

REFERENCES, CITING = "references_of:", "citing:"

_CHASE = re.compile(rf"\s*({REFERENCES}|{CITING})(\S+)\s*")
_OPENALEX_ID = re.compile(r"(?:(?:api\.)?openalex\.org/(?:works/)?)?(w\d+)", re.IGNORECASE)
# A record with no identifier goes by its description, in an address that is never itself fetched.
_DESCRIBED = "https://openalex.org/works?"
_NAMED = 3


class WorkIds(NamedTuple):
    """The identifiers that are known of one work. An unknown one is empty."""

    doi: str = ""
    pmid: str = ""
    pmcid: str = ""  # PMC123
    arxiv: str = ""  # with no version
    openalex: str = ""  # W123

    @classmethod
    def of(cls, typed: str) -> WorkIds:
        """Read an address, a DOI, `pmid:123`, `arxiv:2401.00001` or OpenAlex's `W123`."""
        url = canonical_url(completed_url(typed))
        doi, openalex = doi_of("", url), _OPENALEX_ID.fullmatch(url)
        return cls(
            doi,
            pmid_of(typed if typed.lower().startswith("pmid") else "", url),
            pmcid_in_url(url),
            arxiv_id_of(doi or url),
            openalex[1].upper() if openalex else "",
        )

    @property
    def name(self) -> str:
        """The identifier that OpenAlex is most likely to know, as it would be typed."""
        arxiv_doi = self.arxiv and f"10.48550/arxiv.{self.arxiv}"
        return self.openalex or self.doi or (self.pmid and f"pmid:{self.pmid}") or arxiv_doi

    def agrees_with(self, other: WorkIds) -> bool:
        """Whether the two share an identifier, and differ in none that both have."""
        both = [mine == theirs for mine, theirs in zip(self, other, strict=True) if mine and theirs]
        return bool(both) and all(both)

    def filled_from(self, other: WorkIds) -> WorkIds:
        return WorkIds(*(mine or theirs for mine, theirs in zip(self, other, strict=True)))


class Chase(NamedTuple):
    """A query for the works that one work cites, or that cite it."""

    direction: str  # REFERENCES or CITING
    seed: WorkIds
    described: Work | None  # in place of an identifier


def described_in(address: str) -> Work | None:
    """Return the record that an address describes, if it has a title and a year."""
    if not address.startswith(_DESCRIBED):
        return None
    fields = dict(parse_qsl(address.removeprefix(_DESCRIBED)))
    work = work_in_cells([fields.get(name, "") for name in DESCRIBING])
    return work if work.year and re.search(r"\w", work.title or "") else None


def chase_in(query: str) -> Chase | None:
    found = _CHASE.fullmatch(query)
    return Chase(found[1], WorkIds.of(found[2]), described_in(found[2])) if found else None


def chase_queries(direction: str, works: Any, *, keep_going: bool) -> list[str]:
    """Return a query for each work. One with no name raises, or with `keep_going` warns."""
    seeds = [(row.label, row.ids.name or row.described) for row in _rows(works)]
    if unnamed := [label for label, name in seeds if not name]:
        named = first_few([f'"{one_line(label, 60)}"' for label in unnamed], _NAMED)
        cause = (
            f"No identifier, and no title with a year, for {count(len(unnamed), 'work')}: {named}."
        )
        if not keep_going or len(unnamed) == len(seeds):
            fix = "Give an identifier, such as 10.1000/xyz or pmid:123"
            rest = f", or add {spell('keep_going', True)}" if len(unnamed) < len(seeds) else ""
            raise WebError(Code.INVALID_INPUT, cause, f"{fix}{rest}.")
        warn(f"{cause} The table has the rest.")
    return list(dict.fromkeys(direction + name for _, name in seeds if name))


def work_addresses(works: Any) -> list[str]:
    """Return an address for each work: its own, unless only another column identifies it."""
    addresses = list(map(_address, _rows(works)))
    if blank := addresses.count(""):
        warn(f"Left out {count(blank, 'work')} with no address, identifier, or title with a year.")
    return list(filter(None, addresses))


def look_ups(works: Any, *, to_fetch: bool) -> list[tuple[str, str]]:
    """Return each row's own address, and the description to look it up by if it needs one."""
    return [
        (row.url, "" if to_fetch and _address(row) == row.url else row.described)
        for row in _rows(works)
    ]


class _Row(NamedTuple):
    """One work that was given."""

    label: str  # what to call it in a message
    url: str
    ids: WorkIds
    described: str  # the address that `described_in` reads, if it says enough


def _address(row: _Row) -> str:
    _, typed, ids, described = row
    if any(WorkIds.of(typed)) and "://" in completed_url(typed):
        return typed
    pubmed_page = ids.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{ids.pmid}/"
    named = ids.doi or pubmed_page or (ids.openalex and f"openalex.org/{ids.openalex}")
    own_page = "" if DATABASE_PAGE.search(typed) else typed
    return named or own_page or described or typed


def _rows(works: Any) -> list[_Row]:
    if {"url", "doi", "pmid", "title"}.isdisjoint(getattr(works, "columns", ())):
        return [
            _Row(x, x, WorkIds.of(x), x if described_in(x) else "") for x in addresses_in(works)
        ]
    rows = []
    columns = (_column(works, name) for name in ("url", "doi", "pmid", *DESCRIBING))
    for url, doi, pmid, *cells in zip(*columns, strict=True):
        ids = WorkIds.of(url)
        ids = ids._replace(doi=doi_of(doi) or ids.doi, pmid=pmid_of(pmid) or ids.pmid)
        fields = {name: x[:LONGEST_FIELD] for name, x in zip(DESCRIBING, cells, strict=True) if x}
        addresses = [] if ids.name else [url, _DESCRIBED + urlencode(fields, safe=",")]
        described = next(filter(described_in, addresses), "")
        rows.append(_Row(fields.get("title", url), url, ids, described))
    return rows


def _column(table: Any, name: str) -> list[str]:
    cells = column_of(table, name) if name in list(table.columns) else [None] * len(table)
    texts = ("" if is_missing(cell) else str(cell).strip() for cell in cells)
    # A column of numbers with a gap in it comes back from a CSV file as floats.
    return [re.sub(r"^(\d+)\.0$", r"\1", text) for text in texts]
