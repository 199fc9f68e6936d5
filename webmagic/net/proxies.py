"""Choosing the proxy for each hop, without touching the process's environment."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_network
from urllib.parse import unquote, urlsplit

from webmagic.errors import Code, WebError
from webmagic.net.guard import literal
from webmagic.urls import ascii_host, is_on_domain

_PORTS = {"http": 80, "https": 443, "socks5": 1080}
_SCHEME_ALIASES = {"socks": "socks5", "socks5h": "socks5"}


@dataclass(frozen=True, repr=False)
class Proxy:
    scheme: str
    host: str
    port: int
    auth: tuple[str, str] | None
    origin: str = field(compare=False)  # the variable or setting, which errors name instead


def parse_proxy(address: str, origin: str, code: Code = Code.INVALID_INPUT) -> Proxy:
    address = address.strip()
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"http://{address}")
        scheme = _SCHEME_ALIASES.get(parts.scheme, parts.scheme)
        # Anything after the port is most likely the rest of a password with a bare / or # in it.
        whole = not (parts.path.strip("/") or parts.query or parts.fragment)
        if scheme in _PORTS and parts.hostname and whole and not re.search(r"\s", address):
            auth = None
            if parts.username is not None:
                auth = (unquote(parts.username), unquote(parts.password or ""))
            host = ascii_host(parts.hostname)
            return Proxy(scheme, host, parts.port or _PORTS[scheme], auth, origin)
    raise WebError(
        code,
        f"The proxy address in {origin} cannot be used.",
        "Write it as http://, https:// or socks5://user:password@host:port, "
        "with any / # ? or space in the password percent-encoded.",
    )


class Proxies:
    """The proxy settings as they stand for one batch."""

    def __init__(self, mode: str, custom_address: Callable[[], str | None]) -> None:
        self.mode = mode
        self._custom_address = custom_address

    def choose(self, scheme: str, host: str, port: int) -> Proxy | None:
        if self.mode == "direct":
            return None
        if self.mode == "custom":
            return self._custom
        if _bypasses(self._environment.get("no", ""), host, port):
            return None
        for name in (scheme, "all"):
            if address := self._environment.get(name):
                return parse_proxy(address, f"{name.upper()}_PROXY", Code.UNREACHABLE)
        return None

    @cached_property
    def _custom(self) -> Proxy:
        if not (address := self._custom_address()):
            raise WebError(
                Code.UNREACHABLE,
                "proxy.mode is custom, but no proxy address is saved.",
                'Save one with webmagic.set_key("proxy"), or change the mode in %web_settings.',
            )
        return parse_proxy(address, "the custom proxy setting", Code.UNREACHABLE)

    @cached_property
    def _environment(self) -> dict[str, str]:
        from urllib.request import getproxies

        return getproxies()


def _bypasses(no_proxy: str, host: str, port: int) -> bool:
    host = host.rstrip(".")
    address = literal(host)
    for entry in no_proxy.lower().replace(",", " ").split():
        entry = entry.rpartition("://")[2].rstrip("/")
        if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
            if int(with_port[2]) != port:
                continue
            entry = with_port[1]
        if entry == "*" or (not address and is_on_domain(host, entry.strip("*."))):
            return True
        with contextlib.suppress(ValueError):
            if address and address in ip_network(entry.strip("[]"), strict=False):
                return True
    return False
