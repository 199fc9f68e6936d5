"""What identifies a work: its DOI, its arXiv and PubMed ids, and its canonical URL."""

from __future__ import annotations

import contextlib
import html
import re
from urllib.parse import unquote

from webmagic.text.urls import ascii_host

_DOI = r"(10\.\d{4,9}(?:\.\d+)*/\S+)"
_ANY_DOI = re.compile(_DOI)
_DOI_IN_TEXT = re.compile(rf"\b{_DOI}")
_TYPED_DOI = re.compile(rf"(?:doi:\s*)?{_DOI}", re.IGNORECASE)
_RESOLVER = re.compile(rf"(?:dx\.)?doi\.org/{_DOI}")
_PUBLISHER = re.compile(
    rf"(?:[^/]+/doi(?:/(?:abs|full|e?pdf))?|link\.springer\.com/(?:article|chapter))/{_DOI}"
)
_AFTER_LINKED_DOI = re.compile(r"(?:/(?:abstract|full|e?pdf))?(?:[?#].*)?$")
_PUNCTUATION = ".,;:/#\"'”’。"
# What typesetting does to a DOI: other hyphens, invisible breaks, and TeX's backslash before "_".
_AS_TYPED = str.maketrans("‐‑–", "---", "\u00ad\u200b\\")

_ARXIV_ID = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z-]+)?/\d{7})(?:v\d+)?"
_TYPED_ARXIV_ID = re.compile(rf"arxiv:\s*({_ARXIV_ID})", re.IGNORECASE)
_ARXIV_PAGE = re.compile(rf"(?:export\.)?arxiv\.org/(?:abs|pdf|html)/{_ARXIV_ID}(?:\.pdf)?")
_ARXIV_DOI = re.compile(rf"10\.48550/arxiv\.{_ARXIV_ID}")

_NCBI = r"(?:ncbi\.nlm\.nih\.gov|pubmedcentral\.nih\.gov)"
_PUBMED_PAGE = re.compile(
    rf"(?:pubmed\.(?:{_NCBI}|gov)/|{_NCBI}/(?:m/|labs/)?pubmed(?:/|\?term=)"
    rf"|{_NCBI}/(?:entrez/query\.fcgi|sites/entrez)\?(?=.*\bdb=pubmed\b).*\blist_uids="
    r"|europepmc\.org/(?:abstract|article)/med/)0*(\d+)(?:[?&].*)?"
)
_PMC_PAGE = re.compile(
    rf"(?:(?:pmc\.{_NCBI}|{_NCBI}/(?:labs/)?pmc|europepmc\.org)/articles/"
    rf"|europepmc\.org/(?:abstract|article)/pmc/|{_NCBI}/articlerender\.fcgi\?artid=)"
    r"(?:pmc)?(\d+)(?:/pdf(?:/[^/]*)?)?(?:[?&].*)?"
)

