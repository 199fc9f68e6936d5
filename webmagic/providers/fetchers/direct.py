"""Fetching a page from its own server."""

from __future__ import annotations

from webmagic.providers.provider import FetchProvider


class Direct(FetchProvider):
    """Declarations only: `DirectFetcher` makes the hops, through the public-address guard."""

    name = "direct"
    title = "Direct"
    concurrency = 6  # for each host
    rest_seconds = 1
    read_timeout_seconds = 300
    original_bytes = True
    falls_back = False
    storage_terms = "Rights follow the page."
