"""Fetching a page from its own server."""

from __future__ import annotations

from webmagic.providers.base import Reader


class Direct(Reader):
    """Declarations only: the broker itself makes the hops, through the public-address guard."""

    name = "direct"
    title = "Direct"
    read_timeout_seconds = 300
    original_bytes = True
    falls_back = False
    storage_terms = "Rights follow the page."