_URL = re.compile(r"(?:(https?)://)?([^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.IGNORECASE | re.DOTALL)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# Not "ref" or "source", which often choose the content.
_TRACKER = re.compile(r"(?:utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|srsltid|mc_[ce]id|_ga)=")
# In a single-page application the fragment names the page; elsewhere, a place within one.
_ROUTE = re.compile(r"(?!:~:|page=\d+$)(?:!|.*[/=])")
# Decoding the others would confuse "a%2Fb" with "a/b".
_ESCAPES = re.compile(r"(?:%(?!2[356BF]|3[BDF])[0-9A-F]{2})+", re.IGNORECASE)


def typed_doi(text: str) -> str | None:
    """Return the DOI, in its own case, if the whole text is "10.…" or "doi:10.…"."""
    found = _TYPED_DOI.fullmatch(text.strip())
    return found[1] if found else None


def typed_arxiv_id(text: str) -> str | None:
    """Return the id, with its version and in its own case, if the whole text is "arxiv:…"."""
    found = _TYPED_ARXIV_ID.fullmatch(text.strip())
    return found[1] if found else None


def doi_in_field(value: str) -> str | None:
    """Return the DOI in a catalogue's DOI field, where all that follows its start is part of it."""
    found = _ANY_DOI.search(value)
    return found[1] if found else None


def find_doi(text: str) -> str | None:
    """Return the first DOI in prose or a URL, without the punctuation or query that follows."""
    text = unquote(text) if "://" in text else text
    found = _DOI_IN_TEXT.search(re.sub(r'["?#]', " ", text))
    if not found:
        return None
    doi = found[0].rstrip(".,;")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi


def canonical_url(url: str) -> str:
    """Drop only what never tells two pages apart. The result is a key, not a URL to fetch."""
    parts = _URL.fullmatch(url.strip())
    assert parts
    scheme, host, path, query, fragment = parts.groups("https")
    host = host.removesuffix(_DEFAULT_PORTS[scheme.lower()])
    with contextlib.suppress(ValueError):
        host = ascii_host(host)
    key = host.removeprefix("www.") + path.removesuffix("/")
    if query and (kept := [pair for pair in query.split("&") if pair and not _TRACKER.match(pair)]):
        key += "?" + "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))
    if fragment and _ROUTE.match(fragment):
        key += "#" + fragment
    if "%" in key:
        key = _ESCAPES.sub(lambda run: unquote(run[0], errors="backslashreplace"), key)
    return key


def doi_of(cell: str, url: str = "") -> str:
    """Return the DOI in a `doi` cell, or else the one that a canonical URL resolves.

    A cell may have a label, such as "DOI" or PubMed's "[doi]", and a sentence's punctuation.
    """
    if "://" in cell or "doi.org/" in cell:
        cell = _AFTER_LINKED_DOI.sub("", unquote(cell))  # library proxies encode a link twice
    found = _ANY_DOI.search(html.unescape(unquote(cell)).translate(_AS_TYPED).lower())
    return _without_punctuation(found[1] if found else _doi_at(_RESOLVER, url))


def _without_punctuation(doi: str) -> str:
    """Drop what ends the sentence around a DOI. Brackets that it opened are its own."""
    doi = doi.rstrip(_PUNCTUATION)
    for opening, closing in ("()", "[]", "<>", "{}"):
        if doi.endswith(closing) and doi.count(closing) > doi.count(opening):
            return doi[:-1].rstrip(_PUNCTUATION)
    return doi


def pmid_of(cell: str, url: str = "") -> str:
    """Return the PubMed id in a `pmid` cell, or else the one whose page a canonical URL is."""
    if found := re.fullmatch(r"(?:pmid:?\s*)?0*([1-9]\d*)", cell.strip().lower()):
        return found[1]
    found = _PUBMED_PAGE.fullmatch(url.lower()) or _PUBMED_PAGE.fullmatch(
        cell and canonical_url(cell).lower()
    )
    return found[1] if found else ""


def pmcid_in_url(url: str) -> str:
    """Return the id, such as "PMC123", of the article whose page or PDF a canonical URL is."""
    found = _PMC_PAGE.fullmatch(url.lower())
    return f"PMC{found[1]}" if found else ""


def doi_in_publisher_url(url: str) -> str:
    """Return what may be a DOI: a publisher can add a suffix that looks like part of it."""
    return _doi_at(_PUBLISHER, url)


def _doi_at(pattern: re.Pattern[str], url: str) -> str:
    if "/10." not in url:
        return ""
    found = pattern.fullmatch(unquote(url.partition("?")[0]).lower())
    return found[1] if found else ""


def arxiv_id_of(name: str) -> str:
    """Return the id, with no version, in a canonical URL or in arXiv's own DOI."""
    if "arxiv" not in name:
        return ""
    found = _ARXIV_DOI.fullmatch(name) or _ARXIV_PAGE.fullmatch(name.partition("?")[0].lower())
    # An old id's subject class is optional: math.GT/0309136 is math/0309136.
    return re.sub(r"\.[a-z-]+/", "/", found[1]) if found else ""
