"""Scholarly works as people name them, and the queries that chase their citations."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from webmagic.errors import Code, WebError, warn
from webmagic.request.typed.addresses import completed_url
from webmagic.request.typed.pasted_lists import addresses_in, column_of, is_missing
from webmagic.text import count, first_few, one_line
from webmagic.text.option_names import spell
from webmagic.works.identifiers import arxiv_id_of, canonical_url, doi_of, pmcid_in_url, pmid_of

REFERENCES, CITING = "references_of:", "citing:"

_CHASE = re.compile(rf"\s*({REFERENCES}|{CITING})(\S+)\s*")
_OPENALEX_ID = re.compile(r"(?:(?:api\.)?openalex\.org/(?:works/)?)?(w\d+)", re.IGNORECASE)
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


def chase_in(query: str) -> Chase | None:
    found = _CHASE.fullmatch(query)
    return Chase(found[1], WorkIds.of(found[2])) if found else None


def chase_queries(direction: str, works: Any, *, keep_going: bool) -> list[str]:
    """Return a query for each work. One with no identifier raises, or with `keep_going` warns."""
    seeds = _rows(works) if _is_table(works) else [(x, WorkIds.of(x)) for x in addresses_in(works)]
    if unnamed := [label for label, ids in seeds if not ids.name]:
        named = first_few([f'"{one_line(label, 60)}"' for label in unnamed], _NAMED)
        cause = f"No DOI, PMID, arXiv id or OpenAlex id for {count(len(unnamed), 'work')}: {named}."
        if not keep_going or len(unnamed) == len(seeds):
            fix = "Give one, such as 10.1000/xyz or pmid:123"
            rest = f", or add {spell('keep_going', True)}" if len(unnamed) < len(seeds) else ""
            raise WebError(Code.INVALID_INPUT, cause, f"{fix}{rest}.")
        warn(f"{cause} The table has the rest.")
    return list(dict.fromkeys(direction + ids.name for _, ids in seeds if ids.name))


def work_addresses(works: Any) -> list[str]:
    """Return an address for each work: its own, unless only another column identifies it."""
    if not _is_table(works):
        return [_address(typed, WorkIds.of(typed)) for typed in addresses_in(works)]
    rows = zip(_column(works, "url"), _rows(works), strict=True)
    addresses = [_address(url, ids) for url, (_, ids) in rows]
    if blank := addresses.count(""):
        warn(f"Left out {count(blank, 'work')} with no address, DOI or PMID.")
    return list(filter(None, addresses))


def _address(typed: str, ids: WorkIds) -> str:
    if any(WorkIds.of(typed)) and "://" in completed_url(typed):
        return typed
    pubmed_page = ids.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{ids.pmid}/"
    return ids.doi or pubmed_page or (ids.openalex and f"openalex.org/{ids.openalex}") or typed


def _is_table(works: Any) -> bool:
    return not {"url", "doi", "pmid"}.isdisjoint(getattr(works, "columns", ()))


def _rows(table: Any) -> list[tuple[str, WorkIds]]:
    """Return what to call each row in a message, and its identifiers."""
    rows = []
    columns = (_column(table, name) for name in ("url", "doi", "pmid", "title"))
    for url, doi, pmid, title in zip(*columns, strict=True):
        ids = WorkIds.of(url)
        # A column of numbers with a gap in it comes back from a CSV file as floats.
        pmid = pmid_of(pmid.removesuffix(".0")) or ids.pmid
        rows.append((title or url, ids._replace(doi=doi_of(doi) or ids.doi, pmid=pmid)))
    return rows


def _column(table: Any, name: str) -> list[str]:
    cells = column_of(table, name) if name in list(table.columns) else [None] * len(table)
    return ["" if is_missing(cell) else str(cell).strip() for cell in cells]
