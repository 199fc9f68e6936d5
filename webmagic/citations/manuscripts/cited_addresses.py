"""Finding the addresses that a text cites, and the one that a bibliography's entry has."""

from __future__ import annotations

import re

from webmagic.request.typed.addresses import completed_url
from webmagic.text.urls import without_parameters

# It stops at the punctuation of Chinese too, and at a character that stands for a citation.
_PLAIN = r"""[^\s<>"“”‘’«»{}()\[\]\\`|\u3000-\u303f\uff01-\uff1f\U000f0000-\U0010ffff]"""
# Brackets that it opens are its own, unless they hold a mark such as [1]. A last full stop is not.
_REST = rf"(?:{_PLAIN}|\({_PLAIN}*+\)|\[(?!\^|\d+\](?!=)){_PLAIN}*+\])+(?<![.,;:!?'*—…])"
ADDRESS = re.compile(
    rf"(?:https?://|(?<![\w@./])www\.){_REST}|\b(?:(?:dx\.)?doi\.org/|doi: ?)?10\.\d{{4,9}}/{_REST}"
    r"|\barxiv:\d{4}\.\d{4,5}(?:v\d+)?",
    re.IGNORECASE,
)
_TEXT_FRAGMENT = re.compile(r"#?:~:.*", re.DOTALL)


def url_of(address: str) -> str:
    """Return what to fetch, without the highlight and the trackers that a chatbot adds."""
    url = completed_url(_TEXT_FRAGMENT.sub("", address.strip()))
    return without_parameters(url, lambda name, _: name.startswith("utm_"))


def addresses_in(text: str) -> list[str]:
    return [url_of(found) for found in ADDRESS.findall(text)]
