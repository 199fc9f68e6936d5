"""Fetching a page from its own server, plainly or in the user's own browser."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from webmagic.model import Setting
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


class Browser(Direct):
    """Declarations only: `BrowserFetcher` drives the browser, behind the public-address guard."""

    name = "browser"
    title = "Browser"
    read_timeout_seconds = 60
    falls_back = False  # direct would give the empty page that the browser was asked to fill
    options: ClassVar[Mapping[str, Setting]] = {
        "max_wait_seconds": Setting(
            10.0, "How long a page may go on loading before it is read", minimum=1, maximum=3600
        ),
    }
    local_options: ClassVar[Mapping[str, Setting]] = {
        "executable": Setting("", "Chrome, Edge or Chromium; empty looks in the usual places"),
        "sandbox": Setting(True, "Keep the browser's sandbox, which root cannot have"),
    }
