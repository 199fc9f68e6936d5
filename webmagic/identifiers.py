"""Pick a DOI out of an identifier or an address."""

from __future__ import annotations

import contextlib
import re
from urllib.parse import unquote

from webmagic.urls import ascii_host

_DOI_IN_TEXT = re.compile(r"\b10\.\d{4,9}/[^\s\"?#]+")


def find_doi(text: str) -> str | None:
    found = _DOI_IN_TEXT.search(unquote(text) if "://" in text else text)
    if not found:
        return None
    doi = found[0].rstrip(".,;")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi


_DOI = r"(10\.\d{4,9}(?:\.\d+)*/\S+)"
_TYPED_DOI = re.compile(rf"(?:doi:\s*)?{_DOI}")
_RESOLVER = re.compile(rf"(?:dx\.)?doi\.org/{_DOI}")
_PUBLISHER = re.compile(
    rf"(?:[^/]+/doi(?:/(?:abs|full|e?pdf))?|link\.springer\.com/(?:article|chapter))/{_DOI}"
)
_ARXIV_ID = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?"
_ARXIV_PAGE = re.compile(rf"(?:export\.)?arxiv\.org/(?:abs|pdf|html)/{_ARXIV_ID}(?:\.pdf)?")
_ARXIV_DOI = re.compile(rf"10\.48550/arxiv\.{_ARXIV_ID}")

_URL = re.compile(r"(?:(https?)://)?([^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.IGNORECASE | re.DOTALL)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# Not "ref" or "source", which often choose the content.
_TRACKER = re.compile(r"(?:utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|srsltid|mc_[ce]id|_ga)=")
# In a single-page application the fragment names the page; elsewhere, a place within one.
_ROUTE = re.compile(r"(?!:~:|page=\d+$)(?:!|.*[/=])")
# Decoding the others would confuse "a%2Fb" with "a/b".
_ESCAPES = re.compile(r"(?:%(?!2[356BF]|3[BDF])[0-9A-F]{2})+", re.IGNORECASE)


def canonical_url(url: str) -> str:
    """Drop only what never tells two pages apart. The result is a key, not an address."""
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


def doi_of(cell: str, address: str = "") -> str:
    """Return the DOI in a `doi` cell, or else the one that a canonical address resolves."""
    if found := _TYPED_DOI.fullmatch(cell.strip().lower()):
        return found[1]
    return (cell and _doi_at(_RESOLVER, canonical_url(cell))) or _doi_at(_RESOLVER, address)


def doi_in_publisher_url(address: str) -> str:
    """Return what may be a DOI: a publisher can add a suffix that looks like part of it."""
    return _doi_at(_PUBLISHER, address)


def _doi_at(pattern: re.Pattern[str], address: str) -> str:
    if "/10." not in address:
        return ""
    found = pattern.fullmatch(unquote(address.partition("?")[0]).lower())
    return found[1] if found else ""


def arxiv_id_of(name: str) -> str:
    """Return the id, with no version, in a canonical address or in arXiv's own DOI."""
    if "arxiv" not in name:
        return ""
    found = _ARXIV_DOI.fullmatch(name) or _ARXIV_PAGE.fullmatch(name.partition("?")[0].lower())
    # An old id's subject class is optional: math.GT/0309136 is math/0309136.
    return re.sub(r"\.[a-z]{2}/", "/", found[1]) if found else ""
