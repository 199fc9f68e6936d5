"""Choosing the proxy for each hop, without touching the process's environment."""

from __future__ import annotations

import base64
import contextlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from ipaddress import ip_network
from urllib.parse import unquote, urlsplit

from webmagic.errors import Code, WebError
from webmagic.net.guard import literal
from webmagic.net.own_environment import own_proxies
from webmagic.text.urls import ascii_host, is_on_domain

DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080}
_SCHEME_ALIASES = {"socks": "socks5", "socks5h": "socks5"}
_WORDS_FOR_NO_PROXY = ("none", "null", "no", "off", "false", "direct", "disabled")


@dataclass(frozen=True, repr=False)
class Proxy:
    scheme: str
    host: str
    port: int
    auth: tuple[str, str] | None
    origin: str = field(compare=False)  # the variable or setting, which errors name instead

    @property
    def without_login(self) -> str:
        """The address, as it may be shown."""
        return f"{self.scheme}://{bracketed(self.host)}:{self.port}"

    def secrets(self) -> list[str]:
        """Return the password, in the forms in which a proxy's error page may echo it."""
        if not self.auth:
            return []
        return [self.auth[1], base64.b64encode(":".join(self.auth).encode()).decode()]

    def own_complaint(self, scheme: str, status: int, headers: Mapping[str, str]) -> str | None:
        """Say what is wrong if a reply is the proxy's own, which must not pass for the site's."""
        if self.scheme == "socks5" or scheme == "https" or status < 400:
            return None  # through a tunnel, only the site speaks
        is_own = (
            headers.get("server", "").startswith("tinyproxy")
            or "x-squid-error" in headers
            or "error=" in headers.get("proxy-status", "")  # RFC 9209
        )
        if status == 407 or (is_own and status == 401):
            return "wants another user name and password"
        return f"refused the request (HTTP {status})" if is_own else None


def bracketed(host: str) -> str:
    """Spell a host as it stands before a port: an IPv6 address goes in brackets."""
    return f"[{host}]" if ":" in host and not host.startswith("[") else host


def parse_proxy(address: str, origin: str, code: Code = Code.INVALID_INPUT) -> Proxy:
    address = address.strip()
    if address.lower() in _WORDS_FOR_NO_PROXY:
        cause = f"The proxy address in {origin} is the word {address.lower()!r}, not an address."
        raise WebError(code, cause, 'To use no proxy, remove it, or set proxy.mode to "direct".')
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"http://{address}")
        scheme = _SCHEME_ALIASES.get(parts.scheme, parts.scheme)
        # Anything after the port is most likely the rest of a password with a bare / or # in it.
        whole = not (parts.path.strip("/") or parts.query or parts.fragment)
        if (
            scheme in DEFAULT_PORTS
            and parts.hostname
            and parts.port != 0
            and whole
            and not re.search(r"\s", address)
        ):
            auth = None
            if parts.username is not None:
                auth = (unquote(parts.username), unquote(parts.password or ""))
            host = ascii_host(parts.hostname)
            return Proxy(scheme, host, parts.port or DEFAULT_PORTS[scheme], auth, origin)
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
        if bypasses(self._environment.get("no", ""), host, port):
            return None
        for name in (scheme, "all"):
            if address := self._environment.get(name):
                return parse_proxy(address, f"{name.upper()}_PROXY", Code.UNREACHABLE)
        return None

    def route_to(self, url: str) -> tuple[object, ...]:
        """Say which way an address would be reached, without any password."""
        with contextlib.suppress(WebError, ValueError):
            parts = urlsplit(url)
            port = parts.port or DEFAULT_PORTS.get(parts.scheme, 0)
            if proxy := self.choose(parts.scheme, parts.hostname or "", port):
                return self.mode, proxy.scheme, proxy.host, proxy.port
        return (self.mode,)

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
        return own_proxies()


def bypasses(no_proxy: str, host: str, port: int) -> bool:
    host = host.rstrip(".")
    address = literal(host)
    for entry in re.findall(r"[^\s,;]+", no_proxy.lower()):
        entry = entry.rpartition("://")[2].rstrip("/")
        if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
            if int(with_port[2]) != port:
                continue
            entry = with_port[1]
        if "*" in entry and fnmatchcase(host, entry):  # also 192.168.*, as Windows spells it
            return True
        if not address and is_on_domain(host, entry.lstrip("*").strip(".")):
            return True
        with contextlib.suppress(ValueError):
            if address and address in ip_network(entry.strip("[]"), strict=False):
                return True
    return False
