"""A library that the hooks see keeps the user's own proxy and trust, and so its own errors."""

from __future__ import annotations

import os
import sys
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from webmagic.capture.hooks.hook_support import Patch
from webmagic.net.own_environment import REPLACED, own_environment_proxies, own_proxies, own_values
from webmagic.net.proxies import DEFAULT_PORTS, bypasses


def patches(module: Any) -> list[Patch]:
    """For urllib, and for each module that has its own reference to urllib's functions."""

    def wrap(own: Any, original: Any) -> Any:
        return lambda: own() if REPLACED in os.environ else original()

    readers = {"getproxies": own_proxies, "getproxies_environment": own_environment_proxies}
    present = readers.keys() & vars(module).keys()
    return [Patch(module, name, partial(wrap, readers[name])) for name in present]


def requests_patches(requests: Any) -> list[Patch]:
    """It reads `no_proxy` itself, and lets a bundle's variable override `session.verify`."""
    return [
        *patches(requests.utils),
        Patch(requests.utils, "should_bypass_proxies", _with_own_exceptions),
        Patch(requests.Session, "merge_environment_settings", _with_own_trust),
    ]


def _with_own_exceptions(original: Any) -> Any:
    from urllib.request import proxy_bypass  # which requests has imported

    def should_bypass_proxies(url: str, no_proxy: str | None) -> Any:
        if no_proxy is not None or REPLACED not in os.environ:
            return original(url, no_proxy)
        own = _first_set("no_proxy", "NO_PROXY")
        has_system_list = sys.platform in ("darwin", "win32")
        if not (own or has_system_list):
            return False
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or DEFAULT_PORTS.get(parts.scheme, 0)
        return bypasses(own, host, port) or (has_system_list and proxy_bypass(host))

    return should_bypass_proxies


def _with_own_trust(original: Any) -> Any:
    def merge(session: Any, url: str, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        settings = original(session, url, proxies, stream, verify, cert)
        if session.trust_env and verify in (True, None):
            own = _first_set("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
            settings["verify"] = own or verify or session.verify
        return settings

    return merge


def _first_set(*names: str) -> str:
    return next(filter(None, own_values(names).values()), "")
