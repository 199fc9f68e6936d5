"""Pick a DOI out of an identifier or an address."""

from __future__ import annotations

import re
from urllib.parse import unquote

_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"?#]+")


def find_doi(text: str) -> str | None:
    found = _DOI.search(unquote(text) if "://" in text else text)
    if not found:
        return None
    doi = found[0].rstrip(".,;")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi
