"""Finding the addresses that a text cites, and the one that a bibliography's entry has."""

from __future__ import annotations

import re

from webmagic.request.typed.addresses import completed_url
from webmagic.text.urls import without_parameters

# It stops at the punctuation of Chinese too, and at a character that stands for a citation.
_REST = r"""[^\s<>"“”‘’«»{}\\`|\u3000-\u303f\uff01-\uff1f\U000f0000-\U0010ffff]+"""
ADDRESS = re.compile(
    rf"https?://{_REST}|\b(?:(?:dx\.)?doi\.org/|doi: ?)?10\.\d{{4,9}}/{_REST}"
    r"|\barxiv:\d{4}\.\d{4,5}(?:v\d+)?",
    re.IGNORECASE,
)
_TEXT_FRAGMENT = re.compile(r"#?:~:.*", re.DOTALL)
_MARK_AFTER = re.compile(r"(?:\[\^\w+\]|\[\d+\])+$")


def without_sentence_end(address: str) -> str:
    """Drop the punctuation after a bare address. Brackets that it opened are its own."""
    address = _MARK_AFTER.sub("", address)
    for opening, closing in ("()", "[]"):
        depth = 0
        for at, character in enumerate(address):
            depth += (character == opening) - (character == closing)
            if depth < 0:
                address = address[:at]
                break
    return address.rstrip(".,;:!?'*—…")


def url_of(address: str) -> str:
    """Return what to fetch, without the highlight and the trackers that a chatbot adds."""
    url = completed_url(_TEXT_FRAGMENT.sub("", address.strip()))
    return without_parameters(url, lambda name, _: name.startswith("utm_"))


def addresses_in(text: str) -> list[str]:
    return [url_of(without_sentence_end(found)) for found in ADDRESS.findall(text)]
