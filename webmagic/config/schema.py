"""The settings that are not a provider's own, and the check that every value passes."""

from __future__ import annotations

import ipaddress
import math
import re
from collections.abc import Callable
from numbers import Real
from typing import Any
from urllib.parse import urlsplit

from webmagic.model import MAX_LIMIT, Setting
from webmagic.text.urls import bare_domain, is_web_url

_PERMISSIONS = ("allow", "ask", "deny")

GENERAL = {
    "search.provider": Setting("auto", "A provider's name, or auto for the chain"),
    "search.limit": Setting(10, "The most rows for one query", minimum=1, maximum=MAX_LIMIT),
    "search.include_domains": Setting([], "Web searches list only these domains"),
    "search.exclude_domains": Setting([], "Web searches never list these domains"),
    "search.cache_seconds": Setting(3600, "How long a search is served from the cache"),
    "search.contact": Setting("", "An e-mail address for scholarly services that ask for one"),
    "fetch.provider": Setting("direct", "Who reads pages"),
    "fetch.fallback_to_direct": Setting(True, "Fetch directly when a hosted reader fails"),
    "fetch.cache_seconds": Setting(86400, "How long a page is served from the cache"),
    "fetch.max_bytes": Setting(100_000_000, "The largest body, once decoded", minimum=1),
    "fetch.max_read_seconds": Setting(120.0, "How long reading one document may take", minimum=0.1),
    "fetch.max_read_memory_mb": Setting(1500, "How much memory that may take", minimum=100),
    "fetch.contact": Setting("", "An e-mail address, told to every site that is fetched directly"),
    "fetch.allow_networks": Setting([], "CIDRs that the public-address guard lets through"),
    "permissions.search": Setting("allow", "Whether searches may be sent", _PERMISSIONS),
    "permissions.fetch": Setting("allow", "Whether unlisted hosts may be fetched", _PERMISSIONS),
    "permissions.allow_hosts": Setting([], "Domains that may always be fetched"),
    "permissions.deny_hosts": Setting([], "Domains that may never be fetched"),
    "stamp.authorities": Setting(
        ["http://timestamp.digicert.com", "https://timestamp.sigstore.dev/api/v1/timestamp"],
        "The RFC 3161 authorities that `stamp` asks",
    ),
    "stamp.roots": Setting([], "PEM files with more roots to trust timestamps under"),
    "store.shared": Setting(False, "Leave the store's permissions alone, to share it"),
    "capture.proxy": Setting(
        True, "Capture subprocesses and native libraries too, through a proxy"
    ),
    "proxy.mode": Setting("environment", "Which proxy to use", ("environment", "custom", "direct")),
    "proxy.strict_certificates": Setting(
        True, "Keep the RFC 5280 certificate checks of Python 3.13 and later"
    ),
}


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise ValueError(f"{text!r} is not a network such as 10.0.0.0/8") from None


def _base_url(text: str) -> str:
    return _endpoint(text).rstrip("/")


def _endpoint(text: str) -> str:
    # The value is not quoted back, since it may hold the password that makes it wrong.
    problem = ValueError("must be an http(s) address with no user name, password or query")
    try:
        parts = urlsplit(text)
        usable = is_web_url(text) and parts.hostname and parts.port != 0
    except ValueError:
        raise problem from None
    if text and (not usable or re.search(r"[@?#\s]", text)):
        raise problem
    return text


def _matching(pattern: str, expected: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text and not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"must be {expected}")
        return text

    return check


_TEXT_RULES: dict[str, Callable[[str], str]] = {
    "provider": str.lower,
    "include_domains": bare_domain,
    "exclude_domains": bare_domain,
    "allow_hosts": bare_domain,
    "deny_hosts": bare_domain,
    "allow_networks": _network,
    "base_url": _base_url,
    "base_urls": _base_url,
    "authorities": _endpoint,
    "contact": _matching(r"[\w.+%'-]+@[\w.-]+", "an e-mail address"),
    # Several vendors' keys would pass for names, which are shown. No name has so long a word.
    "api_key_env": _matching(
        r"(?!.*[A-Za-z0-9]{20})[A-Za-z_]\w*", "the name of an environment variable, not a key"
    ),
}


def checked(name: str, setting: Setting, value: Any) -> Any:
    """Return the value in its normal form, or raise ValueError saying what it must be."""
    default = setting.default
    tidy = _TEXT_RULES.get(name.rpartition(".")[2], str)
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise ValueError("must be true or false, without quotes")
        return value
    if isinstance(default, int | float):
        return _number(setting, value)
    if isinstance(default, str):
        if not isinstance(value, str):
            raise ValueError("must be text in quotes")
        return _choice(setting, value.strip()) if setting.choices else tidy(value.strip())
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError('must be a list of quoted texts, such as ["a", "b"]')
    items = list(dict.fromkeys(tidy(item.strip()) for item in value if item.strip()))
    if name.endswith(".base_urls") and not items:
        raise ValueError("must list at least one address")
    return items


def _choice(setting: Setting, text: str) -> str:
    for choice in setting.choices:
        if choice.lower() == text.lower():
            return choice
    raise ValueError(f"must be one of {', '.join(setting.choices)}")


def _number(setting: Setting, value: Any) -> float:
    whole = isinstance(setting.default, int)
    top = 2**53 if setting.maximum is None else setting.maximum
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and setting.minimum <= value <= top and (value == math.floor(value) or not whole):
        return int(value) if whole else float(value)
    bounds = f"at least {setting.minimum:g}"
    if setting.maximum is not None:
        bounds = f"from {setting.minimum:g} to {setting.maximum:g}"
    raise ValueError(f"must be a {'whole ' if whole else ''}number, {bounds}, without quotes")
